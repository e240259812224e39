import { CLOCK_TICK_MS, statOf } from '../../system/files';
import { RoundRobin } from '../../system/pace';
import type { AgentRecord } from './record';

/** Where a change to a record shows: a path, and whether the record says that it exists. */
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

/** Entries move a ref, which is watched. These are what changes without one, at a `stat` apiece. */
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
      // The first look compares with the read itself, which spares a first scan these calls.
      if (changeTime === 0 ? expected : changeTime >= this.readAt - CLOCK_TICK_MS) return true;
      this.changeTimes[index] = changeTime;
      return false;
    });
  }
}

const RETRY_MS = 10_000;
const AGENTS_PER_RETRY = 100;

/** The agents with a file that could not be read. That can pass, or be mended, where no witness shows it. */
export class UnreadableAgents {
  private readonly ids = new Set<string>();
  private readonly sweep = new RoundRobin(this.ids, AGENTS_PER_RETRY);
  private retriedAt = 0;

  set(id: string, unreadable: boolean): void {
    if (unreadable) this.ids.add(id);
    else this.ids.delete(id);
  }

  /** Those to read again: any that is about to alarm, and now and then the rest. */
  due(confirm: ReadonlySet<string>, elapsed: number): string[] {
    const alarming = [...confirm].filter((id) => this.ids.has(id));
    if (this.ids.size === 0) this.retriedAt = elapsed;
    if (elapsed - this.retriedAt < RETRY_MS) return alarming;
    this.retriedAt = elapsed;
    return [...alarming, ...this.sweep.next()];
  }
}
