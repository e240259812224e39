import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

/** The folder for downloads. It is outside the repository, so that all clones share them. */
export function cacheFolder(): string {
  const base = process.env.XDG_CACHE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), '.cache'), 'foundling');
}

/** Returns a cached folder, filling it on first use. It gets its name only once it is complete. */
export async function cached(
  name: string,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const complete = join(cacheFolder(), name);
  if (existsSync(complete)) return complete;

  await mkdir(cacheFolder(), { recursive: true });
  const partial = await mkdtemp(`${complete}.partial-`);
  try {
    await fill(partial);
    await rename(partial, complete);
  } catch (error) {
    // Another run may have finished the same install first.
    if (!existsSync(complete)) throw error;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return complete;
}
