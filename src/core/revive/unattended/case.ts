/** All that the policy is given about one covered agent that has something wrong with it. */

import { incidentOf } from '../../alarms/incidents';
import type { Caution, Obstacle } from '../../model/decision';
import type { Agent, LeftoverProcess } from '../../model/vocabulary';
import { digestOf } from '../journal';
import type { Ledger, Sighting, Target, Try } from './ledger';

/** How long an alarm is kept quiet for something that may never end, such as a tool. */
export const PATIENCE_MS = 5 * 60_000;

export interface Case {
  /** With `dismissed` set if it is, as `root` has too. */
  agent: Agent;
  /** The top of its family, unless it is that itself. */
  root: Agent | null;
  /** False for a root that has a case only because a subagent's message would wake it. */
  isCovered: boolean;
  /** Keep Alive was turned on for this very agent, or for the root that takes its message. */
  isNamed: boolean;
  /** A watcher has its source too, and this is a window. */
  defersToWatcher: boolean;
  /** Null until they have been gathered. */
  findings: Findings | null;
}

/** What it takes programs and further reading to find out. */
export interface Findings {
  cautions: Caution[];
  /** `uncertain` where its cautions or its leftovers could not be found out, `unchecked` where that hangs. */
  obstacle: Obstacle | 'uncertain' | 'unchecked' | null;
  /** What its interrupted call still has running. */
  leftovers: LeftoverProcess[];
}

/** A try, with what it noted of one agent. */
export type OwnTry = Try & { target: Target };

/** A case with its part of the ledger. */
export interface CaseFile extends Case {
  incident: string;
  sighting: Sighting | undefined;
  /** When its present alarm was taken up. Null if it has not been. */
  seenAt: number | null;
  /** Oldest first, without those that were forgiven. */
  tries: OwnTry[];
}

export function filesOf(cases: readonly Case[], { sightings, tries }: Ledger): CaseFile[] {
  const byAgent = new Map<string, OwnTry[]>(cases.map(({ agent }) => [agent.key, []]));
  for (const one of tries.values())
    for (const target of one.targets)
      if (!target.forgiven) byAgent.get(target.key)?.push({ ...one, target });
  return cases.map((one) => {
    const { key } = one.agent;
    const [incident, sighting] = [incidentOf(one.agent), sightings.get(key)];
    const seenAt = sighting?.incident === incident ? sighting.seenAt : null;
    return { ...one, incident, sighting, seenAt, tries: byAgent.get(key) ?? [] };
  });
}

/** The newest reply of the agent that would be written to. */
export function recipientReplyOf({ agent, root }: Case): string | null {
  return ((agent.relay && root) ?? agent).newestReply;
}

export function targetOf({ agent: { key, debt }, incident }: CaseFile): Target {
  if (debt?.shape !== 'tool-window') return { key, incident, calls: null };
  const digest = digestOf(debt.calls.map(({ tool, input }) => `${tool} ${input}`).join());
  return { key, incident, calls: { digest, since: debt.since } };
}
