import { createHash } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Returns a hash of a project's sources and pinned dependencies, which tells builds of one version apart. */
export function buildIdOf(project: string): string {
  const sources = readdirSync(join(project, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts'))
    .map((path) => join('src', path));
  const hash = createHash('sha256');
  for (const path of ['package.json', ...sources.sort()])
    hash.update(path).update(readFileSync(join(project, path)));
  return hash.digest('hex');
}
