/** Logs why each alarm rose and cleared, and when a source went out of sight. It quotes no agent. */

import type { Log } from '../../system/log';
import type { Agent, SourceStatus } from '../model/vocabulary';
import { formatTime } from '../wording/text';

/** `before` is missing for an agent that is new, and `after` for one that is gone. */
export function logAlarmChange(
  log: Log,
  before: Agent | undefined,
  after: Agent | undefined,
): void {
  if (after?.attention) {
    if (before?.attention && describeAlarm(before) === describeAlarm(after)) return;
    const verb = before?.attention ? 'changed' : 'rose';
    log.info(
      `Alarm ${verb} for ${after.key}: ${describeAlarm(after)}. ${describeEvidence(after)}.`,
    );
  } else if (before?.attention) {
    log.info(`Alarm cleared for ${before.key}: ${whyCleared(before, after)}.`);
  }
}

export function logSourceChange(log: Log, before: SourceStatus, after: SourceStatus): void {
  const warning = warningAbout(after);
  if (warning === warningAbout(before)) return;
  if (warning === null) log.info(`Watching all of ${after.location} again.`);
  else log.warn(warning);
}

function warningAbout({ location, problem, gap, remote }: SourceStatus): string | null {
  const reason = problem ?? gap;
  if (reason === null) return null;
  const lead = `Not watching ${problem === null ? 'all of ' : ''}${location}`;
  // A server's reason may quote a message, so its harness logs only the part that is safe.
  return remote ? `${lead}.` : `${lead}: ${reason}`;
}

function describeAlarm({ cause, failure, orphan, wait }: Agent): string {
  const facts = { cause, failure, orphan, 'waiting on': wait?.kind };
  return Object.entries(facts)
    .flatMap(([label, value]) => (value ? `${label} ${value}` : []))
    .join(', ');
}

function describeEvidence({ driver, newestEntry, changedAt, stop, words }: Agent): string {
  return [
    `Driver ${driver.kind}`,
    newestEntry !== null && `newest entry ${newestEntry}`,
    changedAt > 0 && `record last changed ${formatTime(changedAt)}`,
    stop?.current && `stopped by a ${stop.by}`,
    words && `see ${words.file}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function whyCleared(before: Agent, after: Agent | undefined): string {
  if (!after) return 'it is gone, or no longer watched';
  if (after.lapsed) return 'it has lapsed';
  const { driver, cause, debt, fault, wait } = after;
  if (before.wait && !wait && driver.kind !== 'unknown') return 'its wait is over';
  if (driver.kind === 'alive')
    return `it has a driver${driver.pid === null ? '' : `, process ${driver.pid}`}`;
  if (driver.kind === 'unknown') return 'its driver can no longer be seen';
  if (cause === 'stopped') return 'it was stopped';
  if (cause !== null) return `its cause, ${cause}, now needs no attention`;
  return (debt ?? fault) ? 'its record changed, so the grace starts again' : 'it is owed nothing';
}
