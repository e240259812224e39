import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';

const PROJECT = resolve(__dirname, '../..');

const bundles: Record<string, string> = {};

/** The path of an entry point built from the current source, which `dist/` may not be. */
export function bundleOf(entry: string): string {
  return (bundles[entry] ??= build(entry));
}

/** The program that stands in for a harness in tests. For litany it does more than the demo's. */
export function standInBundle(harness = 'litany'): string {
  return harness === 'litany'
    ? bundleOf('test/support/stand-ins/litany/main.ts')
    : demoBundle(harness);
}

/** The program that stands in for a harness in the demo. */
export function demoBundle(harness: string): string {
  return bundleOf(`src/demo/${harness}/main.ts`);
}

function build(entry: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [join(PROJECT, entry)],
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    write: false,
  });
  const code = outputFiles[0]!.contents;
  const folder = join(PROJECT, '.cache', 'bundles');
  // Named by content and renamed into place, so test files that run in parallel can share it.
  const path = join(folder, `${createHash('sha256').update(code).digest('hex').slice(0, 16)}.js`);
  if (existsSync(path)) return path;
  const temporary = join(folder, randomUUID());
  mkdirSync(folder, { recursive: true });
  writeFileSync(temporary, code);
  renameSync(temporary, path);
  return path;
}
