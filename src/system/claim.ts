import { hash, randomUUID } from 'node:crypto';
import { renameSync, rmSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { errorCode } from './errors';
import { ifReadable, listNames } from './files';
import { isRunning } from './processes';
import { makePrivateFolder } from './write';

/** Longer than any claim is held, so that a reused process id cannot keep one forever. */
const ABANDONED_MS = 10 * 60_000;

export interface Claim {
  release(): void;
}

/** A short name that is safe on any filesystem, the same for the same key. */
export function fileNameFor(key: string): string {
  return hash('sha256', key).slice(0, 32);
}

/**
 * Claims `key` for this process, or returns null if another of this user's processes has it.
 * A claim is a folder that holds one file naming its owner. Renaming a folder onto it succeeds
 * only while it is empty, so if several processes remove a dead owner only one replaces it.
 */
export function tryClaim(directory: string, key: string): Claim | null {
  const claim = join(directory, `${fileNameFor(key)}.claim`);
  const owner = `${process.pid}_${Date.now()}_${threadId}_${randomUUID()}`;
  const draft = join(directory, owner);
  makePrivateFolder(draft);
  writeFileSync(join(draft, owner), '');
  for (const earlier of listNames(claim) ?? []) {
    if (isAbandoned(earlier)) removeOwner(claim, earlier);
  }
  // Windows renames onto no folder, not even an empty one that a crash has left.
  if (process.platform === 'win32') ifReadable(() => rmdirSync(claim));
  try {
    renameSync(draft, claim);
    return { release: () => removeOwner(claim, owner) };
  } catch (error) {
    rmSync(draft, { recursive: true });
    if (['ENOTEMPTY', 'EEXIST', 'EPERM'].includes(String(errorCode(error)))) return null;
    throw error;
  }
}

function removeOwner(claim: string, owner: string): void {
  rmSync(join(claim, owner), { force: true });
  // This fails harmlessly if the next owner has already taken the claim.
  ifReadable(() => rmdirSync(claim));
}

function isAbandoned(owner: string): boolean {
  const [pid = 0, since = 0, thread = 0] = owner.split('_').map(Number);
  // Only one thread of a process claims a key, so a claim by another was left by a crashed worker.
  const crashed = pid === process.pid && thread !== threadId;
  return crashed || !isRunning(pid) || Math.abs(Date.now() - since) > ABANDONED_MS;
}
