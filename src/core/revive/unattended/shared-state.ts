/** One process's view of what every window and watcher shares: choices, dismissals and the ledger. */

import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { changeTokenOfPaths } from '../../../system/files';
import type { Machine } from '../../../system/machine';
import { isRunning } from '../../../system/processes';
import type { Store } from '../../../system/store';
import { Dismissals, type Dismissed } from '../../alarms/dismissals';
import { NO_CHOICES, type Choices, type Deed } from '../../model/keep-alive';
import type { WatcherSettings } from '../../model/settings';
import { SAME_START_MS } from '../leftovers';
import { StoredChoices } from './choices';
import type { Standing } from './docket';
import {
  changeLedger,
  deedsIn,
  ledgerIn,
  ledgerStore,
  type Ledger,
  type LedgerEntries,
  type Watcher,
} from './ledger';

export class SharedState {
  ledger = ledgerIn(new Map());
  deeds: Deed[] = [];
  readonly storedChoices: StoredChoices;
  /** The sources that this process watches. */
  sources: string[] = [];
  private entries: LedgerEntries = new Map();
  private choices: Choices = NO_CHOICES;
  private dismissed: Dismissed = new Map();
  /** The other watchers that were running at the last reload. */
  private others: Watcher[] = [];
  /** The starts that `readStarts` has read, by process id. Each is dropped when its process ends. */
  private readonly starts = new Map<number, number | null>();
  private readonly ledgerStore: Store;
  private readonly dismissals: Dismissals;
  private token = '';
  /** Spares this process's own updates from polling for each other's lock. */
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly machine: Machine,
    private readonly watcher: WatcherSettings | null,
  ) {
    this.storedChoices = new StoredChoices(machine.env);
    this.ledgerStore = ledgerStore(machine.env);
    this.dismissals = new Dismissals(machine.env);
  }

  get standing(): Standing {
    const { choices, dismissed, others, watcher, sources } = this;
    const revived = others.flatMap((other) => (other.revivesAll ? other.sources : []));
    return {
      ...choices,
      dismissed,
      watched: [...new Set([...revived, ...(watcher?.revivesAll ? sources : [])])],
      deferred: watcher ? [] : others.flatMap((other) => other.sources),
    };
  }

  /** Reads what has changed, and returns whether anything had. Throws if a file cannot be read. */
  reload(): boolean {
    const { storedChoices, ledgerStore, dismissals } = this;
    const state = (): unknown[] => [this.choices, this.dismissed, this.entries, this.others];
    const before = state();
    const token = changeTokenOfPaths([
      storedChoices.store.path,
      ledgerStore.path,
      dismissals.store.path,
    ]);
    if (token !== this.token) {
      this.choices = storedChoices.read();
      // A dry run goes on from its own copy, which holds what it would have written.
      if (!this.watcher?.dryRun || this.token === '') this.take(ledgerStore.read());
      this.dismissed = this.isOn ? dismissals.read() : new Map();
      this.token = token;
    }
    for (const pid of this.starts.keys()) if (!isRunning(pid)) this.starts.delete(pid);
    this.others = [...this.ledger.watchers].flatMap(([pid, other]) =>
      Number(pid) !== process.pid && this.isAlive(Number(pid), other) ? other : [],
    );
    return !isDeepStrictEqual(state(), before);
  }

  /** The watchers whose start is not known. Off Linux, only a program can tell it. */
  get unidentified(): number[] {
    const pids = [...this.ledger.watchers.keys(), ...(this.watcher ? [process.pid] : [])];
    return pids
      .map(Number)
      .filter((pid) => !this.starts.has(pid) && this.startOf(pid) === null && isRunning(pid));
  }

  /** Reads those starts, once for each process, so that an id that was reused is not taken for a watcher. */
  async readStarts(pids: readonly number[]): Promise<void> {
    const { processes } = this.machine;
    await processes.refresh(pids);
    for (const pid of pids) this.starts.set(pid, processes.startTimeOf(pid));
    this.reload();
  }

  /** Whether `change` would alter the ledger as it was last read. Asking first spares a lock and a write. */
  wouldChange(change: (ledger: Ledger) => unknown): boolean {
    const draft = new Map(this.entries);
    changeLedger(draft, change);
    return !isDeepStrictEqual(draft, this.entries);
  }

  /** Changes the ledger as it is now, while no other process can. */
  update<T>(change: (ledger: Ledger) => T): Promise<T> {
    return this.oneAtATime(async () => {
      let entries = new Map(this.entries);
      const result = this.watcher?.dryRun
        ? changeLedger(entries, change)
        : await this.ledgerStore.update((stored) => changeLedger((entries = stored), change));
      this.take(entries);
      return result;
    });
  }

  /** Enters this process in the ledger if it is a watcher, and then drops those that have ended. */
  register({ watchers }: Ledger): void {
    const { watcher, sources } = this;
    const own = watchers.get(String(process.pid));
    // Setting the clock moves a start time, so the entry is checked as others would check it.
    const isCurrent =
      own && isDeepStrictEqual(own.sources, sources) && this.isAlive(process.pid, own);
    if (!watcher || isCurrent) return;
    for (const [pid, other] of watchers)
      if (!this.isAlive(Number(pid), other)) watchers.delete(pid);
    const startedAt = this.startOf(process.pid);
    watchers.set(String(process.pid), { startedAt, sources, revivesAll: watcher.revivesAll });
  }

  private take(entries: LedgerEntries): void {
    if (isDeepStrictEqual(entries, this.entries)) return;
    this.entries = entries;
    this.ledger = ledgerIn(entries);
    this.deeds = deedsIn(this.ledger);
  }

  private get isOn(): boolean {
    const { choices, ledger, watcher } = this;
    return choices.scopes.size + ledger.watchers.size > 0 || watcher !== null;
  }

  private startOf(pid: number): number | null {
    return this.machine.processes.startTimeOf(pid) ?? this.starts.get(pid) ?? null;
  }

  private isAlive(pid: number, { startedAt }: Watcher): boolean {
    const drift = (this.startOf(pid) ?? NaN) - (startedAt ?? NaN);
    return isRunning(pid) && !(Math.abs(drift) >= SAME_START_MS);
  }
}
