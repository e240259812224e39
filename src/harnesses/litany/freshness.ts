/** Decides when a record must be read again, although no ref has moved. */
import { CLOCK_TICK_MS, statOf } from '../../system/files';
import { RoundRobin } from '../../system/pace';
import type { AgentRecord } from './record';

/**
 * Gives a path whose change time shows a change to a record, and whether the record expects it to
 * exist.
 */
type CheckedPath = (record: AgentRecord) => [path: string, expected: boolean] | null;

const inbox: CheckedPath = ({ paths, inbox: mail }) => [paths.inbox, mail.length > 0];
const steps: CheckedPath = ({ paths, step }) => [paths.steps, step !== null];
const step: CheckedPath = ({ step: newest }) => newest && [newest.folder, true];
const response: CheckedPath = ({ step: newest }) =>
  newest && [`${newest.folder}/response.json`, false];
const log: CheckedPath = ({ paths, hasLog }) => [paths.driverLog, hasLog];
const resumeLog: CheckedPath = ({ paths }) => [paths.resumeLog, false];
const messages: CheckedPath = ({ paths, worktree, tail }) => [
  `${paths.worktree}/messages`,
  worktree !== null && tail.newest !== null,
];
const entry: CheckedPath = ({ paths, worktree, tail }) =>
  tail.newest && [`${paths.worktree}/messages/${tail.newest.file}`, worktree !== null];

const EVERYTHING = [inbox, steps, step, response, log, resumeLog, messages, entry];

/**
 * The sets of paths to check, at one `stat` each. A new entry needs none, since it moves a watched
 * ref.
 */
export const CHECKS = { everything: EVERYTHING, mail: [inbox], modelCall: [steps, response] };

/** Tells whether a record is out of date, without reading it again. */
export class Freshness {
  private readonly changeTimes: (number | undefined)[] = [];

  /** `readAt` is from just before the record was read. */
  constructor(
    private readonly record: AgentRecord,
    private readonly readAt: number,
  ) {}

  isStale(paths: readonly CheckedPath[]): boolean {
    return paths.some((pathOf) => {
      const [path, expected] = pathOf(this.record) ?? [];
      if (path === undefined) return false;
      const index = EVERYTHING.indexOf(pathOf);
      const changeTime = statOf(path)?.ctimeMs ?? 0;
      const earlier = this.changeTimes[index];
      if (earlier !== undefined) return changeTime !== earlier;
      // The first check compares with the time of the read, so that reading needs no `stat` of its
      // own.
      if (changeTime === 0 ? expected : changeTime >= this.readAt - CLOCK_TICK_MS) return true;
      this.changeTimes[index] = changeTime;
      return false;
    });
  }
}

const RETRY_MS = 10_000;
const AGENTS_PER_RETRY = 100;

/** The agents with an unreadable file. They are retried, since a fix may change no checked path. */
export class UnreadableAgents {
  private readonly ids = new Set<string>();
  private readonly sweep = new RoundRobin(this.ids, AGENTS_PER_RETRY);
  private retriedAt = 0;

  set(id: string, unreadable: boolean): void {
    if (unreadable) this.ids.add(id);
    else this.ids.delete(id);
  }

  /** Returns the agents to read again: those about to alarm, and every 10 s some of the rest. */
  due(confirm: ReadonlySet<string>, elapsed: number): string[] {
    const alarming = [...confirm].filter((id) => this.ids.has(id));
    if (this.ids.size === 0) this.retriedAt = elapsed;
    if (elapsed - this.retriedAt < RETRY_MS) return alarming;
    this.retriedAt = elapsed;
    return [...alarming, ...this.sweep.next()];
  }
}
