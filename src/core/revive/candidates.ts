/** Decides whom Revive All offers, and whom it selects unless the person says otherwise. */

import { byUrgency, deservesNotification, isOldAlarm } from '../alarms/urgency';
import { Refusal } from '../model/harness';
import type { Agent, LeftoverProcess } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';
import { interruptionWarning, rootComesFirst } from '../wording/reviving';
import { remedyOf, verdictOf, type TimeContext } from '../wording/sentences';
import { joinSentences } from '../wording/text';
import { needsOnlyAMessage, whyMessageWontHelp, whyRelayWontHelp } from './eligibility';
import { findLeftovers } from './leftovers';
import { sendingWarning } from './preview';
import { recipientOf } from './relay';

export interface Candidate {
  agent: Agent;
  /** A stock message would do: there is nothing to mend or install first. */
  wouldHelp: boolean;
  selected: boolean;
  /** The most important thing to know before sending to it. */
  detail: string | null;
}

/** The candidates for a list to choose from. Throws if no source has the program it needs. */
export async function findCandidates(
  fleet: Fleet,
  alarms: readonly AgentRef[],
  named: readonly string[],
  time: TimeContext,
): Promise<Candidate[]> {
  const { candidates, missing } = await surveyAlarms(fleet, alarms, named, time);
  if (missing.size > 0 && candidates.every(({ agent }) => missing.has(agent.source)))
    throw new Refusal([...new Set(missing.values())].join(' '), { missingProgram: true });
  return candidates;
}

interface Survey {
  /** The most urgent first. */
  candidates: Candidate[];
  /** In the order of `candidates`. */
  leftovers: LeftoverProcess[][];
  /** A sentence on the program that each source lacks, by source. */
  missing: Map<string, string>;
}

/**
 * Describes each alarm. With `named`, only agents with those keys are selected; otherwise all but
 * old alarms are.
 */
export async function surveyAlarms(
  fleet: Fleet,
  alarms: readonly AgentRef[],
  named: readonly string[],
  time: TimeContext,
): Promise<Survey> {
  const agents = alarms.flatMap((alarm) => fleet.agent(alarm) ?? []).sort(byUrgency);
  const [leftovers, missing, warnings] = await Promise.all([
    findLeftovers(agents, fleet),
    findMissingPrograms(fleet, agents),
    Promise.all(
      agents.map(async (agent) => (agent.revivable ? sendingWarning(fleet, agent) : null)),
    ),
  ]);
  const keys = new Set(named);
  const candidates = agents.map((agent, index) => {
    const obstacle = missing.get(agent.source) ?? whyRootComesFirst(fleet, agent);
    const wouldHelp = needsOnlyAMessage(agent) && obstacle === null;
    const isWanted = keys.size === 0 ? !isOldAlarm(agent, time) : keys.has(agent.key);
    const detail =
      obstacle ??
      whyMessageWontHelp(agent) ??
      joinSentences([interruptionWarning(agent, leftovers[index] ?? []), warnings[index]]) ??
      (agent.cause === 'died' ? verdictOf(agent, time) : remedyOf(agent));
    const selected = wouldHelp && isWanted && deservesNotification(agent);
    return { agent, wouldHelp, selected, detail };
  });
  return { candidates, leftovers, missing };
}

/** What stands in the way at the root through which a subagent is reached, if anything. */
function whyRootComesFirst(fleet: Fleet, agent: Agent): string | null {
  const root = agent.relay && fleet.agent(recipientOf(agent));
  if (!root) return null;
  const why = whyRelayWontHelp(root) ?? (root.cause === 'refused' ? remedyOf(root) : null);
  return why && rootComesFirst(why);
}

/** Finds the programs that are missing by asking for one route in each source. */
async function findMissingPrograms(
  fleet: Fleet,
  agents: readonly Agent[],
): Promise<Map<string, string>> {
  // A revivable agent is asked about if there is one, since another may be refused for its own reasons.
  const revivableLast = agents.toSorted((a, b) => Number(a.revivable) - Number(b.revivable));
  const missing = new Map<string, string>();
  const asked = new Map(revivableLast.map(recipientOf).map(({ source, id }) => [source, id]));
  for (const [source, id] of asked) {
    try {
      await fleet.source(source).sender.route(id, fleet.launchFor(source));
    } catch (error) {
      if (error instanceof Refusal && error.missingProgram) missing.set(source, error.message);
    }
  }
  return missing;
}
