/** Tells which process has each session, from the registry, the background jobs and the process list. */

import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { Refusal } from '../../core/model/harness';
import type { Driver } from '../../core/model/vocabulary';
import { countOf } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { PollRequest } from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import type { Catalogue } from '../kit/catalogue';
import type { Liveness } from '../kit/liveness';
import { changedKeys } from '../kit/maps';
import type { SessionFold } from './fold';
import { Handovers } from './handovers';
import { Jobs } from './jobs';
import { Kills } from './kills';
import type { LaunchFlags } from './launch-flags';
import { partsOf } from './layout';
import { Registry, type Holder } from './registry';

/** How often the process list is searched for an old release, unless an alarm or a message rests on it. */
const SEARCH_MS = 5000;

type Unknown = Extract<Driver, { kind: 'unknown' }>;

interface Snapshot {
  holds: Registry['holds'];
  jobs: Jobs['jobs'];
  doubts: string;
}

export class ClaudeLiveness implements Liveness {
  readonly registry: Registry;
  readonly handovers: Handovers;
  readonly kills: Kills;
  steadySince: number | undefined;
  private readonly jobs: Jobs;
  /** The sessions and subagents that would alarm with no driver. Only they need more than the registry. */
  private readonly owed = new Set<string>();
  /** Why a release that keeps no registry may be running. */
  private oldReleaseDoubt: string | null = null;
  private searchedAt = -Infinity;
  private readonly oneAtATime = pLimit(1);
  /** As of the last poll. A sender may refresh in between. */
  private reported: Snapshot;

  constructor(
    home: string,
    private readonly machine: Machine,
    private readonly catalogue: Catalogue<SessionFold>,
    private readonly launchFlags: LaunchFlags,
  ) {
    this.registry = new Registry(join(home, 'sessions'), machine.processes, machine.clock);
    this.handovers = new Handovers(catalogue, this.registry);
    this.kills = new Kills(home, machine, (id) => catalogue.get(id) !== undefined);
    this.jobs = new Jobs(home, machine.processes);
    this.reported = this.snapshot();
  }

  lookAhead(): Promise<void> {
    return this.refresh([]);
  }

  activeIds(): Iterable<string> {
    return this.registry.holds.keys();
  }

  async poll({ confirm }: PollRequest, updated: ReadonlySet<string>): Promise<Iterable<string>> {
    const { catalogue, owed, reported: before } = this;
    for (const id of updated) {
      const turn = catalogue.get(id)?.fold.turn;
      if (turn && (!turn.endedCleanly || turn.queue.length > 0)) owed.add(id);
      else owed.delete(id);
    }
    await this.refresh([...confirm]);
    const now = (this.reported = this.snapshot());
    if (now.holds !== before.holds) {
      this.handovers.noteHolders();
      await this.launchFlags.note(now.holds);
    }
    return catalogue.withDescendants([
      ...[...updated].flatMap((id) => this.handovers.note(id)),
      ...changedKeys(before.holds, now.holds),
      ...changedKeys(before.jobs, now.jobs),
      ...(before.doubts === now.doubts ? [] : owed),
    ]);
  }

  /** Finds out afresh, and takes no short cut if an alarm or a message to one of `confirm` rests on it. */
  private refresh(confirm: readonly string[]): Promise<void> {
    return this.oneAtATime(async () => {
      const thorough = confirm.length > 0;
      const { holds } = this.registry;
      await this.registry.refresh(thorough);
      if (this.registry.holds !== holds) {
        this.steadySince = this.machine.clock.elapsed();
        await this.kills.note(this.registry, holds);
      }
      const roots = [...this.owed, ...confirm].flatMap(
        (id) => this.catalogue.get(partsOf(id).root)?.fold ?? [],
      );
      const inJobs = roots.filter(({ inBackground }) => inBackground).map(({ id }) => id);
      await this.jobs.refresh(new Set(inJobs), thorough);
      if (roots.some(hasNoRegistry)) await this.searchForOldRelease(thorough);
    });
  }

  health(): string {
    const count = [...this.registry.holds.values()].flatMap(({ holders }) => holders).length;
    return `its list of processes, with ${countOf(count, 'process', 'processes')} running`;
  }

  /** The live processes that have a session open, the one that is at work first. */
  holdersOf(id: string): Holder[] {
    const holders = this.registry.holds.get(id)?.holders ?? [];
    return holders.toSorted((a, b) => Number(isIdle(a)) - Number(isIdle(b)));
  }

  /**
   * Why a session may have a process that is not among its holders, if so. A doubt that names no
   * session counts only where it `matters`, so that it does not blind a whole home.
   */
  doubtAbout(root: SessionFold, matters: boolean): Unknown | null {
    const general = this.registry.doubt ?? (hasNoRegistry(root) ? this.oldReleaseDoubt : null);
    const why = this.registry.holds.get(root.id)?.doubt ?? (matters ? general : null);
    if (why !== null) return { kind: 'unknown', why };
    if (!matters || !this.jobs.jobs.get(root.id)?.willRestart) return null;
    const restarting = 'its background job has crashed, and its supervisor is about to restart it';
    return { kind: 'unknown', why: restarting, temporary: true };
  }

  /** Looks afresh for the process that has a session. Throws a `Refusal` unless there is provably one or none. */
  async soleHolderOf(root: SessionFold): Promise<Holder | undefined> {
    const { holder, doubt } = await this.lookAgain(root);
    if (!doubt) return holder;
    const why = `Foundling cannot tell whether anything has it open: ${doubt.why}.`;
    throw new Refusal(why, doubt.temporary ? {} : { terminal: true });
  }

  /** Like `soleHolderOf`, but leaves a doubt to the caller. */
  async lookAgain(root: SessionFold): Promise<{ holder?: Holder; doubt: Unknown | null }> {
    await this.refresh([root.id]);
    const [holder, other] = this.holdersOf(root.id);
    if (holder && other)
      throw new Refusal(`It is open in two processes, ${holder.pid} and ${other.pid}. Close one.`);
    return { holder, doubt: holder ? null : this.doubtAbout(root, true) };
  }

  /** Whether someone stopped the background job that last ran a session. */
  wasStopped({ id, inBackground }: SessionFold): boolean {
    return inBackground && this.jobs.jobs.get(id)?.isStopped === true;
  }

  private snapshot(): Snapshot {
    const { holds, doubt } = this.registry;
    return { holds, jobs: this.jobs.jobs, doubts: [doubt, this.oldReleaseDoubt].join() };
  }

  private async searchForOldRelease(fresh: boolean): Promise<void> {
    const { clock, processes } = this.machine;
    if (!fresh && clock.elapsed() - this.searchedAt < SEARCH_MS) return;
    this.searchedAt = clock.elapsed();
    try {
      // Such a release replaces its whole command line with its name.
      const found = (await processes.list(fresh)).find(
        ({ pid, argv }) =>
          basename(argv.join('').trim()) === 'claude' && !this.registry.isRegistered(pid),
      );
      this.oldReleaseDoubt = found
        ? `process ${found.pid} is an old Claude Code, which does not say which session it has`
        : null;
    } catch (error) {
      this.oldReleaseDoubt = `the running processes cannot be listed (${errorMessage(error)})`;
    }
  }
}

/** Whether a process is at its prompt. With `shell`, a background command is still running. */
export function isIdle({ status }: Holder): boolean {
  return status === 'idle' || status === 'shell';
}

/** Release 2.1.100 is the oldest that is known to keep a registry. */
function hasNoRegistry({ version }: SessionFold): boolean {
  return /^([01]\.|2\.0\.|2\.1\.\d\d?(?!\d))/.test(version ?? '');
}
