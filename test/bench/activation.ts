import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runHostSuite } from '../editor/host/run-suite';
import { report, spread } from './measure';

/** A copy of the extension whose entry point times the real one, with a git on PATH that only tells on its caller. */
export async function activation(folder: string) {
  const [extension, times, calls] = ['extension', 'times', 'git-calls'].map((name) =>
    join(folder, name),
  );
  for (const part of ['dist', 'media']) cpSync(part, join(extension, part), { recursive: true });
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
  writeFileSync(join(extension, 'package.json'), JSON.stringify({ ...manifest, main: 'timed.js' }));
  writeFileSync(
    join(extension, 'timed.js'),
    `exports.activate = async (context) => {
      const start = performance.now();
      const real = require('./dist/extension.js');
      const loaded = performance.now();
      real.activate(context);
      require('fs').appendFileSync(${JSON.stringify(times)}, JSON.stringify([loaded - start, performance.now() - loaded]) + '\\n');
      // Long enough for the first search to end.
      await new Promise((resolve) => setTimeout(resolve, 3000));
    };`,
  );
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin/git'), `#!/bin/sh\necho "$@" >> '${calls}'\n`, { mode: 0o755 });
  for (let round = 0; round < 3; round++)
    await runHostSuite('manifest.ts', {
      extension,
      env: { PATH: `${folder}/bin:${process.env.PATH}` },
    });

  const runs: number[][] = readFileSync(times, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  report('Loading the bundle (ms)', spread(runs.map(([loading]) => loading)));
  report('activate() (ms)', spread(runs.map(([, activating]) => activating)));
  report('git run with no source', existsSync(calls) ? 'yes' : 'no');
}
