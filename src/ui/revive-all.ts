import * as vscode from 'vscode';
import { byUrgency, deservesNotice, isOldAlarm } from '../core/alarms';
import { messageProblem, obstacleOf, type Outcome } from '../core/revival';
import { reviveAll } from '../core/revive-all';
import { nameOf, remedyOf, summaryOf, verdictOf } from '../core/sentences';
import { interruptionNotice } from '../core/strays';
import { countOf, oneLine } from '../core/text';
import type { Agent } from '../core/vocabulary';
import { asArray, asObject } from '../system/json';
import type { FleetClient } from '../worker/client';
import type { Choices } from './choices';
import { currentOutlook } from './configuration';
import { withoutIcons } from './escape';
import type { Documents } from './documents';
import { requireTrust } from './trust';

const EVERYONE = { key: 'all' };
const MESSAGE =
  'You were interrupted. If a tool call was cut off, check whether it took effect before repeating it. Then continue.';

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
  const text = await vscode.window.showInputBox({
    title: `Revive ${countOf(agents.length, 'agent')}`,
    prompt: 'Each of them gets this message.',
    value: choices.draft('revive', EVERYONE) ?? MESSAGE,
    ignoreFocusOut: true,
    validateInput: messageProblem,
  });
  if (text === undefined) return;
  await choices.keepDraft('revive', EVERYONE, text);

  const outcomes = new Map<Agent, Outcome>();
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Reviving',
    cancellable: true,
  };
  await vscode.window.withProgress(options, (progress, cancellation) =>
    reviveAll(agents, {
      revive: (agent) => {
        const { source, id, newestEntry: seenEntry } = agent;
        // Ticking an agent in spite of its reason is the person's word that it should be tried.
        return client.send({
          source,
          id,
          text,
          startedAt,
          seenEntry,
          force: obstacleOf(agent) !== null,
        });
      },
      current: ({ key }) => client.mirror.agent(key),
      cancelled: () => cancellation.isCancellationRequested,
      report: (agent, outcome) => {
        outcomes.set(agent, outcome);
        progress.report({
          increment: 100 / agents.length,
          message: `${outcomes.size} of ${agents.length}`,
        });
      },
    }),
  );

  const revived = [...outcomes.values()].filter(({ kind }) => kind === 'revived').length;
  const lines = agents.map(
    (agent) =>
      `${outcomes.get(agent)?.kind === 'revived' ? '✓' : '✗'} ${nameOf(agent)}\n    ${oneLine(outcomes.get(agent)?.sentence ?? '', 2000)}`,
  );
  const show = (): Promise<void> =>
    documents.show({ kind: 'page', title: 'Revive All', text: `${lines.join('\n')}\n`, line: 0 });
  const summary = `Revived ${revived} of ${countOf(agents.length, 'agent')}.`;
  if (revived === agents.length) {
    await choices.keepDraft('revive', EVERYONE, '');
    void vscode.window
      .showInformationMessage(summary, 'Show Outcomes')
      .then((choice) => choice && show());
  } else {
    await show();
    void vscode.window.showWarningMessage(`${summary} Your text is kept.`);
  }
}

async function chooseAgents(client: FleetClient, named: readonly unknown[]): Promise<Agent[]> {
  const moment = currentOutlook();
  const needy = [...client.mirror.needy.values()].sort(byUrgency);
  if (needy.length === 0) {
    void vscode.window.showInformationMessage('No agent needs you.');
    return [];
  }
  const strays = await client.calls.strays(needy.map(({ source, id }) => ({ source, id })));
  const items = needy.map((agent, index) => {
    const obstacle = obstacleOf(agent);
    const advice = agent.cause === 'died' ? verdictOf(agent, moment) : remedyOf(agent);
    const detail = obstacle ?? interruptionNotice(agent, strays[index] ?? []) ?? advice ?? '';
    return {
      agent,
      label: withoutIcons(agent.name),
      description: withoutIcons(summaryOf(agent, moment)),
      detail: withoutIcons(detail, 600),
      helped: obstacle === null,
      picked:
        obstacle === null &&
        deservesNotice(agent) &&
        (named.length === 0 ? !isOldAlarm(agent, moment) : named.includes(agent.key)),
    };
  });
  const group = (label: string, helped: boolean): Choice[] => {
    const members = items.filter((item) => item.helped === helped);
    return members.length === 0
      ? []
      : [{ label, kind: vscode.QuickPickItemKind.Separator }, ...members];
  };
  const chosen = await vscode.window.showQuickPick(
    [...group('a message would help', true), ...group('a message would not help', false)],
    {
      title: 'Revive All',
      placeHolder: 'Press Enter to go on with those ticked',
      canPickMany: true,
      ignoreFocusOut: true,
    },
  );
  return chosen?.flatMap(({ agent }) => agent ?? []) ?? [];
}
