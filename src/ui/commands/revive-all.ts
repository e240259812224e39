import * as vscode from 'vscode';
import { byUrgency, deservesNotification, isOldAlarm } from '../../core/alarms/urgency';
import { isMended, type Outcome } from '../../core/model/outcome';
import type { Agent } from '../../core/model/vocabulary';
import { reviveAll } from '../../core/revive/batch';
import { needsOnlyAMessage, whyMessageWontHelp } from '../../core/revive/eligibility';
import { STOCK_MESSAGES, interruptionWarning } from '../../core/wording/reviving';
import { nameOf, remedyOf, summaryOf, verdictOf } from '../../core/wording/sentences';
import { countOf, oneLine } from '../../core/wording/text';
import { asArray, asObject } from '../../system/json';
import type { FleetClient } from '../../worker/client';
import type { Choices } from '../choices';
import { viewOptions } from '../configuration';
import type { Documents } from '../documents';
import { withoutIcons } from '../escape';
import { askForMessage } from './message-box';
import { requireTrust } from './prompts';

const EVERYONE = { key: 'all' };

interface Choice extends vscode.QuickPickItem {
  agent?: Agent;
}

/** A notification passes the `keys` of the agents that it named. */
export async function reviveAllCommand(
  target: unknown,
  client: FleetClient,
  choices: Choices,
  documents: Documents,
): Promise<void> {
  if (!requireTrust()) return;
  const startedAt = Date.now();
  const agents = await chooseAgents(client, asArray(asObject(target).keys));
  if (agents.length === 0) return;
  const children = agents.some(({ parent }) => parent !== null)
    ? " A child that owes its parent a reply may get it under its parent's name."
    : '';
  const text = await askForMessage(choices, 'revive', EVERYONE, {
    title: `Revive ${countOf(agents.length, 'agent')}`,
    prompt: `Each of them gets this message.${children}`,
    suggestion: STOCK_MESSAGES.any,
  });
  if (text === undefined) return;

  const outcomes = await sendToAll(client, agents, text, startedAt);
  const lines = [...outcomes].map(
    ([agent, outcome]) =>
      `${markOf(outcome)} ${nameOf(agent)}\n    ${oneLine(outcome.sentence, 2000)}`,
  );
  const show = (): Promise<void> =>
    documents.show({ kind: 'page', title: 'Revive All', text: `${lines.join('\n')}\n`, line: 0 });
  const count = (test: (outcome: Outcome) => boolean): number =>
    [...outcomes.values()].filter(test).length;
  const [revived, mended] = [count(({ kind }) => kind === 'revived'), count(isMended)];
  const unaided = mended > revived ? ` ${mended - revived} more needed no reviving.` : '';
  const summary = `Revived ${revived} of ${countOf(agents.length, 'agent')}.${unaided}`;
  if (mended === agents.length) {
    await choices.keepDraft('revive', EVERYONE, '');
    void vscode.window
      .showInformationMessage(summary, 'Show Outcomes')
      .then((choice) => choice && show());
  } else {
    await show();
    const kept = text === STOCK_MESSAGES.any ? '' : ' Your text is kept.';
    void vscode.window.showWarningMessage(summary + kept);
  }
}

function markOf(outcome: Outcome): string {
  if (isMended(outcome)) return '✓';
  return outcome.kind === 'sent' || outcome.reason === 'being-revived' ? '…' : '✗';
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
      revive: (agent, onProgress) => {
        const { source, id, newestEntry: seenEntry } = agent;
        // Ticking an agent in spite of its reason is the person's word that it should be tried.
        const evenIfItWontHelp = whyMessageWontHelp(agent) !== null;
        return client.send(
          { source, id, text, startedAt, seenEntry, evenIfItWontHelp },
          onProgress,
        );
      },
      cancelled: cancelling.signal,
      report: (agent, outcome) => {
        outcomes.set(agent, outcome);
        progress.report({
          increment: 100 / agents.length,
          message: `${outcomes.size} of ${agents.length}`,
        });
      },
    });
  });
  return outcomes;
}

async function chooseAgents(client: FleetClient, named: readonly unknown[]): Promise<Agent[]> {
  const time = viewOptions();
  const needy = [...client.mirror.alarming.values()].sort(byUrgency);
  if (needy.length === 0) {
    void vscode.window.showInformationMessage('No agent needs you.');
    return [];
  }
  const [leftovers, missing, warnings] = await Promise.all([
    client.calls.leftovers(needy.map(({ source, id }) => ({ source, id }))),
    missingPrograms(client, needy),
    Promise.all(
      needy.map(async ({ source, id, parent, revivable }) =>
        parent !== null && revivable ? client.calls.replyWarning({ source, id }) : null,
      ),
    ),
  ]);
  const [unreachable] = missing.values();
  if (unreachable !== undefined && needy.every(({ source }) => missing.has(source)))
    throw new Error(unreachable);
  const items = needy.map((agent, index) => {
    const helped = needsOnlyAMessage(agent) && !missing.has(agent.source);
    const advice = agent.cause === 'died' ? verdictOf(agent, time) : remedyOf(agent);
    const detail =
      missing.get(agent.source) ??
      whyMessageWontHelp(agent) ??
      warnings[index] ??
      interruptionWarning(agent, leftovers[index] ?? []) ??
      advice;
    return {
      agent,
      label: withoutIcons(agent.name),
      description: withoutIcons(summaryOf(agent, time)),
      detail: withoutIcons(detail ?? '', 600),
      helped,
      picked:
        helped &&
        deservesNotification(agent) &&
        (named.length === 0 ? !isOldAlarm(agent, time) : named.includes(agent.key)),
    };
  });
  const group = (label: string, helped: boolean): Choice[] => {
    const members = items.filter((item) => item.helped === helped);
    return members.length === 0
      ? []
      : [{ label, kind: vscode.QuickPickItemKind.Separator }, ...members];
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

/** By source, a sentence on the program that it lacks. One agent of each is asked about. */
async function missingPrograms(
  client: FleetClient,
  agents: readonly Agent[],
): Promise<Map<string, string>> {
  const helpableLast = agents.toSorted((a, b) => Number(a.revivable) - Number(b.revivable));
  const missing = new Map<string, string>();
  for (const [source, id] of new Map(helpableLast.map((agent) => [agent.source, agent.id]))) {
    const sentence = await client.calls.missingProgram({ source, id });
    if (sentence !== null) missing.set(source, sentence);
  }
  return missing;
}
