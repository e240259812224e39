import * as vscode from 'vscode';
import { messageProblem, obstacleOf, type Outcome, type RevivalRequest } from '../core/revival';
import { nameOf, suggestedMessage } from '../core/sentences';
import { interruptionNotice } from '../core/strays';
import type { Agent } from '../core/vocabulary';
import type { FleetClient } from '../worker/client';
import type { Choices, DraftPlace } from './choices';
import { withoutLinks } from './escape';
import { openPage } from './hosts';
import { requireTrust } from './trust';

/** Revive Agent… and Send Message…: asks for the text, sends it, and says what came of it. */
export class Messenger {
  constructor(
    private readonly client: FleetClient,
    private readonly choices: Choices,
  ) {}

  /** With `ordinary` the text is sent whether or not the agent has a driver. */
  async ask(agent: Agent, ordinary: boolean): Promise<void> {
    if (!requireTrust()) return;
    const { source, id } = agent;
    const startedAt = Date.now();
    const [strays = []] = await this.client.calls.strays([{ source, id }]);
    const text = await vscode.window.showInputBox({
      title: withoutLinks(`${ordinary ? 'Send a message to' : 'Revive'} ${nameOf(agent)}`),
      prompt: withoutLinks(
        obstacleOf(agent) ??
          interruptionNotice(agent, strays) ??
          (ordinary ? 'For several lines, use the inspector.' : 'This message revives it.'),
      ),
      value:
        this.choices.draft(placeOf(ordinary), agent) ?? (ordinary ? '' : suggestedMessage(agent)),
      ignoreFocusOut: true,
      validateInput: messageProblem,
    });
    if (text === undefined) return;
    await this.choices.keepDraft(
      placeOf(ordinary),
      agent,
      text === suggestedMessage(agent) ? '' : text,
    );
    await this.send(agent, { source, id, text, startedAt, seenEntry: agent.newestEntry, ordinary });
  }

  async resume(agent: Agent): Promise<void> {
    await this.ask(agent, false);
  }

  private async send(agent: Agent, request: RevivalRequest): Promise<void> {
    const title = withoutLinks(`${request.ordinary ? 'Sending to' : 'Reviving'} ${nameOf(agent)}…`);
    const outcome = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title },
      () => this.client.send(request),
    );
    if (outcome.kind === 'revived' || outcome.kind === 'sent')
      await this.choices.keepDraft(placeOf(request.ordinary), agent, '');
    // The command is over; whatever the person makes of the notification is a new one.
    void this.report(agent, request, outcome);
  }

  private async report(
    agent: Agent,
    request: RevivalRequest,
    { kind, sentence, page, parent }: Outcome,
  ): Promise<void> {
    const message = withoutLinks(sentence);
    const {
      showInformationMessage: inform,
      showWarningMessage: warn,
      showErrorMessage: fail,
    } = vscode.window;
    const run = (command: string, id = agent.id): Thenable<unknown> =>
      vscode.commands.executeCommand(`foundling.${command}`, { source: agent.source, id });
    if (page !== undefined) {
      await vscode.env.clipboard.writeText(request.text);
      if (await warn(`${message} Your message is on the clipboard.`, 'Open Host Page'))
        await openPage(page);
    } else if (parent !== undefined) {
      if (await warn(message, 'Revive Parent…')) await run('reviveAgent', parent);
    } else if (kind === 'futile') {
      if (await warn(message, 'Send Anyway')) await this.send(agent, { ...request, force: true });
    } else if (kind === 'unconfirmed') {
      if (await warn(message, 'Open Driver Log')) await run('openDriverLog');
    } else if (kind === 'failed') {
      if (await fail(`${message} Your text is kept.`, 'Try Again'))
        await run(request.ordinary ? 'sendMessage' : 'reviveAgent');
    } else {
      await inform(message);
    }
  }
}

function placeOf(ordinary?: boolean): DraftPlace {
  return ordinary ? 'message' : 'revive';
}
