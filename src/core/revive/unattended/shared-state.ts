/** One process's view of what every window and watcher shares: choices, dismissals and the ledger. */

import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { changeTokenOfPaths } from '../../../system/files';
import type { Machine } from '../../../system/machine';
import { isRunning } from '../../../system/processes';
import { Dismissals, type Dismissed } from '../../alarms/dismissals';
import { NO_CHOICES, type Choices } from '../../model/keep-alive';
import type { WatcherSettings } from '../../model/settings';
import { SAME_START_MS } from '../leftovers';
import { StoredChoices } from './choices';
import type { Standing } from './docket';
import { StoredLedger, emptyLedger, type Ledger, type Watcher } from './ledger';

export class SharedState {
  ledger = emptyLedger();
  readonly storedChoices: StoredChoices;
  /** The sources that this process watches. */
  sources: string[] = [];
  private choices: Choices = NO_CHOICES;
  private dismissed: Dismissed = new Map();
  /** The other watchers that were running at the last reload. */
  private others: Watcher[] = [];
  private readonly storedLedger: StoredLedger;
  private readonly dismissals: Dismissals;
  private token = '';
  /** Spares this process's own updates from polling for each other's lock. */
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly machine: Machine,
    private readonly watcher: WatcherSettings | null,
  ) {
    this.storedChoices = new StoredChoices(machine.env);
    this.storedLedger = new StoredLedger(machine.env);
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
    const { storedChoices, storedLedger, dismissals } = this;
    const paths = [storedChoices, storedLedger, dismissals].map(({ store }) => store.path);
    const token = changeTokenOfPaths(paths);
    const hasChanged = token !== this.token;
    if (hasChanged) {
      this.choices = storedChoices.read();
      // A dry run goes on from its own copy, which holds what it would have written.
      if (!this.watcher?.dryRun || this.token === '') this.ledger = storedLedger.read();
      this.dismissed = this.isOn ? dismissals.read() : new Map();
      this.token = token;
    }
    const before = this.others.length;
    this.others = [...this.ledger.watchers].flatMap(([pid, other]) =>
      Number(pid) !== process.pid && this.isAlive(Number(pid), other) ? other : [],
    );
    return hasChanged || this.others.length !== before;
  }

  /** Whether `change` would alter the ledger as it was last read. Asking first spares a lock and a write. */
  wouldChange(change: (ledger: Ledger) => unknown): boolean {
    const draft = structuredClone(this.ledger);
    change(draft);
    return !isDeepStrictEqual(draft, this.ledger);
  }

  /** Changes the ledger as it is now, while no other process can. */
  async update<T>(change: (ledger: Ledger) => T): Promise<T> {
    if (this.watcher?.dryRun) return change(this.ledger);
    const result = await this.oneAtATime(() => this.storedLedger.update(change));
    this.reload();
    return result;
  }

  /** Enters this process in the ledger if it is a watcher, and then drops those that have ended. */
  register({ watchers }: Ledger): void {
    const { machine, watcher, sources } = this;
    const own = watchers.get(String(process.pid));
    // Setting the clock moves a start time, so the entry is checked as others would check it.
    const isCurrent =
      own && isDeepStrictEqual(own.sources, sources) && this.isAlive(process.pid, own);
    if (!watcher || isCurrent) return;
    for (const [pid, other] of watchers)
      if (!this.isAlive(Number(pid), other)) watchers.delete(pid);
    const startedAt = machine.processes.startTimeOf(process.pid);
    watchers.set(String(process.pid), { startedAt, sources, revivesAll: watcher.revivesAll });
  }

  private get isOn(): boolean {
    const { choices, ledger, watcher } = this;
    return choices.scopes.size + ledger.watchers.size > 0 || watcher !== null;
  }

  private isAlive(pid: number, { startedAt }: Watcher): boolean {
    const drift = (this.machine.processes.startTimeOf(pid) ?? NaN) - (startedAt ?? NaN);
    return isRunning(pid) && !(Math.abs(drift) >= SAME_START_MS);
  }
}
