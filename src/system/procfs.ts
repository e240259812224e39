/** What Linux tells about other processes. Each result is null or empty where access is denied. */

import { readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { ifReadable } from './files';

export interface Descriptor {
  pid: number;
  fd: string;
  target: string;
}

export function processIds(): number[] {
  return (ifReadable(() => readdirSync('/proc')) ?? [])
    .filter((name) => /^\d+$/.test(name))
    .map(Number);
}

export function readProcessFile(pid: number, name: string): string | null {
  return ifReadable(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'));
}

export function readProcessLink(pid: number, name: string): string | null {
  return ifReadable(() => readlinkSync(`/proc/${pid}/${name}`));
}

/** A process's open descriptors. Null if it is gone or belongs to another user. */
export function descriptorsOf(pid: number): Descriptor[] | null {
  const descriptors = iterateDescriptors(pid);
  return descriptors && [...descriptors];
}

/** Like `descriptorsOf`, but reads each descriptor only when it is reached, so that a caller can pause. */
export function iterateDescriptors(pid: number): Iterable<Descriptor> | null {
  // On a busy machine, a trip through the thread pool for each process makes a search take seconds.
  const fds = ifReadable(() => readdirSync(`/proc/${pid}/fd`));
  return fds && describe(pid, fds);
}

function* describe(pid: number, fds: readonly string[]): Iterable<Descriptor> {
  for (const fd of fds) {
    const target = readProcessLink(pid, `fd/${fd}`);
    if (target !== null) yield { pid, fd, target };
  }
}

/** Whether the descriptor is still open on its target and holds a `flock` on it. */
export function holdsLock({ pid, fd, target }: Descriptor): boolean {
  return (
    readProcessLink(pid, `fd/${fd}`) === target &&
    /^lock:.*\bFLOCK\b/m.test(readProcessFile(pid, `fdinfo/${fd}`) ?? '')
  );
}

/** Whether the descriptor is still open on its target, and for writing. */
export function isOpenForWriting({ pid, fd, target }: Descriptor): boolean {
  return (
    readProcessLink(pid, `fd/${fd}`) === target &&
    /^flags:\s*\d*[12]$/m.test(readProcessFile(pid, `fdinfo/${fd}`) ?? '')
  );
}

/** Whether a process has `path` open for writing. Null if it cannot be inspected. */
export function isWriting(pid: number, path: string): boolean | null {
  return descriptorsOf(pid)?.some((one) => one.target === path && isOpenForWriting(one)) ?? null;
}
