import * as vscode from 'vscode';
import type { Outcome } from '../../core/model/outcome';
import type { Agent } from '../../core/model/vocabulary';
import { batchRequest, reviveAll } from '../../core/revive/batch';
import { heldBackBy } from '../../core/revive/relay';
import { relativesToolRuns } from '../../core/wording/leftovers';
import { batchReport, outcomeOf } from '../../core/wording/outcomes';
import { STOCK_MESSAGES } from '../../core/wording/reviving';
import { NOBODY_NEEDS_YOU, nameOf, summaryOf } from '../../core/wording/sentences';
import { countOf } from '../../core/wording/text';
import { asArray, asObject, asString } from '../../system/json';
import type { FleetClient } from '../../worker/client';
import { viewOptions } from '../configuration';
import type { Documents } from '../documents';
import type { Drafts } from '../drafts';
import { withoutIcons } from '../escape';
import { completeStepIfRevived } from '../walkthrough';
import { askToEndFirst, clearTheWay } from './end-tool';
import { askForMessage } from './message-box';
import { requireTrust } from './prompts';

const EVERYONE = { key: 'all' };

interface Choice extends vscode.QuickPickItem {
  agent?: Agent;
}

/** Revive All…: asks whom and with what, and reports. A notification passes the `keys` of those it named. */
export async function reviveAllCommand(
  target: unknown,
  client: FleetClient,
  drafts: Drafts,
  documents: Documents,
): Promise<void> {
  if (!requireTrust()) return;
  const startedAt = Date.now();
  const agents = await chooseAgents(
    client,
    asArray(asObject(target).keys).flatMap((key) => asString(key) ?? []),
  );
  if (agents.length === 0) return;
  const leftovers = await client.calls.leftovers(agents.map(({ source, id }) => ({ source, id })));
  const toEnd = await askToEndFirst(
    new Map(agents.map((agent, at) => [agent, leftovers[at] ?? []])),
  );
  if (!toEnd) return;
  const children = agents.some(({ parent }) => parent !== null)
    ? " A child that owes its parent a reply may get it under its parent's name."
    : '';
  const text = await askForMessage(drafts, 'revive', EVERYONE, {
    title: `Revive ${countOf(agents.length, 'agent')}`,
    prompt: `Each of them gets this message.${children}`,
    suggestion: STOCK_MESSAGES.any,
  });
  if (text === undefined) return;

  const isClear = await Promise.all(agents.map((agent) => clearTheWay(client, agent, toEnd)));
  const held = heldBackBy(
    agents.filter((_, at) => !isClear[at]),
    agents,
  );
  const clear = agents.filter((agent) => !held.has(agent));
  const outcomes = await sendToAll(client, clear, text, startedAt);
  for (const [agent, relative] of held) {
    const detail = relative === agent ? undefined : relativesToolRuns(nameOf(relative));
    outcomes.set(
      agent,
      outcomeOf(nameOf(agent), { reason: 'tool-running', delivery: 'none', detail }),
    );
  }
  const { summary, page, allMended } = batchReport(outcomes);
  const show = (): Promise<void> =>
    documents.show({ kind: 'page', title: 'Revive All', text: page, line: 0 });
  if (allMended) {
    await drafts.set('revive', EVERYONE, '');
    void vscode.window
      .showInformationMessage(summary, 'Show Outcomes')
      .then((choice) => choice && show());
  } else {
    await show();
    const kept = text === STOCK_MESSAGES.any ? '' : ' Your text is kept.';
    void vscode.window.showWarningMessage(summary + kept);
  }
}

async function sendToAll(
  client: FleetClient,
  agents: readonly Agent[],
  text: string,
  startedAt: number,
): Promise<Map<Agent, Outcome>> {
  const outcomes = new Map<Agent, Outcome>();
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Reviving',
    cancellable: true,
  };
  await vscode.window.withProgress(options, (progress, cancellation) => {
    const cancelling = new AbortController();
    cancellation.onCancellationRequested(() => cancelling.abort());
    return reviveAll(agents, {
      revive: (agent, onProgress) =>
        client.revive(batchRequest(agent, text, startedAt, agents), onProgress),
      cancelled: cancelling.signal,
      report: (agent, outcome) => {
        outcomes.set(agent, outcome);
        completeStepIfRevived(agent, outcome);
        progress.report({
          increment: 100 / agents.length,
          message: `${outcomes.size} of ${agents.length}`,
        });
      },
    });
  });
  return outcomes;
}

async function chooseAgents(client: FleetClient, named: readonly string[]): Promise<Agent[]> {
  const time = viewOptions();
  const alarms = [...client.mirror.alarming.values()].map(({ source, id }) => ({ source, id }));
  if (alarms.length === 0) {
    void vscode.window.showInformationMessage(NOBODY_NEEDS_YOU);
    return [];
  }
  const candidates = await client.calls.findCandidates(alarms, named, time);
  const group = (label: string, wouldHelp: boolean): Choice[] => {
    const items = candidates
      .filter((candidate) => candidate.wouldHelp === wouldHelp)
      .map(({ agent, detail, selected }) => ({
        agent,
        label: withoutIcons(nameOf(agent)),
        description: withoutIcons(summaryOf(agent, time)),
        detail: withoutIcons(detail ?? '', 600),
        picked: selected,
      }));
    return items.length === 0
      ? []
      : [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items];
  };
  const chosen = await vscode.window.showQuickPick(
    [...group('a message would help', true), ...group('something comes first', false)],
    {
      title: 'Revive All',
      placeHolder: 'Press Enter to go on with those ticked',
      canPickMany: true,
      ignoreFocusOut: true,
    },
  );
  return chosen?.flatMap(({ agent }) => agent ?? []) ?? [];
}
