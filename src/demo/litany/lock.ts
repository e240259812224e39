import { spawnSync } from 'node:child_process';
import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  realpathSync,
} from 'node:fs';

// Node cannot call flock. On Linux flock(1) takes the lock and then becomes the driver, so the
// lock is in the driver's own name. On macOS open(2) takes it, given this flag.
const O_EXLOCK = 0x20;
const BUSY = 75;

export function requireLocks(): void {
  if (process.platform !== 'linux' && process.platform !== 'darwin') {
    throw new Error('The stand-in engine needs the directory locks of Linux or macOS.');
  }
}

/** Wraps a driver's command line so that `claimLock` can succeed in it. */
export function underLock(folder: string, command: [string, ...string[]]): [string, ...string[]] {
  mkdirSync(folder, { recursive: true });
  if (process.platform !== 'linux') return command;
  return ['flock', '--nonblock', '--no-fork', '--conflict-exit-code', '0', folder, ...command];
}

/**
 * The descriptor through which this process holds the lock, or null. Closing it frees the lock.
 * Node marks it close-on-exec, inherited or not, so children never share it.
 */
export function claimLock(folder: string): number | null {
  if (process.platform === 'linux') return lockedDescriptor(process.pid, realpathSync(folder));
  try {
    return openSync(folder, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return null;
    throw error;
  }
}

/** Tests the lock by taking it for an instant, as the engine does before it starts a driver. */
export function isLockFree(folder: string): boolean {
  if (process.platform !== 'linux') {
    const descriptor = claimLock(folder);
    if (descriptor !== null) closeSync(descriptor);
    return descriptor !== null;
  }
  const probe = ['--nonblock', '--conflict-exit-code', String(BUSY), folder, '/bin/sh', '-c', ':'];
  const { status, error, stderr } = spawnSync('flock', probe, { encoding: 'utf8' });
  if (status === 0 || status === BUSY) return status === 0;
  throw new Error(`cannot run flock, which util-linux provides: ${error?.message ?? stderr}`);
}

export function holdsLock(pid: number, folder: string): boolean {
  const real = realpathSync(folder);
  if (process.platform === 'linux') return lockedDescriptor(pid, real) !== null;
  const query = ['-t', '-a', '-p', String(pid), '--', real];
  return spawnSync('/usr/sbin/lsof', query, { encoding: 'utf8' }).stdout.trim() !== '';
}

function lockedDescriptor(pid: number, folder: string): number | null {
  const found = unlessGone(() => readdirSync(`/proc/${pid}/fd`))?.find((descriptor) =>
    unlessGone(
      () =>
        readlinkSync(`/proc/${pid}/fd/${descriptor}`) === folder &&
        readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, 'utf8').includes('FLOCK'),
    ),
  );
  return found === undefined ? null : Number(found);
}

/** Returns undefined if `read` throws, since entries of /proc can vanish at any moment. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
