/** npm runs scripts in cmd.exe on Windows, where it is itself a .cmd file that only a shell can run. */

import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scripts } from '../../../package.json';
import { scratch } from '../../support/world';

const ROOT = resolve(__dirname, '../../..');

test.each(['prepare', 'build', 'package', 'prestart', 'start'] as const)(
  'the script %s needs no POSIX shell',
  (name) => {
    for (const command of scripts[name].split(' && '))
      expect(command).toMatch(/^(node|npm|tsx|vsce)( [\w./=-]+)+$/);
  },
);

test.each([
  ['fetches the build tools if they are missing', 'src', ['ci', 'run']],
  ['only builds if they are there', 'node_modules/tsx', ['run']],
])('prepare %s', (_, present, verbs) => {
  const folder = scratch();
  mkdirSync(join(folder, present), { recursive: true });
  writeFileSync(join(folder, 'npm'), 'echo "$1"', { mode: 0o755 });
  const { stdout } = spawnSync(process.execPath, [join(ROOT, 'scripts/prepare.mjs')], {
    cwd: folder,
    env: { PATH: folder },
    encoding: 'utf8',
  });
  expect(stdout.trim().split('\n')).toEqual(verbs);
});

test('npm start on Windows says what to do instead, before it runs anything', () => {
  // The libraries load first, since they would look for their own Windows binaries.
  const start = `require('@vscode/test-electron');
    const script = require('esbuild').buildSync({
      entryPoints: ['scripts/start.ts'], bundle: true, write: false, platform: 'node', packages: 'external',
    }).outputFiles[0].text;
    Object.defineProperty(process, 'platform', { value: 'win32' });
    new Function('require', script)(require);`;
  const { status, stdout, stderr } = spawnSync(process.execPath, ['-e', start], {
    cwd: ROOT,
    env: { HOME: scratch(), PATH: scratch() },
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(/^The demo needs Linux or macOS[^]*npm run package/);
});
