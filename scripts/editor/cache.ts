import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

/** Outside the repository, so that every clone shares one download. */
export function cacheFolder(): string {
  const base = process.env.XDG_CACHE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), '.cache'), 'foundling');
}

/** The folder gets its name only once `fill` has finished, so one that exists is whole. */
export async function cached(
  name: string,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const whole = join(cacheFolder(), name);
  if (existsSync(whole)) return whole;

  await mkdir(cacheFolder(), { recursive: true });
  const partial = await mkdtemp(`${whole}.partial-`);
  try {
    await fill(partial);
    await rename(partial, whole);
  } catch (error) {
    // Another run may have finished the same install first.
    if (!existsSync(whole)) throw error;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return whole;
}
