import { contextOf } from './context';
import type { Settings } from './settings';
import type { Cause, Failure, Fault, Observation, Quote, State, Verdict } from './vocabulary';

/** Marks a suspect as confirmed: its grace has passed, and a second poll has agreed. */
export interface Confirmation {
  /** The quote that explains the alarm, if the record has one. */
  words: Quote | null;
}

/** The failures that would recur however often the call were tried. */
const LASTING_FAILURES: readonly Failure[] = ['credit', 'overfull', 'history', 'model'];

/** Whether the agent will alarm if nothing changes before it is confirmed. */
export function isSuspect({ driver, debt, wait, fault }: Observation): boolean {
  if (fault?.evenIfDriven) return true;
  return driver.kind === 'gone' && (fault !== null || (debt !== null && wait === null));
}

/**
 * The verdict on one agent. Without `confirmation` it has no orphan and no cause, however it looks.
 * After `lapsesAt` it keeps them and needs no attention. A wait never lapses, since it is going on now.
 */
export function judge(
  observation: Observation,
  confirmation: Confirmation | null,
  windows: Settings['contextWindows'],
  now: number,
  lapsesAt = Infinity,
): Verdict {
  const { driver, debt, wait, fault } = observation;
  const confirmed = confirmation !== null && isSuspect(observation);
  const orphan = confirmed && driver.kind === 'gone' && !wait ? (debt?.shape ?? null) : null;
  const died = orphan !== null && orphan !== 'inbox';
  const cause: Cause | null = confirmed ? (fault?.cause ?? (died ? 'died' : null)) : null;
  const uncertain = driver.kind === 'unknown';
  const messageWontHelp =
    observation.unreachable !== undefined || (fault !== null && isBeyondAMessage(fault, now));
  // These need the person to sign in or reword first, and only they can tell that they have.
  const mendFirst = cause === 'refused' || fault?.failure === 'declined';
  const wantsMessage = wait ? wait.kind === 'pause' : orphan !== null || cause !== null;
  const isAlarming = orphan !== null || (cause !== null && !fault?.needsNoAttention);
  const isWaitingForYou = wait !== null && !wait.needsNoAttention && !uncertain;
  const wouldAlarm = cause !== 'stopped' && (isAlarming || isWaitingForYou);
  const lapsed = wouldAlarm && !isWaitingForYou && now > lapsesAt;
  return {
    state: stateOf(observation),
    uncertain,
    orphan,
    cause,
    failure: cause === 'provider-error' ? (fault?.failure ?? 'other') : null,
    retryAt: cause === 'provider-error' ? (fault?.retryAt ?? null) : null,
    revivable: driver.kind === 'gone' && wantsMessage && !messageWontHelp && !mendFirst,
    messageWontHelp,
    words: confirmed ? confirmation.words : null,
    attention: wouldAlarm && !lapsed,
    lapsed,
    context: contextOf(observation.usage, windows),
  };
}

/** Whether a message sent now would only meet the same fault again. */
function isBeyondAMessage(
  { messageWontHelp, failure, retryAt = Infinity }: Fault,
  now: number,
): boolean {
  if (messageWontHelp) return true;
  if (failure === 'usage-limit') return now < retryAt;
  return failure !== undefined && LASTING_FAILURES.includes(failure);
}

function stateOf({ driver, wait, endedCleanly }: Observation): State {
  if (wait) return 'waiting';
  if (driver.kind === 'alive') return driver.streaming ? 'streaming' : 'working';
  return endedCleanly ? 'resting' : 'stopped';
}
