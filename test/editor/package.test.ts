import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answered } from '../support/litany';
import { World } from '../support/world';

// It is here because, like the editor's tests, it needs the build.
test('a packed tarball installs a working command', () => {
  const world = new World();
  const ws = world.workspace();
  answered(ws, 'birch');
  const npm = (...args: string[]) =>
    execFileSync('npm', [...args, '--ignore-scripts', '--silent'], { stdio: 'pipe' });
  npm('pack', '--pack-destination', world.home);
  const tarball = readdirSync(world.home).find((name) => name.endsWith('.tgz'))!;
  npm('install', '--global', '--offline', '--prefix', world.home, join(world.home, tarball));
  const env = { HOME: world.home, PATH: process.env.PATH };
  expect(
    execFileSync(join(world.bin, 'foundling'), ['status', '--root', ws.path], {
      env,
      encoding: 'utf8',
    }),
  ).toMatch(/○ {2}birch +done/);
});
