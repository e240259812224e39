import { existsSync, readFileSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { startCodeServer } from '../../../scripts/editor/code-server';
import { Profile, type Settings } from '../../../scripts/editor/profile';
import type { Report } from './suite';

const REPOSITORY = resolve(__dirname, '../../..');

export interface SuiteOptions {
  settings?: Settings;
  env?: NodeJS.ProcessEnv;
  /** The folder to open; an empty scratch one unless given. */
  folder?: string;
  /** The built extension to load; this repository unless given. */
  extension?: string;
  timeoutMs?: number;
}

/** Runs a file of `suites/` in a real extension host. Rejects unless all its tests pass. */
export async function runHostSuite(file: string, options: SuiteOptions = {}): Promise<void> {
  const { settings, env, folder, extension = REPOSITORY, timeoutMs = 150_000 } = options;
  const profile = new Profile(settings);
  try {
    const marker = join(profile.root, 'report.json');
    const bundle = join(profile.root, 'suite.js');
    await bundleSuite(resolve(__dirname, 'suites', file), marker, bundle);

    const server = await startCodeServer(profile, { env });
    const exitError = await runTests({
      vscodeExecutablePath: join(__dirname, 'launcher.ts'),
      extensionDevelopmentPath: extension,
      extensionTestsPath: bundle,
      launchArgs: [
        ...profile.args,
        `--workbench=${server.urlFor(folder ?? profile.folder).href}`,
        `--timeout=${timeoutMs}`,
        `--screenshot=${join(REPOSITORY, '.cache/failures', `host-${parse(file).name}.png`)}`,
      ],
    }).then(
      () => [],
      (error) => [String(error)],
    );
    await server.group.stop();

    const problems = [...reportedProblems(marker), ...exitError];
    if (problems.length > 0) throw new Error(problems.join('\n\n'));
  } finally {
    profile.remove();
  }
}

async function bundleSuite(suite: string, marker: string, outfile: string): Promise<void> {
  const contents = `
    import { tests } from ${JSON.stringify(suite)};
    import { runInHost } from './suite';
    export const run = () => runInHost(tests, ${JSON.stringify(marker)});`;
  await build({
    stdin: { contents, resolveDir: __dirname },
    outfile,
    bundle: true,
    platform: 'node',
    external: ['vscode'],
  });
}

/** The workbench exits with 0 when its extension host dies, so only the marker proves a pass. */
function reportedProblems(marker: string): string[] {
  if (!existsSync(marker)) return ['The suite never started.'];
  const { passed, failed, unfinished }: Report = JSON.parse(readFileSync(marker, 'utf8'));
  if (unfinished.length > 0) return [...failed, `The host crashed or hung in: ${unfinished[0]}`];
  return passed.length + failed.length === 0 ? ['The suite has no tests.'] : failed;
}
