import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { name, publisher } from '../../../package.json';
import { Profile } from '../../../scripts/editor/profile';
import { jobArguments } from '../../../src/demo/litany/processes';

test.each([
  ['desktop', 'User'],
  ['remote', 'Machine'],
])('a %s window is kept from the claude and codex on PATH', (_, scope) => {
  const profile = new Profile();
  onTestFinished(() => profile.remove());
  const path = join(profile.root, 'data', scope, 'settings.json');
  expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({
    'foundling.executables.claude': join(profile.root, 'no-claude'),
    'foundling.executables.codex': join(profile.root, 'no-codex'),
  });
});

test("removing it ends the demo's drivers first", async () => {
  const profile = new Profile();
  const workspace = join(profile.data, `User/globalStorage/${publisher}.${name}/demo/nightly`);
  const args = ['-e', 'setTimeout(() => {}, 50_000)', ...jobArguments('drive', workspace)];
  const exited = once(spawn(process.execPath, args, { env: {} }), 'exit');
  await profile.removeWithDemo();
  expect([await exited, existsSync(profile.root)]).toEqual([[null, 'SIGKILL'], false]);
});
