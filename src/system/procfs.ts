/** What Linux tells about other processes. Each answer is null or empty where it will not say. */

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

/** Null for a process that is gone or belongs to another user. */
export function descriptorsOf(pid: number): Descriptor[] | null {
  return (
    ifReadable(() => readdirSync(`/proc/${pid}/fd`))?.flatMap((fd) => {
      const target = readProcessLink(pid, `fd/${fd}`);
      return target === null ? [] : [{ pid, fd, target }];
    }) ?? null
  );
}

/** A mere reader has the same link in `fd/`, but no lock line. */
export function holdsLock({ pid, fd, target }: Descriptor): boolean {
  return (
    readProcessLink(pid, `fd/${fd}`) === target &&
    /^lock:.*\bFLOCK\b/m.test(readProcessFile(pid, `fdinfo/${fd}`) ?? '')
  );
}

/** Null if the process cannot be inspected. */
export function isWriting(pid: number, path: string): boolean | null {
  return (
    descriptorsOf(pid)?.some(
      ({ fd, target }) =>
        target === path && /^flags:\s*\d*[12]$/m.test(readProcessFile(pid, `fdinfo/${fd}`) ?? ''),
    ) ?? null
  );
}
