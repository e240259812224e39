import * as vscode from 'vscode';
import { messageProblem, obstacleOf, type Outcome, type RevivalRequest } from '../core/revival';
import { nameOf, suggestedMessage } from '../core/sentences';
import type { Agent } from '../core/vocabulary';
import type { FleetClient } from '../worker/client';
import { withoutLinks } from './escape';
import { openPage } from './hosts';
import { requireTrust } from './trust';

/** Revive Agent…: asks for the message, sends it, and says what came of it. */
export class Reviver {
  /** Typed text by agent, kept until it has been delivered. */
  private readonly drafts = new Map<string, string>();

  constructor(private readonly client: FleetClient) {}

  async revive(agent: Agent): Promise<void> {
    if (!requireTrust()) return;
    const startedAt = Date.now();
    const text = await vscode.window.showInputBox({
      title: withoutLinks(`Revive ${nameOf(agent)}`),
      prompt: withoutLinks(obstacleOf(agent) ?? 'This message revives it.'),
      value: this.drafts.get(agent.key) ?? suggestedMessage(agent),
      ignoreFocusOut: true,
      validateInput: messageProblem,
    });
    if (text === undefined) return;
    this.drafts.set(agent.key, text);
    await this.send(agent, { source: agent.source, id: agent.id, text, startedAt });
  }

  private async send(agent: Agent, request: RevivalRequest): Promise<void> {
    const outcome = await vscode.window.withProgress(
      {
        location: vscode.ProgressLocation.Notification,
        title: withoutLinks(`Reviving ${nameOf(agent)}…`),
      },
      () => this.client.calls.revive(request),
    );
    if (outcome.kind === 'revived') this.drafts.delete(agent.key);
    // The command is over; whatever the person makes of the notification is a new one.
    void this.report(agent, request, outcome);
  }

  private async report(
    agent: Agent,
    request: RevivalRequest,
    { kind, sentence, page, parent }: Outcome,
  ): Promise<void> {
    const message = withoutLinks(sentence);
    const run = (command: string, id = agent.id): Thenable<unknown> =>
      vscode.commands.executeCommand(command, { source: agent.source, id });
    if (page !== undefined) {
      await vscode.env.clipboard.writeText(request.text);
      if (
        await vscode.window.showWarningMessage(
          `${message} Your message is on the clipboard.`,
          'Open Host Page',
        )
      )
        await openPage(page);
      return;
    }
    if (parent !== undefined) {
      if (await vscode.window.showWarningMessage(message, 'Revive Parent…'))
        await run('foundling.reviveAgent', parent);
      return;
    }
    switch (kind) {
      case 'revived':
      case 'needless':
        await vscode.window.showInformationMessage(message);
        return;
      case 'futile':
        if (await vscode.window.showWarningMessage(message, 'Send Anyway')) {
          await this.send(agent, { ...request, force: true });
        }
        return;
      case 'unconfirmed':
        if (await vscode.window.showWarningMessage(message, 'Open Driver Log'))
          await run('foundling.openDriverLog');
        return;
      case 'failed':
        if (await vscode.window.showErrorMessage(`${message} Your text is kept.`, 'Try Again'))
          await run('foundling.reviveAgent');
    }
  }
}
