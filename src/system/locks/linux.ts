import { statfsSync } from 'node:fs';
import { systemClock, type Clock } from '../clock';
import { sharedFresh } from '../concurrency';
import { errorMessage } from '../errors';
import { ifReadable, statOf } from '../files';
import { NO_LOG, type Log } from '../log';
import { holdsLock, iterateDescriptors, type Descriptor } from '../procfs';
import { HolderSearch, type Holders, type ListDescriptors } from './holder-search';
import {
  FREE,
  LockTargets,
  REMOTE,
  allUnknown,
  type LockProbe,
  type LockState,
  type LockStates,
  type LockTarget,
  type PollRequest,
} from './probe';
import {
  openLockTable,
  readTable,
  readWholeTable,
  type TableCursor,
  type TableReading,
  type TableRow,
} from './table';

/** `statfs` types: NFS, SMB, CIFS, SMB2, FUSE, 9p, Ceph, AFS, Lustre, GPFS, GFS2, OCFS2, vboxsf. */
const NETWORK_FILESYSTEMS = new Set([
  0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x00c36400, 0x5346414f,
  0x0bd00bd0, 0x47504653, 0x01161970, 0x7461636f, 0x786f4256,
]);

/** btrfs and overlayfs, where `stat` and the lock table name different devices for one file. */
const VIRTUAL_DEVICES = new Set([0x9123683e, 0x794c7630]);

/** The sources of one poll share a reading for only this long, since some first wait seconds for git. */
const SHARE_MS = 250;
/** A table with more locks than this is too costly to read at every poll. */
const LARGE_TABLE = 2500;
/** A reading of a large table may be reused for this long per lock, which is about 200 times its cost. */
const REUSE_MS_PER_LOCK = 0.5;
/** Checking one descriptor costs about as much as reading this many rows. */
const ROWS_PER_DESCRIPTOR = 20;

const CHANGING_TOO_FAST =
  'the locks of this machine change too fast for /proc/locks to be read whole';

/** What is remembered of one source's locks. */
interface Tracked {
  targets: LockTargets;
  /** The result of the last check. Null before the first. */
  known: ReadonlyMap<string, LockState> | null;
  /** The descriptors found to hold locks, by id. While one still does, the table is not needed for it. */
  holders: Map<string, Descriptor>;
  /** The `statfs` type of its folder, once known. */
  filesystem: number | null;
}

export interface LinuxKernel {
  openTable(): TableCursor;
  filesystemType(path: string): number;
  descriptorsOf: ListDescriptors;
}

export const runningKernel: LinuxKernel = {
  openTable: openLockTable,
  filesystemType: (path) => statfsSync(path).type >>> 0,
  descriptorsOf: (pid) => Promise.resolve(iterateDescriptors(pid)),
};

/**
 * Reads `/proc/locks`. A routine reading can skip rows, so it never frees a lock: a first check, a
 * holder that has gone missing and a confirmation each get a reading that is known to be whole.
 * The table can also omit a lock whose first taker has exited, so a confirmation goes on to search
 * the descriptors of running processes.
 */
export class LinuxLocks implements LockProbe {
  readonly method = '/proc/locks, confirmed by fdinfo';
  private latest: { pollId: number; at: number; whole: boolean; table: TableReading } | null = null;
  private readonly tracked = new Map<LockTargets, Tracked>();
  private readonly freshTable = sharedFresh(() => this.read(this.latest?.pollId ?? 0, true));
  private readonly search: HolderSearch;

  constructor(
    private readonly kernel: LinuxKernel = runningKernel,
    private readonly clock: Clock = systemClock,
    private readonly log: Log = NO_LOG,
  ) {
    this.search = new HolderSearch(kernel.descriptorsOf, clock);
  }

  track(folder: string): LockTargets {
    const targets = new LockTargets(folder);
    this.tracked.set(targets, startTracking(targets));
    return targets;
  }

  untrack(targets: LockTargets): void {
    this.tracked.delete(targets);
  }

  async check(targets: LockTargets, request: PollRequest): Promise<LockStates> {
    const source = this.tracked.get(targets) ?? startTracking(targets);
    const isRemote = (): boolean => NETWORK_FILESYSTEMS.has(source.filesystem ?? 0);
    // A local filesystem is taken to stay local until there is something to confirm.
    if (source.filesystem === null || isRemote() || request.confirm.size > 0)
      source.filesystem = ifReadable(() => this.kernel.filesystemType(targets.folder));
    try {
      source.known = await this.findHolders(source, request);
      return { known: source.known, otherwise: isRemote() ? REMOTE : FREE };
    } catch (error) {
      const why = `/proc/locks cannot be read (${errorMessage(error)})`;
      this.log.warn(`No lock can be checked: ${why}.`);
      return allUnknown(why);
    }
  }

  private async findHolders(
    source: Tracked,
    request: PollRequest,
  ): Promise<Map<string, LockState>> {
    const { targets, holders } = source;
    const { pollId, confirm } = request;
    for (const [id, descriptor] of holders)
      if (descriptor.target !== targets.pathOf(id) || !holdsLock(descriptor)) holders.delete(id);
    const expected = [...confirm, ...(source.known?.keys() ?? [])];
    const isAccountedFor = [...expected, ...targets.recentlySet].every((id) => holders.has(id));
    targets.recentlySet.clear();
    // With no file to be locked, no row could match.
    if (source.known && expected.length + targets.byInode.size === 0) return new Map();
    if (confirm.size === 0) {
      const table = this.routineTable(pollId, source.known === null, isAccountedFor);
      const known = await this.match(table, source);
      if (expected.every((id) => known.has(id))) return known;
    }
    const table = await this.freshTable();
    // A remount changes the device, and a folder that is made again the inode.
    for (const id of confirm) {
      const path = targets.pathOf(id);
      if (path !== undefined) targets.set(id, path, statOf(path));
    }
    const known = await this.match(table, source);
    await this.addUnlisted(known, source, request);
    for (const id of table.complete ? [] : expected.filter((id) => !known.has(id))) {
      known.set(id, { kind: 'unknown', why: CHANGING_TOO_FAST });
      this.log.warn(`Some locks are uncertain: ${CHANGING_TOO_FAST}.`);
    }
    return known;
  }

  /**
   * The reading that this poll shares. An older one of a large table will do for a source that is
   * `accountedFor`: each of its drivers is followed by its descriptor, and no other agent has changed.
   */
  private routineTable(pollId: number, whole: boolean, accountedFor: boolean): TableReading {
    const { latest } = this;
    if (latest && (latest.whole || !whole)) {
      const { table, at } = latest;
      const age = this.clock.elapsed() - at;
      if (latest.pollId === pollId && age < SHARE_MS) return table;
      if (accountedFor && isLarge(table) && age < table.size * REUSE_MS_PER_LOCK) return table;
    }
    return this.read(pollId, whole);
  }

  private read(pollId: number, whole: boolean): TableReading {
    const open = (): TableCursor => this.kernel.openTable();
    const table = whole ? readWholeTable(open) : readTable(open, this.latest?.table);
    this.latest = { pollId, at: this.clock.elapsed(), whole, table };
    if (isLarge(table))
      this.log.info(
        'This machine has so many locks that /proc/locks is not read at every poll. A new driver may take a few seconds to show.',
      );
    return table;
  }

  /** The state of each target that the table lists, or whose holder is already known. */
  private async match(table: TableReading, source: Tracked): Promise<Map<string, LockState>> {
    const known = new Map<string, LockState>();
    for (const [id, { pid }] of source.holders) known.set(id, { kind: 'held', pid });
    const pairs = [...rowsFor(source.targets, table)].filter(([{ id }]) => !known.has(id));
    const followsDescriptors = isLarge(table) && pairs.length * ROWS_PER_DESCRIPTOR < table.size;
    const paths = new Set(pairs.map(([{ path }]) => path));
    const descriptorsByPid = new Map<number, Holders | null>();
    for (const [{ id, path, dev }, { pid, dev: rowDev }] of pairs) {
      if (known.get(id)?.kind === 'held') continue;
      // A row that names another device is this target's only if its process has the target open.
      if ((rowDev !== dev || followsDescriptors) && !descriptorsByPid.has(pid)) {
        descriptorsByPid.set(pid, await this.search.inProcesses([pid], paths));
      }
      const descriptors = descriptorsByPid.get(pid);
      const descriptor = descriptors?.get(path);
      if (descriptor) source.holders.set(id, descriptor);
      if (descriptor || rowDev === dev) known.set(id, { kind: 'held', pid });
      else if (!descriptors && VIRTUAL_DEVICES.has(source.filesystem ?? 0))
        known.set(id, {
          kind: 'unknown',
          why: `process ${pid} may hold its lock, and cannot be inspected`,
        });
    }
    return known;
  }

  /** Adds to `known` the holders of locks that are to be confirmed and that the table does not show. */
  private async addUnlisted(
    known: Map<string, LockState>,
    source: Tracked,
    { confirm, recheckOnly }: PollRequest,
  ): Promise<void> {
    const { targets, holders } = source;
    const unlisted = [...confirm].filter((id) => !known.has(id));
    const paths = unlisted.flatMap((id) => targets.pathOf(id) ?? []);
    if (paths.length === 0) return;
    const startedAt = this.clock.elapsed();
    const found = await (recheckOnly
      ? this.search.inNewProcesses(paths)
      : this.search.inAllProcesses(paths));
    for (const id of unlisted) {
      const descriptor = found.get(targets.pathOf(id) ?? '');
      if (!descriptor) continue;
      holders.set(id, descriptor);
      known.set(id, { kind: 'held', pid: descriptor.pid });
      this.log.debug(`A lock in ${targets.folder} is held, though /proc/locks does not show it.`);
    }
    // A driver may have started during a long search.
    if (this.clock.elapsed() - startedAt < SHARE_MS) return;
    for (const [id, state] of await this.match(await this.freshTable(), source))
      known.set(id, state);
  }
}

function startTracking(targets: LockTargets): Tracked {
  return { targets, known: null, holders: new Map(), filesystem: null };
}

function isLarge({ size }: TableReading): boolean {
  return size > LARGE_TABLE;
}

/** Pairs targets with the rows that have their inode numbers, going through the smaller of the two. */
function* rowsFor(
  { byInode: targets }: LockTargets,
  { byInode: rows }: TableReading,
): Iterable<[LockTarget, TableRow]> {
  for (const inode of (targets.size < rows.size ? targets : rows).keys()) {
    const target = targets.get(inode);
    if (target) for (const row of rows.get(inode) ?? []) yield [target, row];
  }
}
