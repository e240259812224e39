import { join } from 'node:path';
import * as vscode from 'vscode';
import { followDeeds, type DeedSummary } from '../../core/alarms/deeds';
import type { PastSummary } from '../../core/alarms/first-sight';
import type { Destination } from '../../core/alarms/teller';
import { QuietAgents } from '../../core/alarms/quiet';
import { ToldAlarms } from '../../core/alarms/told';
import { awaitsAnswer } from '../../core/model/answer';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { whyMessageWontHelp } from '../../core/revive/eligibility';
import { notificationText, pastText, quietText } from '../../core/wording/notifications';
import { errorMessage } from '../../system/errors';
import { notifies, onSettingsChange, viewOptions } from '../configuration';
import { withoutLinks } from '../escape';

/** Lets the window that the person is looking at go first. */
const UNFOCUSED_DELAY_MS = 1500;

interface Choice {
  title: string;
  command: string;
}

const SHOW_REPORT: Choice = { title: 'Report', command: 'showReport' };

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

/** Sums up what Keep Alive has done, but only while the person is at this window, so that a night gives one summary. */
export function notifyOfDeeds(mirror: FleetMirror, destination: Destination): vscode.Disposable {
  const tell = ({ text, keys }: DeedSummary): void =>
    void inform(
      text,
      keys.flatMap((key) => mirror.agent(key) ?? []),
      SHOW_REPORT,
    );
  let follower: { dispose(): void } | null = null;
  const stop = (): void => {
    follower?.dispose();
    follower = null;
  };
  const update = (): void => {
    const { focused, active } = vscode.window.state;
    if (focused && active && destination.isOn())
      follower ??= followDeeds(mirror, destination.told, tell, (problem) =>
        destination.reportProblem(problem),
      );
    else stop();
  };
  update();
  return vscode.Disposable.from(
    vscode.window.onDidChangeWindowState(update),
    onSettingsChange(update),
    { dispose: stop },
  );
}

/** Tells of each driven agent that stays quiet past the limit, once across windows. */
export function notifyOfQuiet(mirror: FleetMirror, destination: Destination): vscode.Disposable {
  const tell = (agents: readonly Agent[]): void =>
    void inform(quietText(agents, viewOptions()), agents);
  const claim = (agents: readonly Agent[]): void =>
    void destination.told
      .claimQuiet(agents, tell)
      .catch((error: unknown) => destination.reportProblem(errorMessage(error)));
  const follow = (): QuietAgents | null =>
    destination.isOn() ? new QuietAgents(mirror, () => viewOptions().quietMinutes, claim) : null;
  let follower = follow();
  const restart = (): void => {
    follower?.dispose();
    follower = follow();
  };
  return vscode.Disposable.from(onSettingsChange(restart), { dispose: () => follower?.dispose() });
}

/** Shows news that is no alarm, with a button that leads to the first of its agents, or else to the view. */
async function inform(text: string, [first]: readonly Agent[], ...more: Choice[]): Promise<void> {
  const show = { title: 'Show', command: first ? 'findAgent' : 'agents.focus' };
  const choice = await vscode.window.showInformationMessage(withoutLinks(text), show, ...more);
  const target = first && { source: first.source, id: first.id };
  if (choice) await vscode.commands.executeCommand(`foundling.${choice.command}`, target);
}

function notifyOfPast({ source, sessions, alarms, lapsed }: PastSummary): Promise<void> {
  return inform(pastText(source.label, sessions, alarms.length, lapsed), [], SHOW_REPORT);
}

async function notify(agents: readonly [Agent, ...Agent[]], atStartUp: boolean): Promise<void> {
  const revive =
    agents.length === 1
      ? { title: 'Revive', command: 'reviveAgent' }
      : { title: 'Revive All', command: 'reviveAll' };
  const answer = { title: 'Answer', command: 'answerAgent' };
  const choice = await vscode.window.showWarningMessage(
    withoutLinks(notificationText(agents, atStartUp)),
    ...(agents.length === 1 && agents.every(awaitsAnswer) ? [answer] : []),
    ...(agents.some((agent) => whyMessageWontHelp(agent) === null) ? [revive] : []),
    { title: 'Open Log', command: 'openDriverLog' },
    { title: 'Show', command: 'findAgent' },
    ...(atStartUp ? [SHOW_REPORT] : []),
  );
  if (!choice) return;
  const [{ source, id }] = agents;
  const keys = agents.map(({ key }) => key);
  await vscode.commands.executeCommand(`foundling.${choice.command}`, { source, id, keys });
}
