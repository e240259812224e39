import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { lstatSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { usageHistory } from '../../../../src/core/history/usage';
import { ifReadable } from '../../../../src/system/files';
import { calling, dshHome } from '../../../support/dsh';
import { answered, inToolCall } from '../../../support/litany';
import { openFleet } from '../../../support/open-fleet';
import { World, holdLock } from '../../../support/world';

function snapshot(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => {
      const { ino, size, mtimeMs, ctimeMs } = lstatSync(join(folder, name));
      return [name, ino, size, mtimeMs, ctimeMs].join();
    });
}

const inodeOf = (path: string) => String(lstatSync(path).ino);

/** Reads the lock table as fast as it can, and prints each sighting of a lock on one of the inodes. */
const SPY = `
  const inodes = process.argv.slice(1);
  console.log();
  process.stdin.on('end', () => process.exit()).resume();
  (function poll() {
    const table = require('fs').readFileSync('/proc/locks', 'utf8');
    for (const inode of inodes) if (table.includes(':' + inode + ' ')) console.log(inode);
    setImmediate(poll);
  })();`;

test('watching and inspecting change nothing, take no lock, and keep no lock open', async () => {
  const world = new World();
  const ws = world.workspace();
  const orphan = inToolCall(ws, 'orphan').log('litany advance: boom').deposit('Hello?');
  rmSync(answered(ws, 'bare', { parent: orphan }).mark('abandoned').worktree, { recursive: true });
  const locks = [orphan.inbox, calling(world, 'session', { version: 3 }).lockPath];
  const driven = [inToolCall(ws, 'driven').inbox, calling(world, 'open', { version: 3 }).lockPath];
  await Promise.all(driven.map((path) => holdLock(path)));
  const control = ws.path;
  const before = snapshot(world.home);
  const spy = spawn(process.execPath, ['-e', SPY, ...[...locks, control].map(inodeOf)]);
  onTestFinished(() => void spy.kill());
  let seen = '';
  await once(
    spy.stdout.on('data', (chunk) => (seen += chunk)),
    'data',
  );

  const { mirror, fleet, close } = openFleet(world.home, { roots: [ws.path, dshHome(world)] });
  onTestFinished(close);
  await expect.poll(() => [mirror.alarming.size, mirror.driven.size]).toEqual([2, 2]);
  for (let round = 0; round < 20; round++) {
    for (const agent of fleet.agents()) {
      const source = fleet.source(agent.source);
      await Promise.all([
        fleet.recheck(agent),
        source.history.log(agent.id),
        source.history.inspect(agent.id),
        usageHistory(fleet, agent),
      ]);
      const open = readdirSync('/proc/self/fd').map((fd) =>
        ifReadable(() => readlinkSync(`/proc/self/fd/${fd}`)),
      );
      expect(open.filter((path) => [...locks, ...driven].includes(path!))).toEqual([]);
    }
  }
  expect(snapshot(world.home)).toEqual(before);
  // A spy that saw nothing proves nothing, unless it does see a lock that is really taken.
  await holdLock(control);
  await expect.poll(() => seen.trim()).not.toBe('');
  expect(seen.trim().split('\n')[0]).toBe(inodeOf(control));
});
