import { contextOf } from './context';
import type { Settings } from './settings';
import type { Cause, Observation, Quote, State, Verdict } from './vocabulary';

/** An alarm that has outlasted its grace and a second look. */
export interface Proof {
  words: Quote | null;
}

/** Whether there is anything here to prove. */
export function isSuspect({ driver, debt, wait, fault }: Observation): boolean {
  if (fault?.regardless) return true;
  return driver.kind === 'gone' && (fault !== null || (debt !== null && wait === null));
}

export function judge(
  observation: Observation,
  proof: Proof | null,
  windows: Settings['contextWindows'],
): Verdict {
  const { driver, debt, wait, fault } = observation;
  const proven = proof !== null && isSuspect(observation);
  const orphan = proven && driver.kind === 'gone' && !wait ? (debt?.shape ?? null) : null;
  const died = orphan !== null && orphan !== 'inbox';
  const cause: Cause | null = proven ? (fault?.cause ?? (died ? 'died' : null)) : null;
  const uncertain = driver.kind === 'unknown';
  return {
    state: stateOf(observation),
    uncertain,
    orphan,
    cause,
    words: proven ? proof.words : null,
    attention:
      cause !== 'stopped' &&
      (orphan !== null ||
        (cause !== null && !fault?.calm) ||
        (wait !== null && !wait.calm && !uncertain)),
    context: contextOf(observation.usage, windows),
  };
}

function stateOf({ driver, wait, clean }: Observation): State {
  if (wait) return 'waiting';
  if (driver.kind === 'alive') return driver.streaming ? 'streaming' : 'working';
  return clean ? 'resting' : 'stopped';
}
