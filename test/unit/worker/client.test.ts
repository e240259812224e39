import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/core/model/settings';
import { logTo } from '../../../src/system/log';
import { FleetClient } from '../../../src/worker/client';
import { bundleOf } from '../../support/bundle';
import { asked } from '../../support/litany';
import { World } from '../../support/world';

/** The real worker, which runs `mishap` for as long as the file `trigger` exists. */
function workerWith(world: World, mishap: string) {
  const [script, trigger] = [join(world.home, 'worker.js'), join(world.home, 'trigger')];
  writeFileSync(
    script,
    `require(${JSON.stringify(bundleOf('src/worker/main.ts'))});
    const fs = require('fs');
    const trigger = ${JSON.stringify(trigger)};
    setInterval(() => { if (fs.existsSync(trigger)) { ${mishap} } }, 10);`,
  );
  const errors: string[] = [];
  const settings = { ...DEFAULT_SETTINGS, roots: world.roots, defaultRoots: false };
  const client = new FleetClient(
    script,
    settings,
    {} as never,
    logTo((level, line) => level === 'error' && errors.push(line)),
  );
  onTestFinished(() => client.dispose());
  return { client, mirror: client.mirror, trigger, errors };
}

test('a crashed worker is restarted, and the view is stale meanwhile', async () => {
  const world = new World();
  const ws = world.workspace();
  const gone = asked(ws, 'gone');
  asked(ws, 'kept');
  const { mirror, trigger, errors } = workerWith(world, "throw new Error('out of memory');");
  await expect.poll(() => mirror.alarming.size).toBe(2);
  writeFileSync(trigger, '');
  await expect
    .poll(() => mirror.stale)
    .toBe('The monitor stopped (out of memory) and is restarting.');
  expect([...mirror.agents()]).toHaveLength(2);
  ws.repository.git(['update-ref', '-d', `refs/heads/${gone.branch}`]);
  rmSync(trigger);
  await expect
    .poll(() => [mirror.stale, [...mirror.agents()].map(({ name }) => name), mirror.alarming.size])
    .toEqual([null, ['kept'], 1]);
  expect(errors[0]).toContain('out of memory');
});

test('a worker that is stuck in a read makes the view stale until it answers again', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const world = new World();
  asked(world.workspace(), 'kept');
  const pipe = join(world.home, 'pipe');
  execFileSync('mkfifo', [pipe]);
  const { client, mirror, trigger } = workerWith(
    world,
    `fs.rmSync(trigger); fs.readFileSync(${JSON.stringify(pipe)});`,
  );
  await expect.poll(() => mirror.alarming.size).toBe(1);
  for (let beat = 0; beat < 5; beat++) {
    vi.advanceTimersByTime(15_000);
    await client.calls.ping();
  }
  expect(mirror.stale).toBeNull();

  writeFileSync(trigger, '');
  await expect.poll(() => existsSync(trigger)).toBe(false);
  vi.advanceTimersByTime(45_000);
  const whileStuck = mirror.stale;
  writeFileSync(pipe, '');
  expect(whileStuck).toContain('not answering');
  await expect.poll(() => mirror.stale).toBeNull();
  expect(mirror.alarming.size).toBe(1);
});
