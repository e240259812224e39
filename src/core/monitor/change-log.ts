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
    if (before?.attention && verdictOf(before) === verdictOf(after)) return;
    const verb = before?.attention ? 'changed' : 'rose';
    log.info(`Alarm ${verb} for ${after.key}: ${verdictOf(after)}. ${evidenceOf(after)}.`);
  } else if (before?.attention) {
    log.info(`Alarm cleared for ${before.key}: ${whyCleared(after)}.`);
  }
}

export function logSourceChange(log: Log, before: SourceStatus, after: SourceStatus): void {
  const [was, is] = [before.problem ?? before.gap, after.problem ?? after.gap];
  if (is === was) return;
  if (is === null) log.info(`Watching all of ${after.location} again.`);
  else log.warn(`Not watching ${after.problem === null ? 'all of ' : ''}${after.location}: ${is}`);
}

function verdictOf({ cause, failure, orphan, wait }: Agent): string {
  const facts = { cause, failure, orphan, 'waiting on': wait?.kind };
  return Object.entries(facts)
    .flatMap(([label, value]) => (value ? `${label} ${value}` : []))
    .join(', ');
}

function evidenceOf({ driver, newestEntry, changedAt, stop, words }: Agent): string {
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

function whyCleared(agent: Agent | undefined): string {
  if (!agent) return 'it is no longer in its source';
  const { driver, cause, debt, fault } = agent;
  if (driver.kind === 'alive')
    return `it has a driver${driver.pid === null ? '' : `, process ${driver.pid}`}`;
  if (driver.kind === 'unknown') return `its driver cannot be seen, because ${driver.why}`;
  if (cause === 'stopped') return 'it was stopped';
  if (cause !== null) return `its cause, ${cause}, now needs no attention`;
  return (debt ?? fault) ? 'its record changed, so the grace starts again' : 'it is owed nothing';
}
