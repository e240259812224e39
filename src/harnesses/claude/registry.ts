/** Claude Code's register of its processes: `sessions/<pid>.json` names the session that each has open. */

import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Clock } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { changeTokenOfPaths, listNames, statOf } from '../../system/files';
import { asCount, asString, type JsonObject } from '../../system/json';
import { isRunning, type ProcessTable } from '../../system/processes';
import { proveProcess, stampIn, type Proof } from './proof';
import { StatusFile } from './status-file';

/** The `.key` beside each entry is a secret, and is never opened. */
const ENTRY_NAME = /^\d+\.json$/;
/** A new entry that is not whole is read again after each of these pauses, before it casts doubt. */
const REREAD_MS = [10, 40, 150];
/** A proof that failed is tried again after this long at first, since off Linux it runs a program. */
const RETRY_MS = 3000;

/** A live process that has a session open. */
export interface Holder {
  pid: number;
  startedAt: number;
  cwd: string | null;
  version: string | null;
  /** `busy`, `waiting`, `shell` or `idle`. Null in old releases, and at first in all. */
  status: string | null;
  waitingFor: string | null;
  socket: string | null;
  /** The background job that it works for. */
  jobId: string | null;
  mode: 'background' | 'print' | 'other';
}

/** What the registry says of one session. */
export interface Hold {
  holders: Holder[];
  /** Why some other process may have it. */
  doubt: string | null;
}

interface Entry {
  pid: number;
  file: StatusFile;
  proof: Proof;
  /** While it is `unproven`, when to try again. Each pause is twice the last, until the file changes. */
  retry?: { at: number; pauseMs: number };
}

export class Registry {
  /** By session id. A session that is not here has no process, unless `doubt` is set. */
  holds: ReadonlyMap<string, Hold> = new Map();
  /** Why any session at all may have a process. */
  doubt: string | null = null;
  private readonly entries = new Map<string, Entry>();
  private whyUnlisted: string | null = null;
  private token = '';

  constructor(
    private readonly folder: string,
    private readonly processes: ProcessTable,
    private readonly clock: Clock,
  ) {}

  /** Finds out afresh. Killed processes leave their entries for good, so those are passed over unless `thorough`. */
  async refresh(thorough: boolean): Promise<void> {
    const relisted = this.list();
    let changed = relisted;
    for (const entry of this.entries.values())
      if (thorough || relisted || entry.proof !== 'dead')
        changed = (await this.check(entry)) || changed;
    if (changed) this.summarise();
  }

  isRegistered(pid: number): boolean {
    return (this.entries.get(`${pid}.json`)?.proof ?? 'dead') !== 'dead';
  }

  /** When the newest process that left an entry for a session started, or 0. */
  lastStartOf(id: string): number {
    const entries = [...this.entries.values()].filter(({ file }) => file.value.sessionId === id);
    return Math.max(0, ...entries.map(({ file }) => asCount(file.value.startedAt) ?? 0));
  }

  /** The entries that killed processes have left, with the session that each had and when it started. */
  staleEntries(): { id: string; startedAt: number }[] {
    return [...this.entries.values()].flatMap(({ proof, file: { value } }) => {
      const id = proof === 'dead' && hasSession(value) ? asString(value.sessionId) : null;
      return id === null ? [] : [{ id, startedAt: asCount(value.startedAt) ?? 0 }];
    });
  }

  /** Lists the folder again if it has changed, and returns whether it did so. */
  private list(): boolean {
    const token = changeTokenOfPaths([this.folder]);
    if (token === this.token && this.whyUnlisted === null) return false;
    this.token = token;
    try {
      const names = new Set(listNames(this.folder)?.filter((name) => ENTRY_NAME.test(name)));
      for (const name of this.entries.keys()) if (!names.has(name)) this.entries.delete(name);
      for (const name of [...names].filter((one) => !this.entries.has(one))) {
        const file = new StatusFile(join(this.folder, name));
        this.entries.set(name, { pid: parseInt(name), file, proof: 'dead' });
      }
      this.whyUnlisted = null;
    } catch (error) {
      this.whyUnlisted = `its list of processes cannot be read (${errorMessage(error)})`;
    }
    return true;
  }

  /** Returns whether the entry or its process has changed. */
  private async check(entry: Entry): Promise<boolean> {
    const { pid, file, proof, retry } = entry;
    const isAsItWas = proof === 'elsewhere' || (proof !== 'dead' && isRunning(pid));
    const stamp = stampIn(file.value);
    if (!file.refresh()) {
      if (!isAsItWas) entry.proof = 'dead';
      else if (retry && this.clock.elapsed() >= retry.at)
        await this.prove(entry, 2 * retry.pauseMs);
      return entry.proof !== proof;
    }
    // A process that is caught rewriting its entry still has the session that it had.
    if (file.isTorn && isAsItWas && file.value.sessionId) return false;
    for (const pause of REREAD_MS) {
      if (!file.isTorn || !isRunning(pid)) break;
      await setTimeout(pause);
      file.refresh();
    }
    if (file.isTorn) file.value = {};
    // A new status from the same process needs no new proof, which off Linux would run a program.
    if (
      proof === 'alive' &&
      isAsItWas &&
      stamp !== null &&
      stamp === stampIn(file.value) &&
      process.platform !== 'linux'
    )
      return true;
    await this.prove(entry);
    return true;
  }

  /** If it fails, it is tried again after `pauseMs`. */
  private async prove(entry: Entry, pauseMs = RETRY_MS): Promise<void> {
    const { pid, file } = entry;
    const writtenAt = asCount(file.value.startedAt) ?? statOf(file.path)?.mtimeMs ?? null;
    // With no time at all, the process has just removed its entry.
    entry.proof =
      writtenAt === null
        ? 'dead'
        : await proveProcess({ ...file.value, pid }, writtenAt, this.processes);
    entry.retry =
      entry.proof === 'unproven' ? { at: this.clock.elapsed() + pauseMs, pauseMs } : undefined;
  }

  private summarise(): void {
    const holds = new Map<string, Hold>();
    this.doubt = this.whyUnlisted;
    for (const { pid, file, proof } of this.entries.values()) {
      const { value, path } = file;
      if (proof === 'dead' || !hasSession(value)) continue;
      const id = asString(value.sessionId);
      if (id === null) {
        this.doubt ??= `${basename(path)} in its list of processes cannot be read`;
        continue;
      }
      const hold = holds.get(id) ?? { holders: [], doubt: null };
      if (proof === 'alive') hold.holders.push(holderOf(pid, value));
      else hold.doubt = doubtOf(proof, path);
      holds.set(id, hold);
    }
    this.holds = holds;
  }
}

/** A spare has yet to be given a session, and a parked process has handed its own on. */
function hasSession({ spare, parkedJobId }: JsonObject): boolean {
  return spare !== true && !parkedJobId;
}

function doubtOf(proof: Proof, path: string): string {
  const why =
    proof === 'elsewhere'
      ? 'a process in another container or on another machine opened it'
      : 'the id of its process is in use, and this system does not tell by whom';
  return `${why}. If that process has ended, delete ${path}`;
}

function holderOf(pid: number, entry: JsonObject): Holder {
  return {
    pid,
    startedAt: asCount(entry.startedAt) ?? 0,
    cwd: asString(entry.cwd),
    version: asString(entry.version),
    status: asString(entry.status),
    waitingFor: asString(entry.waitingFor),
    socket: asString(entry.messagingSocketPath),
    jobId: asString(entry.jobId),
    mode: entry.kind === 'bg' ? 'background' : entry.entrypoint === 'sdk-cli' ? 'print' : 'other',
  };
}
