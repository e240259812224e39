import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/core/model/settings';
import { HistoryClient } from '../../../src/worker/history/client';
import { bundleOf } from '../../support/bundle';
import { ClaudeWorld } from '../../support/claude';
import { HOUR, World } from '../../support/world';

/** A client whose thread runs `script`, and sees only the world's home. */
function clientOf(world: World, script: string, roots: string[] = []) {
  vi.stubEnv('HOME', world.home);
  for (const name of ['XDG_STATE_HOME', 'XDG_CACHE_HOME']) vi.stubEnv(name, undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const settings = { ...DEFAULT_SETTINGS, defaultRoots: false, roots };
  const client = new HistoryClient(script, () => settings, world.machine.log);
  const items: any[] = [];
  const run = async (cancel = new AbortController(), onItem = () => {}) => {
    for await (const item of client.run(
      'report',
      { since: Date.now() - 2 * HOUR },
      cancel.signal,
    )) {
      items.push(item);
      onItem();
    }
  };
  return { items, run };
}

/** A client whose thread yields 1, and then runs `code`. */
function scripted(code: string, world = new World()) {
  const script = join(world.home, 'job.cjs');
  const start = `const port = require('node:worker_threads').parentPort; port.postMessage({ kind: 'item', item: 1 });`;
  writeFileSync(script, start + code);
  return clientOf(world, script);
}

test('the report is read in the thread, which says what it could not read', async () => {
  const world = new ClaudeWorld();
  const { id } = world.session('finisher').reply({ text: 'Done.' });
  const script = bundleOf('src/worker/history/main.ts');
  const { items, run } = clientOf(world, script, [world.claude, '/no/such/place']);
  await run();
  const { spends, problems } = items.at(-1).reading;
  expect(spends.get(`${world.claude}#${id}`).spend.total.output).toBeGreaterThan(0);
  expect(problems).toEqual([expect.stringContaining('/no/such/place is left out')]);
  expect(world.logged).toContain(`info: Watching ${world.claude} (claude).`);
});

test("a job's error is thrown to the caller", async () => {
  await expect(scripted('throw new Error("The disk is on fire.");').run()).rejects.toThrow(
    'on fire',
  );
});

test('a thread that ends early is an error, and no short result', async () => {
  const { items, run } = scripted('process.exit(0);');
  await expect(run()).rejects.toThrow('stopped before it was finished');
  expect(items).toEqual([1]);
});

test('cancelling ends a busy thread, and yields nothing more', async () => {
  const world = new World();
  const beats = join(world.home, 'beats');
  const loop = `port.postMessage({ kind: 'item', item: 2 }); for (;;) require('node:fs').appendFileSync(${JSON.stringify(beats)}, '.');`;
  const { items, run } = scripted(loop, world);
  const cancel = new AbortController();
  await run(cancel, () => {
    while (!existsSync(beats));
    cancel.abort();
  });
  expect(items).toEqual([1]);
  const isStill = async () => {
    const { length } = readFileSync(beats);
    await sleep(100);
    return readFileSync(beats).length === length;
  };
  await expect.poll(isStill).toBe(true);
});

test('a job that is cancelled before it starts yields nothing', async () => {
  const { items, run } = scripted('');
  const cancel = new AbortController();
  cancel.abort();
  await run(cancel);
  expect(items).toEqual([]);
});
