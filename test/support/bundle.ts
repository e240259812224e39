import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import type { TestProject } from 'vitest/node';

const PROJECT = resolve(__dirname, '../..');
/** The threads that the command looks for beside itself, with their names there. */
const THREADS: Record<string, string> = {
  'src/worker/main.ts': 'worker',
  'src/harnesses/litany/read-ahead-thread.ts': 'read-ahead',
};

/** The path of an entry point built from the current source, which `dist/` may not be. */
export function bundleOf(entry: string): string {
  // The hash keeps words such as "dsh" out of the command line, where Foundling looks for hosts.
  const name = createHash('sha256').update(entry).digest('hex').slice(0, 16);
  const path = join(bundleFolder(), `${THREADS[entry] ?? name}.js`);
  if (existsSync(path)) return path;
  if (entry === 'src/cli/main.ts') Object.keys(THREADS).forEach(bundleOf);
  // It is renamed into place, because other workers may be building or running it too.
  const outfile = `${path}.${randomUUID()}`;
  buildSync({
    entryPoints: [join(PROJECT, entry)],
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    outfile,
  });
  renameSync(outfile, path);
  return path;
}

/** The program that stands in for a harness in tests. litany's and lernie's extend the demo's. */
export function standInBundle(harness = 'litany'): string {
  if (harness === 'litany') return bundleOf('test/support/stand-ins/litany/main.ts');
  if (harness === 'lernie') return bundleOf('test/support/stand-ins/litany/lernie.ts');
  return bundleOf(`src/demo/${harness}/main.ts`);
}

/** Vitest's global setup. All workers inherit one folder, so a run builds each bundle once. */
export function setup(project: TestProject) {
  const folder = bundleFolder();
  project.onTestsRerun(() => remove(folder));
}

/** The folder of this run's bundles. The process that makes it removes it as it ends. */
function bundleFolder() {
  if (!process.env.TEST_BUNDLES) {
    mkdirSync(join(PROJECT, '.cache'), { recursive: true });
    const folder = mkdtempSync(join(PROJECT, '.cache/bundles-'));
    process.once('exit', () => remove(folder));
    process.env.TEST_BUNDLES = folder;
  }
  return process.env.TEST_BUNDLES;
}

function remove(folder: string) {
  rmSync(folder, { recursive: true, force: true });
}
