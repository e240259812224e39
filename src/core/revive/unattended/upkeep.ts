/** The changes that are made to the ledger. None reads a clock or a file. */

import { randomUUID } from 'node:crypto';
import { isRunning } from '../../../system/processes';
import type { Decision } from '../../model/decision';
import type { OutcomeFacts } from '../../model/outcome';
import { DAY_MS } from '../../model/settings';
import { isDriven, type Agent } from '../../model/vocabulary';
import type { AgentRef } from '../../monitor/fleet';
import { providerOf } from '../providers';
import { recipientOf } from '../relay';
import { filesOf, recipientReplyOf, targetOf, type Case } from './case';
import { isInFlight, type Ledger, type Try } from './ledger';
import type { Group } from './policy';
import { isTooOld, whyRuledOut } from './sparing';

/** Tries are kept past the day in which they count, for the summary after a weekend. */
const TRIES_KEPT_MS = 3 * DAY_MS;
const SIGHTINGS_KEPT_MS = 30 * DAY_MS;

/**
 * Drops what is old. If the clock has been set back, moves every time back with it, so that no wait
 * grows by the jump and every try still counts.
 */
export function keepTime({ sightings, tries }: Ledger, now: number): void {
  let ahead = 0;
  for (const { seenAt } of sightings.values()) ahead = Math.max(ahead, seenAt - now);
  for (const { heardAt } of tries.values()) ahead = Math.max(ahead, heardAt - now);
  for (const [key, sighting] of sightings) {
    sighting.seenAt -= ahead;
    if (now - sighting.seenAt > SIGHTINGS_KEPT_MS) sightings.delete(key);
  }
  for (const [id, one] of tries) {
    one.at -= ahead;
    one.heardAt -= ahead;
    if (now - one.heardAt > TRIES_KEPT_MS) tries.delete(id);
  }
}

/** Takes up the new alarms that could be revived, which starts their waits. */
export function takeUp(ledger: Ledger, cases: readonly Case[], now: number): void {
  for (const file of filesOf(cases, ledger)) {
    const { agent, incident, sighting, seenAt } = file;
    if (seenAt !== null || whyRuledOut(agent) || isTooOld(file, now)) continue;
    const { key, source, id } = agent;
    const gaveUp = sighting?.gaveUp && { gaveUp: sighting.gaveUp };
    ledger.sightings.set(key, { source, id, incident, seenAt: now, ...gaveUp });
  }
}

/** Starts an agent afresh, as after a completed turn. Its tries are forgiven only if it was given up on. */
export function startAfresh({ sightings, tries }: Ledger, key: string): void {
  const sighting = sightings.get(key);
  if (!sighting) return;
  sightings.delete(key);
  for (const { targets } of tries.values()) {
    for (const target of targets.filter((one) => one.key === key)) {
      target.completed = true;
      if (sighting.gaveUp) target.forgiven = true;
    }
  }
}

/** Records each new give-up, so that it lasts after the limit that caused it has passed. */
export function noteGiveUps(
  { sightings }: Ledger,
  decisions: ReadonlyMap<string, Decision>,
  newestAttemptOn: (agent: AgentRef) => string | null,
): void {
  for (const [key, decision] of decisions) {
    const sighting = sightings.get(key);
    if (sighting && decision.kind === 'gave-up')
      sighting.gaveUp ??= { decision, attempt: newestAttemptOn(sighting) };
  }
}

export function beginTry({ tries }: Ledger, group: Group, now: number): Try {
  const { agent } = group[0];
  const troubled = group.find((file) => file.agent.failure !== null)?.agent;
  const begun: Try = {
    id: randomUUID(),
    at: now,
    heardAt: now,
    maker: process.pid,
    recipient: { ...recipientOf(agent), reply: recipientReplyOf(group[0]) },
    targets: group.map(targetOf),
    provider: providerOf(troubled ?? agent),
    trouble: troubled?.failure ?? null,
  };
  tries.set(begun.id, begun);
  return begun;
}

/** Gives a try its outcome. With none, it was called off before anything was sent, and is dropped. */
export function endTry(
  { tries }: Ledger,
  id: string,
  outcome: OutcomeFacts | null,
  now: number,
): void {
  const one = tries.get(id);
  if (one && outcome) tries.set(id, { ...one, outcome, heardAt: now });
  else tries.delete(id);
}

/** Ends the tries whose makers were killed, going by what has become of their agents. */
export function endAbandoned(
  { tries }: Ledger,
  find: (agent: AgentRef) => Agent | undefined,
  now: number,
): void {
  for (const one of tries.values()) {
    if (!one.outcome && one.maker && !isRunning(one.maker)) one.maker = null;
    const agent = one.outcome || isInFlight(one, now) ? undefined : find(one.recipient);
    if (!agent) continue;
    if (agent.newestReply !== one.recipient.reply)
      one.outcome = { reason: 'answered', delivery: 'delivered' };
    else if (!isDriven(agent)) one.outcome = { reason: 'interrupted', delivery: 'unknown' };
  }
}
