import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Dismissals } from '../../../../src/core/alarms/dismissals';
import { AlarmManager } from '../../../../src/core/alarms/manager';
import { ToldAlarms } from '../../../../src/core/alarms/told';
import type { Agent, Observation } from '../../../../src/core/model/vocabulary';
import { FleetMirror } from '../../../../src/core/monitor/mirror';
import { NOW, agent, sourceStatus } from '../../../support/agents';
import { World } from '../../../support/world';

const DRIVER = { kind: 'alive', streaming: false, pid: 1 } as const;
const APPROVAL = { kind: 'approval', call: null, reason: null, remedy: '' } as const;

const dead = (name: string, facts: Partial<Observation> = {}) =>
  agent(name, { debt: { shape: 'mail' }, ...facts });
const pass = (milliseconds: number) => vi.advanceTimersByTimeAsync(milliseconds);

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

/** One window. All those of a world share their stored files. */
function openWindow(world: World, { isOn = true, delayMs = 0 } = {}) {
  const mirror = new FleetMirror();
  const told: string[] = [];
  const pasts: object[] = [];
  const problems: string[] = [];
  const manager = new AlarmManager(
    mirror,
    new Dismissals(world.env),
    {
      told: new ToldAlarms(join(world.home, 'told.json')),
      isOn: () => isOn,
      delayMs: () => delayMs,
      tell: (agents) => told.push(agents.map(({ name }) => name).join()),
      tellPast: (summary) => pasts.push(summary),
      reportProblem: (problem) => problems.push(problem),
    },
    world.machine.log,
  );
  onTestFinished(() => manager.dispose());
  const see = (...changed: Agent[]) =>
    mirror.apply({ sources: [sourceStatus()], changed, removed: [], complete: true });
  return { mirror, manager, told, pasts, problems, see };
}

test('alarms close together are told as one, newest first, and not again after a restart', async () => {
  const world = new World();
  const first = openWindow(world);
  const agents = [dead('a'), dead('b', { changedAt: NOW })];
  first.see(agents[0]);
  await pass(2000);
  first.see(agents[1]);
  await pass(2999);
  expect(first.told).toEqual([]);
  await pass(1);
  expect(first.told).toEqual(['b,a']);

  const second = openWindow(world);
  second.see(...agents, dead('c'));
  await pass(3000);
  expect(second.told).toEqual(['c']);
});

test('of several windows the focused one tells, and one that is off leaves it to the others', async () => {
  const world = new World();
  const windows = [{ isOn: false }, { delayMs: 1500 }, { delayMs: 10 }].map((options) =>
    openWindow(world, options),
  );
  for (const { see } of windows) see(dead('a'));
  await pass(10_000);
  expect(windows.map(({ told }) => told)).toEqual([[], [], ['a']]);
});

test('nothing is told of an alarm that has cleared or been dismissed, or of a stopped child’s result', async () => {
  const { see, manager, told } = openWindow(new World());
  const result = agent('parent', {
    debt: { shape: 'inbox', senders: ['child'], fromStopped: true },
  });
  see(dead('cleared'), dead('dismissed'), dead('stands'), result);
  await manager.dismiss([dead('dismissed')]);
  see(agent('cleared'));
  await pass(3000);
  expect(told).toEqual(['stands']);
});

test('after a driver has come, the same evidence is a new alarm, though it was told and dismissed', async () => {
  const { see, manager, mirror, told } = openWindow(new World());
  see(dead('a'));
  await pass(3000);
  await manager.dismiss([dead('a')]);
  expect(mirror.agent(dead('a').key)).toMatchObject({ attention: false, dismissed: true });
  see(dead('a', { driver: DRIVER }));
  await pass(0);
  see(dead('a'));
  await pass(3000);
  expect(told).toEqual(['a', 'a']);
});

test('a dismissal, and restoring it, reach another window', async () => {
  vi.useRealTimers();
  const world = new World();
  const [here, there] = [openWindow(world), openWindow(world)];
  there.see(dead('a'));
  await here.manager.dismiss([dead('a')]);
  await expect.poll(() => there.mirror.alarming.size).toBe(0);
  await here.manager.restoreDismissed();
  await expect.poll(() => there.mirror.alarming.size).toBe(1);
});

test('a permission request that a window asks itself is not told, but one of a later run is', async () => {
  const { see, manager, told } = openWindow(new World());
  const asking = (newestRun: string) => agent('a', { driver: DRIVER, wait: APPROVAL, newestRun });
  manager.markAsked(asking('1'));
  see(asking('1'));
  await pass(3000);
  expect(told).toEqual([]);
  see(agent('a', { driver: DRIVER, newestRun: '2' }));
  see(asking('2'));
  await pass(3000);
  expect(told).toEqual(['a']);
});

test('an alarm is told even if that cannot be recorded', async () => {
  const world = new World();
  writeFileSync(join(world.home, 'told.json'), '{"version": 2}');
  const { see, told, problems } = openWindow(world);
  see(dead('a'));
  await pass(3000);
  expect({ told, problems }).toEqual({
    told: ['a'],
    problems: [expect.stringContaining('told.json')],
  });
});

test('a migrated dismissal applies at once, and a failed migration is reported', async () => {
  const world = new World();
  const { see, manager, mirror, problems } = openWindow(world);
  const old = join(world.home, 'editor');
  mkdirSync(old);
  see(dead('a'));
  writeFileSync(join(old, 'dismissals.json'), '{');
  await manager.migrateDismissals(old);
  expect(problems).toEqual([expect.stringMatching(/not moved: .*editor\/dismissals\.json/)]);
  writeFileSync(
    join(old, 'dismissals.json'),
    JSON.stringify({ version: 1, entries: { [dead('a').key]: 'died,,,,1' } }),
  );
  await manager.migrateDismissals(old);
  expect(mirror.alarming.size).toBe(0);
});

test('an agent that went while the monitor was down goes, though it was dismissed meanwhile', async () => {
  const { see, manager, mirror } = openWindow(new World());
  see(dead('gone'), dead('kept'));
  mirror.markStopped('it exited');
  await manager.dismiss([dead('gone')]);
  see(dead('kept'));
  expect([...mirror.agents()].map(({ name }) => name)).toEqual(['kept']);
});

test('the first sight of a source whose alarms lapse gives one summary, and only news alarms', async () => {
  const world = new World();
  const first = openWindow(world);
  const lapses = true;
  const past = [dead('old', { lapses }), agent('done', { lapses })];
  const news = [
    dead('now', { lapses, changedAt: Date.now() }),
    agent('asks', { lapses, driver: DRIVER, wait: APPROVAL }),
  ];
  first.see(...past, ...news, { ...dead('ancient', { lapses }), attention: false, lapsed: true });
  await pass(3000);
  expect(first.pasts).toMatchObject([{ sessions: 5, alarms: [{ name: 'old' }], lapsed: 1 }]);
  expect(first.told).toEqual(['asks,now']);

  const second = openWindow(world);
  second.see(...past, ...news, dead('overnight', { lapses }));
  await pass(3000);
  expect(second).toMatchObject({ pasts: [], told: ['overnight'] });
});

test('a source with no alarm is summed up too, unless its first session has only just begun', async () => {
  const [old, fresh] = [openWindow(new World()), openWindow(new World())];
  old.see(agent('done', { lapses: true }));
  fresh.see(agent('first', { lapses: true, changedAt: Date.now() }));
  await pass(3000);
  expect([old.pasts, fresh.pasts]).toMatchObject([[{ sessions: 1, alarms: [] }], []]);
});

test('a past that is slow to read is still summed up, while news is told meanwhile', async () => {
  const { mirror, told, pasts } = openWindow(new World());
  const read = (reading: boolean, ...changed: Agent[]) =>
    mirror.apply({
      sources: [{ ...sourceStatus(), reading }],
      changed,
      removed: [],
      complete: !reading,
    });
  const lapses = true;
  read(true, dead('early', { lapses }), dead('now', { lapses, changedAt: Date.now() }));
  await pass(20_000);
  expect(told).toEqual(['now']);

  // This burst falls due just after the read, before the last of the past is confirmed.
  read(true, dead('middle', { lapses }));
  await pass(11_900);
  read(false, agent('late', { lapses }));
  await pass(300);
  read(false, dead('late', { lapses }));
  await pass(10_000);
  expect(told).toEqual(['now']);
  expect(pasts).toMatchObject([{ sessions: 4, alarms: { length: 3 } }]);
});

test('an alarm that was held back during a slow read is told, if its source was seen before', async () => {
  const world = new World();
  openWindow(world).see(agent('done', { lapses: true }));
  await pass(3000);
  const { mirror, told, pasts, see } = openWindow(world);
  const changed = [dead('overnight', { lapses: true })];
  const sources = [{ ...sourceStatus(), reading: true }];
  mirror.apply({ sources, changed, removed: [], complete: false });
  await pass(20_000);
  see();
  await pass(3000);
  expect({ told, pasts }).toEqual({ told: ['overnight'], pasts: [] });
});

test('a window that comes just after another has begun its summary tells none of that past', async () => {
  const world = new World();
  const path = join(world.home, 'told.json');
  const [past, claimSource] = [dead('old', { lapses: true }), ToldAlarms.prototype.claimSource];
  let toldByOther: Promise<Agent[]> | undefined;
  const spy = vi.spyOn(ToldAlarms.prototype, 'claimSource');
  onTestFinished(() => spy.mockRestore());
  spy.mockImplementationOnce(async function (this: ToldAlarms, ...args) {
    await claimSource.apply(this, args);
    await (toldByOther = new ToldAlarms(path).claim([past]));
  });
  const { see, pasts } = openWindow(world);
  see(past);
  await pass(3000);
  expect(pasts).toHaveLength(1);
  expect(await toldByOther).toEqual([]);
});
