/**
 * Reads an agent's work files, from git and from its worktree. `git status` is not used, since it
 * runs whatever filter programs the agent has configured.
 */

import { createHash } from 'node:crypto';
import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { countOf } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { realPath, unlessMissing } from '../../system/files';
import type { Git } from '../../system/git';
import { RECORD_LIMIT, decode, readRange, withFile } from '../../system/read';
import { CONVERSATION_FILES } from './dropped-files';

const FILE_BYTES = 2 * 1024 * 1024;
const TOTAL_BYTES = 32 * 1024 * 1024;
/** git takes a file for binary if it has a zero byte among this many. */
const SNIFFED_BYTES = 8000;

/** One side of a change: a git object, or a file on disk, whose object id may be unknown. */
export type Version = { id: string } | { id: string | null; file: string; stats: Stats };

/** The work files in which the worktree differs from the commit `tip`, by path. */
export async function uncommittedIn(
  git: Git,
  tip: string,
  worktree: string,
): Promise<Map<string, { before: Version | null; after: Version | null }>> {
  const root = realPath(worktree);
  const differing: Awaited<ReturnType<typeof uncommittedIn>> = new Map();
  const tracked = new Set<string>();
  for (const entry of await git.fields(['ls-tree', '-z', '-r', '-l', tip])) {
    const [, type, id = '', size, path = ''] = /^\d+ (\w+) (\w+) +(\S+)\t(.*)$/s.exec(entry) ?? [];
    tracked.add(path);
    if (type !== 'blob' || !isWorkFile(path)) continue;
    const after = onDisk(root, path);
    if (after?.stats.size === Number(size) && after.stats.size > RECORD_LIMIT) continue;
    if (after && after.stats.size <= RECORD_LIMIT) after.id = blobIdOf(bytesOf(after), id);
    if (after?.id !== id) differing.set(path, { before: { id }, after });
  }
  // The shared repository has no index, so this lists every file that is not ignored.
  const listing = ['-C', root, '--work-tree=.', 'ls-files', '-z', '--others', '--exclude-standard'];
  for (const listed of await git.fields(listing)) {
    const path = listed.replace(/\/$/, '');
    const after = isWorkFile(path) && !tracked.has(path) && onDisk(root, path);
    if (after) differing.set(path, { before: null, after });
  }
  return differing;
}

/** A name that is not UTF-8 cannot be looked up on disk, and would pass for deleted. */
function isWorkFile(path: string): boolean {
  return !CONVERSATION_FILES.includes(path.split('/')[0] ?? '') && !path.includes('\ufffd');
}

type OnDisk = Extract<Version, { file: string }>;

/** Follows no link, so that nothing outside the worktree is read. */
function onDisk(root: string, path: string): OnDisk | null {
  const file = join(root, path);
  const stats = unlessMissing(file, () => lstatSync(file));
  return stats && realPath(dirname(file)) === dirname(file) ? { id: null, file, stats } : null;
}

function bytesOf({ file, stats }: OnDisk): Buffer {
  if (stats.isSymbolicLink()) return readlinkSync(file, 'buffer');
  if (!stats.isFile())
    return Buffer.from(stats.isDirectory() ? '[A folder or a git repository]' : '[A special file]');
  return withFile(file, (fd) => readRange(fd, 0, stats.size)) ?? Buffer.alloc(0);
}

/** `like` is another id of the repository, whose length tells its hash. */
function blobIdOf(bytes: Buffer, like: string): string {
  const hash = createHash(like.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

/** The text of each version, or a line in brackets that stands for it. */
export async function readTexts(
  git: Git,
  versions: readonly (Version | null)[],
): Promise<(string | null)[]> {
  const ids = versions.flatMap((one) => (one && !('file' in one) ? one.id : []));
  const check = ['cat-file', '--batch-check=%(objectname) %(objectsize)'];
  const lines = ids.length > 0 ? await git.lines(check, ids) : [];
  const sizes = new Map(lines.map((line) => [line.split(' ')[0], Number(line.split(' ')[1])]));
  return git.withObjects(async (objects) => {
    let room = TOTAL_BYTES;
    const textOf = async (version: Version): Promise<string> => {
      const size = 'file' in version ? version.stats.size : (sizes.get(version.id) ?? NaN);
      const object = version.id === null ? '' : `, object ${version.id.slice(0, 10)}`;
      if (Number.isNaN(size)) return `[A submodule, or missing from the repository${object}]`;
      const facts = `${countOf(size, 'byte')}${object}`;
      if (size > FILE_BYTES) return `[Too large to show: ${facts}]`;
      if (size > room) return `[Left out, since the diff is too large: ${facts}]`;
      room -= size;
      const bytes = 'file' in version ? bytesOf(version) : (await objects.read(version.id))?.bytes;
      if (!bytes) throw new Error('its git object is missing');
      return bytes.subarray(0, SNIFFED_BYTES).includes(0)
        ? `[A binary file: ${facts}]`
        : decode(bytes);
    };
    const texts: (string | null)[] = [];
    for (const version of versions)
      texts.push(
        version &&
          (await textOf(version).catch(
            (error: unknown) => `[Cannot be read: ${errorMessage(error)}]`,
          )),
      );
    return texts;
  });
}
