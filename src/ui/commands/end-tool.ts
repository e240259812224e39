import * as vscode from 'vscode';
import { isCleared } from '../../core/model/outcome';
import { isProven, type Agent, type LeftoverProcess } from '../../core/model/vocabulary';
import { endInRounds } from '../../core/revive/end-rounds';
import {
  describeEnding,
  endToolQuestion,
  endingReport,
  notRevived,
  nothingToEnd,
} from '../../core/wording/leftovers';
import { NO_TOOL_SEARCH_HERE } from '../../core/wording/platforms';
import { nameOf } from '../../core/wording/sentences';
import type { FleetClient } from '../../worker/client';
import { showError } from '../errors';
import { withoutIcons, withoutLinks } from '../escape';
import { requireTrust } from './prompts';

const END = 'End It';

/** End Leftover Tool… */
export async function endToolCommand(client: FleetClient, agent: Agent): Promise<void> {
  if (process.platform === 'win32') throw new Error(NO_TOOL_SEARCH_HERE);
  if (!requireTrust()) return;
  const [leftovers = []] = await client.calls.leftovers([{ source: agent.source, id: agent.id }]);
  if (!leftovers.some(isProven))
    void vscode.window.showInformationMessage(withoutLinks(nothingToEnd(nameOf(agent), leftovers)));
  else if (await ask(endToolQuestion(nameOf(agent)), describeEnding(leftovers), END))
    await endAndReport(client, agent, leftovers, { wasToRevive: false });
}

/**
 * Asks before a revival whether to end the agents' leftover tools. Returns the processes to end
 * for each agent, or undefined if the person calls the revival off.
 */
export async function askToEndFirst(
  leftovers: ReadonlyMap<Agent, readonly LeftoverProcess[]>,
): Promise<typeof leftovers | undefined> {
  const endable = new Map([...leftovers].filter(([, processes]) => processes.some(isProven)));
  const [first, second] = endable.keys();
  if (!first) return endable;
  const processes = [...endable].flatMap(([agent, own]) =>
    second ? own.map((one) => ({ ...one, command: `${one.command}, of ${nameOf(agent)}` })) : own,
  );
  const [question, end] = second
    ? [`End the tools that ${endable.size} agents left running?`, 'End Them and Revive']
    : [endToolQuestion(nameOf(first)), 'End It and Revive'];
  const lines = [
    ...describeEnding(processes),
    '',
    'If you revive anyway, the call could run twice.',
  ];
  const choice = await ask(question, lines, end, 'Revive Anyway');
  if (choice === undefined) return undefined;
  return choice === end ? endable : new Map();
}

/** Ends the agent's tool if it is among `toEnd`, and returns whether the revival may go on. */
export async function clearTheWay(
  client: FleetClient,
  agent: Agent,
  toEnd: ReadonlyMap<Agent, readonly LeftoverProcess[]>,
): Promise<boolean> {
  const confirmed = toEnd.get(agent);
  return !confirmed || endAndReport(client, agent, confirmed, { wasToRevive: true });
}

/** Ends the processes that the person has confirmed, and returns whether the tool is gone. */
async function endAndReport(
  client: FleetClient,
  agent: Agent,
  confirmed: readonly LeftoverProcess[],
  { wasToRevive }: { wasToRevive: boolean },
): Promise<boolean> {
  const { source, id } = agent;
  // The editor drops a fourth notification within 800 ms, which would be the revival's outcome.
  // So before a revival, all but a failure goes to the status bar.
  const { Window, Notification } = vscode.ProgressLocation;
  const progress = {
    location: wasToRevive ? Window : Notification,
    title: withoutLinks(`Ending the tool of ${nameOf(agent)}…`),
  };
  const ending = await endInRounds(confirmed, {
    end: async (processes) =>
      vscode.window.withProgress(progress, () => client.calls.endTool({ source, id }, processes)),
    confirm: async (question, lines) => (await ask(question, lines, END)) === END,
  });
  const report = endingReport(ending);
  if (!isCleared(ending))
    void showError(wasToRevive ? `${notRevived(nameOf(agent))} ${report}` : report);
  else if (wasToRevive) vscode.window.setStatusBarMessage(withoutIcons(report), 5000);
  else void vscode.window.showInformationMessage(withoutLinks(report));
  return isCleared(ending);
}

/** Unlike `confirm`, this keeps the lines apart and cuts none off, so that every process is named. */
function ask(
  question: string,
  lines: readonly string[],
  ...buttons: string[]
): Thenable<string | undefined> {
  const detail = lines.map(withoutLinks).join('\n');
  return vscode.window.showWarningMessage(
    withoutLinks(question),
    { modal: true, detail },
    ...buttons,
  );
}
