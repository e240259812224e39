/** When a source is polled: never twice at once, not in vain while it is busy, and at once on a refresh. */

import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { PollScheduler } from '../../../../src/core/monitor/poll-scheduler';
import { inToolCall } from '../../../support/litany';
import { World } from '../../../support/world';

afterEach(() => void vi.useRealTimers());

/** A fleet with one suspect, whose source's polls wait until `finish` is called. */
async function withSlowSource() {
  const world = new World();
  const ws = world.workspace();
  inToolCall(ws, 'birch');
  const wake = vi.fn();
  const fleet = world.fleet({}, { update: () => undefined, wake });
  fleet.discover();
  await fleet.poll();
  const { poller } = fleet.source(ws.path);
  let finish!: () => void;
  const gate = new Promise<void>((resolve) => (finish = resolve));
  const original = poller.poll.bind(poller);
  const polls = vi.spyOn(poller, 'poll').mockImplementation(async (request) => {
    await gate;
    return original(request);
  });
  return { world, fleet, birch: fleet.agents()[0], wake, polls, finish };
}

test('an overdue suspect of a busy source causes no quick polls, and is confirmed once it is free', async () => {
  const { world, fleet, birch, wake, polls, finish } = await withSlowSource();
  const busy = fleet.recheck(birch);
  await expect.poll(() => polls.mock.calls).toHaveLength(1);
  world.clock.time += 1000;

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const rounds = vi.spyOn(fleet, 'poll');
  const scheduler = new PollScheduler(fleet);
  onTestFinished(() => scheduler.stop());
  scheduler.refresh();
  await vi.advanceTimersByTimeAsync(2500);
  expect(rounds).toHaveBeenCalledTimes(3);
  scheduler.stop();
  vi.useRealTimers();

  wake.mockClear();
  finish();
  await busy;
  expect(wake).toHaveBeenCalled();
  await fleet.poll();
  expect(fleet.agent(birch)?.cause).toBe('died');
});

test.each([
  ['a window', false, 20],
  ['a watcher', true, 10],
])('how often %s polls an idle fleet, and a driven one', async (_, mayDoze, idlePolls) => {
  const fleet = new World().fleet();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const [rounds, hasDriven] = [vi.spyOn(fleet, 'poll'), vi.spyOn(fleet, 'hasDriven')];
  const scheduler = new PollScheduler(fleet, undefined, mayDoze);
  onTestFinished(() => scheduler.stop());
  /** The polls in 20 s, after 2 s for the last pace to run out. */
  const count = async () => {
    await vi.advanceTimersByTimeAsync(2000);
    rounds.mockClear();
    await vi.advanceTimersByTimeAsync(20_000);
    return rounds.mock.calls.length;
  };
  scheduler.refresh();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await count()).toBe(idlePolls);
  hasDriven.mockReturnValue(true);
  expect(await count()).toBe(40);
  hasDriven.mockReturnValue(false);
  expect(await count()).toBe(20);
});

test('the polls of one source take turns, and go on after one has thrown', async () => {
  const { world, fleet, birch, polls, finish } = await withSlowSource();
  const queued = [fleet.poll(), fleet.recheck(birch), fleet.confirm(birch)];
  await fleet.poll();
  await expect.poll(() => polls.mock.calls).toHaveLength(1);
  polls.mockRejectedValueOnce(new Error('the disk is gone'));
  finish();
  await Promise.all(queued);
  expect(polls).toHaveBeenCalledTimes(3);
  world.clock.time += 1000;
  await fleet.poll();
  expect(fleet.agent(birch)?.cause).toBe('died');
});

test('a refresh finds a source that the cached search of a large root has yet to notice', () => {
  const world = new World();
  for (let n = 0; n < 300; n++) mkdirSync(join(world.home, `root/${n}`), { recursive: true });
  const fleet = world.fleet({ roots: ['~/root'] });
  fleet.discover();
  const { path } = world.workspace({}, 'root/7/team/new');
  fleet.discover();
  expect(fleet.isOpen(path)).toBe(false);
  fleet.refreshSources();
  fleet.discover();
  expect(fleet.isOpen(path)).toBe(true);
});

test('a refresh reads again at once a source that could not be read', async () => {
  const world = new World();
  const { path } = world.workspace();
  const poll = await world.watch();
  const problemAfter = async (ms: number) => (await poll(ms), poll.fleet.sources()[0].problem);
  renameSync(`${path}/repo.git`, `${path}/away`);
  await problemAfter(60_000);
  renameSync(`${path}/away`, `${path}/repo.git`);
  expect(await problemAfter(100)).not.toBeNull();
  poll.fleet.refreshSources();
  expect(await problemAfter(100)).toBeNull();
});
