import { join } from 'node:path';
import * as vscode from 'vscode';
import type { PastSummary } from '../../core/alarms/first-sight';
import type { Destination } from '../../core/alarms/manager';
import { ToldAlarms } from '../../core/alarms/told';
import type { Agent } from '../../core/model/vocabulary';
import { whyMessageWontHelp } from '../../core/revive/eligibility';
import { notificationText, pastText } from '../../core/wording/notifications';
import { notifies } from '../configuration';
import { withoutLinks } from '../escape';

/** Lets the window that the person is looking at go first. */
const UNFOCUSED_DELAY_MS = 1500;

/** The editor's notifications, as a place to tell alarms. Its windows share `folder`. */
export function editorNotifications(
  folder: string,
  reportProblem: (problem: string) => void,
): Destination {
  return {
    told: new ToldAlarms(join(folder, 'told.json')),
    isOn: notifies,
    delayMs: () => (vscode.window.state.focused ? 0 : UNFOCUSED_DELAY_MS),
    tell: (agents, atStartUp) => void notify(agents, atStartUp),
    tellPast: (summary) => void notifyOfPast(summary),
    reportProblem,
  };
}

async function notifyOfPast({ source, sessions, alarms, lapsed }: PastSummary): Promise<void> {
  const text = pastText(source.label, sessions, alarms.length, lapsed);
  if (await vscode.window.showInformationMessage(withoutLinks(text), 'Show'))
    await vscode.commands.executeCommand('foundling.agents.focus');
}

async function notify(agents: readonly [Agent, ...Agent[]], atStartUp: boolean): Promise<void> {
  const revive =
    agents.length === 1
      ? { title: 'Revive', command: 'reviveAgent' }
      : { title: 'Revive All', command: 'reviveAll' };
  const choice = await vscode.window.showWarningMessage(
    withoutLinks(notificationText(agents, atStartUp)),
    ...(agents.some((agent) => whyMessageWontHelp(agent) === null) ? [revive] : []),
    { title: 'Open Log', command: 'openDriverLog' },
    { title: 'Show', command: 'findAgent' },
  );
  if (!choice) return;
  const [{ source, id }] = agents;
  const keys = agents.map(({ key }) => key);
  await vscode.commands.executeCommand(`foundling.${choice.command}`, { source, id, keys });
}
