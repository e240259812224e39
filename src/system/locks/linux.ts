import { readFileSync, statfsSync } from 'node:fs';
import { errorMessage } from '../errors';
import { ifReadable } from '../files';
import { descriptorsOf, holdsLock, processIds, type Descriptor } from '../procfs';
import {
  FREE,
  LockTargets,
  REMOTE,
  cannotTell,
  type LockAnswer,
  type LockProbe,
  type LockQuestion,
  type LockState,
} from './probe';

/** `statfs` types: NFS, SMB, CIFS, SMB2, FUSE, 9p, Ceph, AFS, Lustre, GPFS, GFS2, OCFS2, vboxsf. */
const NETWORK_FILESYSTEMS = new Set([
  0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x00c36400, 0x5346414f,
  0x0bd00bd0, 0x47504653, 0x01161970, 0x7461636f, 0x786f4256,
]);

/** btrfs and overlayfs, where `stat` and the lock table name different devices for one file. */
const VIRTUAL_DEVICES = new Set([0x9123683e, 0x794c7630]);

interface TableRow {
  pid: number;
  dev: number;
  ino: number;
}

export interface LinuxKernel {
  lockTable(): string;
  filesystemType(path: string): number;
}

export const runningKernel: LinuxKernel = {
  lockTable: () => readFileSync('/proc/locks', 'utf8'),
  filesystemType: (path) => statfsSync(path).type >>> 0,
};

export class LinuxLocks implements LockProbe {
  readonly method = '/proc/locks, confirmed by fdinfo';
  private reading: { round: number; rows: TableRow[]; descriptors?: Descriptor[] } | null = null;
  /** Holders that only the walk of `/proc` revealed, so that it need not be repeated. */
  private readonly unlisted = new Map<LockTargets, Map<string, Descriptor>>();

  constructor(private readonly kernel: LinuxKernel = runningKernel) {}

  track(folder: string): LockTargets {
    const targets = new LockTargets(folder);
    this.unlisted.set(targets, new Map());
    return targets;
  }

  untrack(targets: LockTargets): void {
    this.unlisted.delete(targets);
  }

  ask(targets: LockTargets, question: LockQuestion): Promise<LockAnswer> {
    if (this.reading?.round !== question.round) {
      try {
        this.reading = { round: question.round, rows: parseTable(this.kernel.lockTable()) };
      } catch (error) {
        return Promise.resolve(cannotTell(`/proc/locks cannot be read (${errorMessage(error)})`));
      }
    }
    const filesystem = ifReadable(() => this.kernel.filesystemType(targets.folder)) ?? 0;
    const known = matchTable(this.reading.rows, targets, VIRTUAL_DEVICES.has(filesystem));
    this.addUnlisted(known, targets, question.confirm);
    return Promise.resolve({
      known,
      otherwise: NETWORK_FILESYSTEMS.has(filesystem) ? REMOTE : FREE,
    });
  }

  /** The table can skip a row while it changes, and drops one whose first taker has exited. */
  private addUnlisted(
    known: Map<string, LockState>,
    targets: LockTargets,
    confirm: ReadonlySet<string>,
  ): void {
    const unlisted = this.unlisted.get(targets) ?? new Map<string, Descriptor>();
    const doubted = new Map(
      [...confirm].filter((id) => !known.has(id)).map((id) => [targets.pathOf(id), id]),
    );
    if (doubted.size > 0 && this.reading) {
      this.reading.descriptors ??= processIds().flatMap((pid) => descriptorsOf(pid) ?? []);
      for (const descriptor of this.reading.descriptors) {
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
): Map<string, LockState> {
  const known = new Map<string, LockState>();
  for (const { pid, dev, ino } of rows) {
    const target = targets.withInode(ino);
    if (!target || known.get(target.id)?.kind === 'held') continue;
    const descriptors = dev === target.dev ? [] : descriptorsOf(pid);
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
