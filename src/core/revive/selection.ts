/** Chooses whom to revive where there is no list for the person to tick. */

import { isDismissed, type Dismissed } from '../alarms/dismissals';
import { deservesNotification } from '../alarms/urgency';
import type { Agent, LeftoverProcess } from '../model/vocabulary';
import type { Fleet } from '../monitor/fleet';
import { relativesToolRuns } from '../wording/leftovers';
import { leftoverWarning, rootComesFirst } from '../wording/reviving';
import { nameOf, remedyOf, type TimeContext } from '../wording/sentences';
import { joinSentences } from '../wording/text';
import { surveyAlarms, type Candidate } from './candidates';
import { needsOnlyAMessage } from './eligibility';
import { heldBackBy, recipientOf } from './relay';

export interface Skip {
  /** `docs/json.md` defines each. */
  reason: 'dismissed' | 'would-not-help' | 'leftover' | 'stopped-child' | 'old' | 'root-skipped';
  sentence: string;
}

export interface Selection {
  /** The most urgent first. */
  chosen: Candidate[];
  skipped: Map<Agent, Skip>;
}

/**
 * Chooses those that Revive All would tick, except where a tool may still be running: the list
 * warns of that before anything is sent, and here nobody could heed the warning.
 */
export async function selectForRevival(
  fleet: Fleet,
  dismissals: Dismissed,
  time: TimeContext,
): Promise<Selection> {
  const alarms = fleet.agents().filter(({ attention }) => attention);
  const { candidates, leftovers } = await surveyAlarms(fleet, alarms, [], time);
  const skipped = new Map<Agent, Skip>();
  for (const [index, candidate] of candidates.entries()) {
    const skip = whySkipped(candidate, dismissals, leftovers[index] ?? []);
    if (skip) skipped.set(candidate.agent, skip);
  }
  // A subagent's message goes to its root, and would revive that too.
  const byKey = new Map([...skipped].map(([{ key }, skip]) => [key, skip]));
  for (const { agent } of candidates) {
    const root = agent.relay && byKey.get(fleet.agent(recipientOf(agent))?.key ?? '');
    if (root && !skipped.has(agent))
      skipped.set(agent, { reason: 'root-skipped', sentence: rootComesFirst(root.sentence) });
  }
  const agents = candidates.map(({ agent }) => agent);
  const running = agents.filter((_, index) => leftovers[index]?.length);
  for (const [agent, relative] of heldBackBy(running, agents))
    if (!skipped.has(agent))
      skipped.set(agent, { reason: 'leftover', sentence: relativesToolRuns(nameOf(relative)) });
  return { chosen: candidates.filter(({ agent }) => !skipped.has(agent)), skipped };
}

function whySkipped(
  { agent, wouldHelp, selected, detail }: Candidate,
  dismissals: Dismissed,
  leftovers: readonly LeftoverProcess[],
): Skip | null {
  if (isDismissed(agent, dismissals))
    return { reason: 'dismissed', sentence: 'Its alarm was dismissed.' };
  if (!wouldHelp) {
    const remedy = needsOnlyAMessage(agent) ? null : remedyOf(agent);
    const sentence = joinSentences([detail, detail?.includes(remedy ?? '') ? null : remedy]);
    return { reason: 'would-not-help', sentence: sentence ?? 'A message would not help.' };
  }
  const warning = leftoverWarning(leftovers);
  if (warning) return { reason: 'leftover', sentence: warning };
  if (selected) return null;
  return deservesNotification(agent)
    ? { reason: 'old', sentence: 'Its alarm is over a week old.' }
    : { reason: 'stopped-child', sentence: 'Its only mail is from a child that was stopped.' };
}
