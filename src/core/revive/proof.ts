/** Follows an attempt to the model's answer, or to its failure. */

import { PROOF_TIMEOUT_MS, type OutcomeFacts } from '../model/outcome';
import { isDriven, type Agent } from '../model/vocabulary';
import type { Fleet } from '../monitor/fleet';
import { NO_EVIDENCE, remedyOf } from '../wording/sentences';
import { oneLine } from '../wording/text';

/** How soon after sending a driver must appear. */
const DRIVER_TIMEOUT_MS = 10_000;
/** The time between polls. It starts short, since most failures come at once. */
const POLL_MS = { first: 100, longest: 500 };
/** How long a driver must be gone to count as ended, since its log can trail it. */
const ENDED_MS = 1000;

export interface ProofResult extends Omit<OutcomeFacts, 'delivery'> {
  /** The agent as it was last seen. */
  agent: Agent;
}

/**
 * Polls until the attempt has a result. `before` is the agent just before the attempt. It gives up
 * after `PROOF_TIMEOUT_MS`, and may then be called again.
 */
export async function awaitProof(fleet: Fleet, before: Agent): Promise<ProofResult> {
  const { clock } = fleet.machine;
  const beganAt = clock.elapsed();
  let startedAt: number | null = null;
  let repliedAt: number | undefined;
  let onlyPresumed: boolean | undefined;
  let undrivenSince: number | null = null;
  for (;;) {
    const agent = await fleet.recheck(before);
    if (!agent) return { reason: 'disappeared', agent: before };
    const now = clock.elapsed();
    if (agent.newestReply !== null && agent.newestReply !== before.newestReply) {
      repliedAt ??= now;
      // A final reply may be a refusal, which the record shows only once the driver has exited.
      const isSettled = !isDriven(agent) || agent.debt !== null || now - repliedAt >= ENDED_MS;
      if (agent.fault?.failure === 'declined') return failedResult(fleet, before, agent, true);
      if (isSettled) return { reason: before.debt || before.fault ? 'answered' : 'replied', agent };
    }
    const { driver, wait, newestEntry, newestRun } = agent;
    const seen = driver.kind === 'alive' && !driver.presumed;
    if (seen || newestEntry !== before.newestEntry || newestRun !== before.newestRun)
      startedAt ??= now;
    // A driver that was only ever presumed did not start: our own message changes a server's
    // record.
    if (driver.kind === 'alive') onlyPresumed = !seen && onlyPresumed !== false;
    // A debounce ends by itself, so the attempt is still under way.
    const undriven = driver.kind === 'gone' && wait?.kind !== 'debounce';
    undrivenSince = undriven ? (undrivenSince ?? now) : null;
    if (undrivenSince !== null) {
      const over =
        startedAt === null
          ? now - beganAt >= DRIVER_TIMEOUT_MS
          : now - Math.max(undrivenSince, startedAt) >= ENDED_MS;
      if (over) return failedResult(fleet, before, agent, startedAt !== null && !onlyPresumed);
    } else if (now - beganAt >= PROOF_TIMEOUT_MS && repliedAt === undefined) {
      // A driver that is waiting to try again has the provider's reason in its record.
      return { reason: seen ? 'no-answer-yet' : 'unproven', detail: quoteOf(fleet, agent), agent };
    }
    await clock.sleep(Math.min(POLL_MS.first + (now - beganAt) / 10, POLL_MS.longest));
  }
}

function failedResult(fleet: Fleet, before: Agent, agent: Agent, started: boolean): ProofResult {
  const { wait, fault } = agent;
  if (wait?.kind === 'hold') return { reason: 'still-held', detail: wait.remedy, agent };
  const detail = quoteOf(fleet, agent) ?? NO_EVIDENCE;
  const failure = fault?.cause === 'refused' ? fault.cause : fault?.failure;
  // An unchanged revision means that the fault is the earlier call's, not this attempt's.
  if (!fault || !failure || agent.revision === before.revision)
    return { reason: started ? 'driver-ended' : 'no-driver', detail, agent };
  const remedy = remedyOf({ ...agent, cause: fault.cause }) ?? '';
  return { reason: 'model-failed', failure, detail: `${detail} ${remedy}`, agent };
}

function quoteOf(fleet: Fleet, { source, id }: Agent): string | undefined {
  const words = fleet.source(source).poller.explain(id);
  return words ? `“${oneLine(words.text, 400)}” (${words.file})` : undefined;
}
