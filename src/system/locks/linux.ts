import { statfsSync } from 'node:fs';
import { systemClock, type Clock } from '../clock';
import { sharedFresh } from '../concurrency';
import { errorMessage } from '../errors';
import { ifReadable, statOf } from '../files';
import { descriptorsOf, holdsLock, processIds, type Descriptor } from '../procfs';
import {
  FREE,
  LockTargets,
  REMOTE,
  allUnknown,
  type LockStates,
  type LockProbe,
  type PollRequest,
  type LockState,
} from './probe';
import { openLockTable, readTable, readWholeTable, type TableCursor } from './table';

/** `statfs` types: NFS, SMB, CIFS, SMB2, FUSE, 9p, Ceph, AFS, Lustre, GPFS, GFS2, OCFS2, vboxsf. */
const NETWORK_FILESYSTEMS = new Set([
  0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x00c36400, 0x5346414f,
  0x0bd00bd0, 0x47504653, 0x01161970, 0x7461636f, 0x786f4256,
]);

/** btrfs and overlayfs, where `stat` and the lock table name different devices for one file. */
const VIRTUAL_DEVICES = new Set([0x9123683e, 0x794c7630]);

/** The routine questions of one round share a reading for this long: some wait seconds for git. */
const SHARE_MS = 250;

const RESTLESS: LockState = {
  kind: 'unknown',
  why: 'the locks of this machine change too fast for /proc/locks to be read whole',
};

interface TableRow {
  pid: number;
  dev: number;
  ino: number;
}

interface Reading {
  rows: TableRow[];
  /** Whether a lock that has no row is known to be free. */
  complete: boolean;
  /** Every descriptor that we may see, once someone has needed them. */
  descriptors?: Descriptor[];
}

/** What is remembered of one source's locks. */
interface History {
  /** The last answer. Null before the first. */
  known: ReadonlyMap<string, LockState> | null;
  /** Holders that only the walk of `/proc` revealed, so that it need not be repeated. */
  unlisted: Map<string, Descriptor>;
}

export interface LinuxKernel {
  openTable(): TableCursor;
  filesystemType(path: string): number;
  /** Null for a process that is gone or belongs to another user. */
  descriptorsOf(pid: number): Descriptor[] | null;
}

export const runningKernel: LinuxKernel = {
  openTable: openLockTable,
  filesystemType: (path) => statfsSync(path).type >>> 0,
  descriptorsOf,
};

/**
 * A routine reading of the table can skip rows, so it is never what frees a lock: a first answer, a
 * holder that has gone missing and a coming alarm each get a reading that is known to be whole.
 */
export class LinuxLocks implements LockProbe {
  readonly method = '/proc/locks, confirmed by fdinfo';
  private shared: { round: number; at: number; whole: boolean; reading: Reading } | null = null;
  private readonly histories = new Map<LockTargets, History>();
  private readonly freshReading = sharedFresh(() => this.readWhole());

  constructor(
    private readonly kernel: LinuxKernel = runningKernel,
    private readonly clock: Clock = systemClock,
  ) {}

  track(folder: string): LockTargets {
    const targets = new LockTargets(folder);
    this.histories.set(targets, { known: null, unlisted: new Map() });
    return targets;
  }

  untrack(targets: LockTargets): void {
    this.histories.delete(targets);
  }

  async check(targets: LockTargets, question: PollRequest): Promise<LockStates> {
    const filesystem = ifReadable(() => this.kernel.filesystemType(targets.folder)) ?? 0;
    try {
      return {
        known: await this.findHolders(targets, question, VIRTUAL_DEVICES.has(filesystem)),
        otherwise: NETWORK_FILESYSTEMS.has(filesystem) ? REMOTE : FREE,
      };
    } catch (error) {
      return allUnknown(`/proc/locks cannot be read (${errorMessage(error)})`);
    }
  }

  private async findHolders(
    targets: LockTargets,
    { pollId, confirm }: PollRequest,
    virtualDevice: boolean,
  ): Promise<Map<string, LockState>> {
    const history = this.histories.get(targets) ?? { known: null, unlisted: new Map() };
    const match = (reading: Reading): Map<string, LockState> => {
      const known = matchTable(reading.rows, targets, virtualDevice, this.kernel);
      this.addUnlisted(known, targets, confirm, reading, history.unlisted);
      return known;
    };
    const expected = [...confirm, ...(history.known?.keys() ?? [])];
    if (confirm.size === 0) {
      const known = match(this.routineReading(pollId, history.known === null));
      if (expected.every((id) => known.has(id))) return (history.known = known);
    }
    const reading = await this.freshReading();
    // A remount changes the device, and a folder that is made again the inode.
    for (const id of confirm) {
      const path = targets.pathOf(id);
      if (path !== undefined) targets.set(id, path, statOf(path));
    }
    const known = match(reading);
    if (!reading.complete) for (const id of expected) if (!known.has(id)) known.set(id, RESTLESS);
    return (history.known = known);
  }

  private routineReading(round: number, whole: boolean): Reading {
    const { shared } = this;
    const isCurrent = shared?.round === round && this.clock.elapsed() - shared.at < SHARE_MS;
    if (isCurrent && (shared.whole || !whole)) return shared.reading;
    const reading = whole
      ? this.readWhole()
      : { rows: parseTable(readTable(() => this.kernel.openTable())), complete: false };
    this.shared = { round, at: this.clock.elapsed(), whole, reading };
    return reading;
  }

  private readWhole(): Reading {
    const { text, complete } = readWholeTable(() => this.kernel.openTable());
    return { rows: parseTable(text), complete };
  }

  /** The table drops a row whose first taker has exited, and may name another device. */
  private addUnlisted(
    known: Map<string, LockState>,
    targets: LockTargets,
    confirm: ReadonlySet<string>,
    reading: Reading,
    unlisted: Map<string, Descriptor>,
  ): void {
    const doubted = new Map(
      [...confirm].filter((id) => !known.has(id)).map((id) => [targets.pathOf(id), id]),
    );
    if (doubted.size > 0) {
      reading.descriptors ??= processIds().flatMap((pid) => this.kernel.descriptorsOf(pid) ?? []);
      for (const descriptor of reading.descriptors) {
        const id = doubted.get(descriptor.target);
        if (id !== undefined && holdsLock(descriptor)) unlisted.set(id, descriptor);
      }
    }
    for (const [id, descriptor] of unlisted) {
      if (holdsLock(descriptor)) known.set(id, { kind: 'held', pid: descriptor.pid });
      else unlisted.delete(id);
    }
  }
}

function matchTable(
  rows: readonly TableRow[],
  targets: LockTargets,
  virtualDevice: boolean,
  kernel: LinuxKernel,
): Map<string, LockState> {
  const known = new Map<string, LockState>();
  for (const { pid, dev, ino } of rows) {
    const target = targets.withInode(ino);
    if (!target || known.get(target.id)?.kind === 'held') continue;
    const descriptors = dev === target.dev ? [] : kernel.descriptorsOf(pid);
    if (
      dev === target.dev ||
      descriptors?.some((open) => open.target === target.path && holdsLock(open))
    ) {
      known.set(target.id, { kind: 'held', pid });
    } else if (!descriptors && virtualDevice) {
      known.set(target.id, {
        kind: 'unknown',
        why: `process ${pid} may hold its lock, and cannot be inspected`,
      });
    }
  }
  return known;
}

/** Rows that begin with `->` are processes waiting for a lock, and do not match. */
function parseTable(table: string): TableRow[] {
  const rows = table.matchAll(/^\d+: FLOCK +\w+ +\w+ +(-?\d+) ([0-9a-f]+):([0-9a-f]+):(\d+) /gm);
  return [...rows].map(([, pid, major = '', minor = '', ino]) => ({
    pid: Number(pid),
    dev: deviceNumber(parseInt(major, 16), parseInt(minor, 16)),
    ino: Number(ino),
  }));
}

function deviceNumber(major: number, minor: number): number {
  return (minor & 0xff) + major * 0x100 + (minor >>> 8) * 0x100000;
}
