import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { whyBadAddress } from '../../core/alarms/addresses';
import { tellWebhook, testWebhook } from '../../core/alarms/webhook';
import type { FleetMirror } from '../../core/monitor/mirror';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/log';
import { sendsQuotes, viewOptions } from '../configuration';
import { showError } from '../errors';

const SECRET = 'webhook';

/** Keeps the webhook's address in secret storage, and has this window tell it while there is one. */
export class Webhook implements vscode.Disposable {
  private teller: { dispose(): void } | null = null;
  private isDisposed = false;
  private readonly reloads = pLimit(1);
  private readonly disposable: vscode.Disposable;

  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly mirror: FleetMirror,
    private readonly log: Log,
    private readonly reportProblem: (problem: string) => void,
  ) {
    this.disposable = vscode.Disposable.from(
      secrets.onDidChange(({ key }) => key === SECRET && this.reload()),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration('foundling.webhook')) this.reload();
      }),
    );
    this.reload();
  }

  /** Asks for an address, which replaces any earlier one. */
  async ask(): Promise<void> {
    const typed = await vscode.window.showInputBox({
      title: 'Set Webhook',
      prompt:
        'Alarms and revivals are posted there, as Slack and Mattermost take them. The address is kept in secret storage.',
      placeHolder: 'https://…',
      password: true,
      ignoreFocusOut: true,
      validateInput: whyBadAddress,
    });
    if (typed === undefined) return;
    await this.secrets.store(SECRET, typed.trim());
    void offerTest(typed.trim());
  }

  async remove(): Promise<void> {
    await this.secrets.delete(SECRET);
    vscode.window.setStatusBarMessage('The webhook is removed.', 5000);
  }

  dispose(): void {
    this.isDisposed = true;
    this.teller?.dispose();
    this.disposable.dispose();
  }

  private reload(): void {
    this.reloads(async () => this.tell(await this.secrets.get(SECRET))).catch((error: unknown) =>
      this.log.error(`The webhook cannot be told: ${errorMessage(error)}`),
    );
  }

  private tell(address: string | undefined): void {
    if (this.isDisposed) return;
    const { mirror, log, reportProblem } = this;
    this.teller?.dispose();
    this.teller =
      address === undefined
        ? null
        : tellWebhook(mirror, address, {
            env: process.env,
            log,
            reportProblem,
            quietMinutes: () => viewOptions().quietMinutes,
            withQuotes: sendsQuotes(),
          });
    void vscode.commands.executeCommand(
      'setContext',
      'foundling.hasWebhook',
      address !== undefined,
    );
  }
}

async function offerTest(address: string): Promise<void> {
  const { showInformationMessage: inform } = vscode.window;
  if (!(await inform('The webhook is set.', 'Send a Test Message'))) return;
  await testWebhook(address).then(
    () => inform('The webhook took the test message.'),
    (error: unknown) => showError(errorMessage(error)),
  );
}
