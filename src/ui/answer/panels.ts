/** Answer Agent…: shows what an agent waits for, gives the person's answer, and says what came of it. */

import * as vscode from 'vscode';
import { RESUME_IN_TERMINAL } from '../../core/model/actions';
import type { Answer, AnswerForm, Pending, Reply } from '../../core/model/answer';
import type { Agent } from '../../core/model/vocabulary';
import { notWaiting, pendingTitle } from '../../core/wording/answering';
import { nameOf } from '../../core/wording/sentences';
import { oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { FleetClient } from '../../worker/client';
import { requireTrust } from '../commands/prompts';
import { showError } from '../errors';
import { withoutLinks } from '../escape';
import { pageFor, type PageButton } from './page';

const BUTTONS: Partial<Record<AnswerForm['kind'], PageButton[]>> = {
  approval: [
    { title: 'Deny', action: 'deny' },
    { title: 'Allow Once', action: 'allow' },
  ],
  questions: [{ title: 'Send Answer', action: 'replies' }],
  control: [{ title: 'Ask Again', action: 'ask-again' }],
};

export class AnswerPanels {
  /** By the fingerprint of what each shows. A page never changes, so a click is on what was read. */
  private readonly open = new Map<string, vscode.WebviewPanel>();

  /** `reply` opens the message box, which shows the question that a turn ended on. */
  constructor(
    private readonly client: FleetClient,
    private readonly reply: (agent: Agent) => Promise<void>,
  ) {}

  async show({ source, id }: Agent): Promise<void> {
    if (!requireTrust()) return;
    const { agent, pending } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: 'Reading what it waits for' },
      () => this.client.calls.findPending({ source, id }),
    );
    if (!pending) return void vscode.window.showInformationMessage(withoutLinks(notWaiting(agent)));
    const { form, call, fingerprint } = pending;
    if (form.kind === 'message') return this.reply(agent);
    if (form.kind === 'elsewhere' && !call) return void leadElsewhere(agent, form.advice);
    (this.open.get(fingerprint) ?? this.createPanel(agent, pending)).reveal();
  }

  private createPanel(agent: Agent, pending: Pending): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      'foundling.answer',
      `Answer ${oneLine(agent.name, 40)}`,
      vscode.ViewColumn.Active,
      // What has been typed must outlast a look at another tab.
      { enableScripts: true, localResourceRoots: [], retainContextWhenHidden: true },
    );
    const buttons = BUTTONS[pending.form.kind] ?? waysElsewhere(agent);
    panel.webview.html = pageFor(pendingTitle(agent), pending, buttons);
    this.open.set(pending.fingerprint, panel);
    panel.onDidDispose(() => this.open.delete(pending.fingerprint));
    panel.webview.onDidReceiveMessage(async (message: { action: string; replies: Reply[] }) => {
      const button = buttons.find(({ action }) => action === message.action);
      if (!button) return;
      const problem = await this.press(agent, pending, button, message.replies).catch(errorMessage);
      // The page stays after a problem, since it holds what the person typed.
      if (problem === null) panel.dispose();
      else if (this.open.get(pending.fingerprint) === panel)
        await panel.webview.postMessage(problem);
      else await showError(problem);
    });
    return panel;
  }

  /** Does what a button says, and returns what went wrong, if anything did. */
  private async press(
    agent: Agent,
    { fingerprint }: Pending,
    { action }: PageButton,
    replies: Reply[],
  ): Promise<string | null> {
    if (action === 'openHostPage' || action === 'resumeInTerminal') {
      await runOn(agent, action);
      return null;
    }
    const answer: Answer = action === 'replies' ? { kind: action, replies } : { kind: action };
    const { source, id } = agent;
    const title = withoutLinks(`Answering ${nameOf(agent)}`);
    const { reason, sentence } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title },
      () => this.client.calls.answer({ source, id, fingerprint, answer }),
    );
    if (reason !== 'answered') return sentence;
    void vscode.window.showInformationMessage(withoutLinks(sentence));
    return null;
  }
}

async function leadElsewhere(agent: Agent, advice: string): Promise<void> {
  const message = withoutLinks(`${nameOf(agent)} cannot be answered from here. ${advice}`);
  const choice = await vscode.window.showWarningMessage(message, ...waysElsewhere(agent));
  if (choice) await runOn(agent, choice.action);
}

function waysElsewhere(agent: Agent): PageButton[] {
  if (agent.page !== null) return [{ title: 'Open Host Page', action: 'openHostPage' }];
  const { title } = RESUME_IN_TERMINAL;
  return agent.wait?.inTerminal ? [{ title, action: 'resumeInTerminal' }] : [];
}

function runOn(agent: Agent, command: string): Thenable<unknown> {
  return vscode.commands.executeCommand(`foundling.${command}`, { row: { kind: 'agent', agent } });
}
