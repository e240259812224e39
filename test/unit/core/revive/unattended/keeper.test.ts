import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shouldBeTold } from '../../../../../src/core/alarms/urgency';
import { Keeper } from '../../../../../src/core/revive/unattended/keeper';
import {
  changeLedger,
  ledgerIn,
  ledgerStore,
} from '../../../../../src/core/revive/unattended/ledger';
import { stateDirectory } from '../../../../../src/system/paths';
import { processTableFor } from '../../../../../src/system/processes';
import { MINUTE, Night, SECOND, STEPS } from '../../../../support/night';
import { HOUR, idleProcess } from '../../../../support/world';

const revived = (night: Night) => night.messages.map(({ id }) => id).sort();

test('it is off by default, and then writes nothing', async () => {
  const night = new Night();
  const window = await night.start();
  night.kill('birch');
  await night.pass(HOUR);
  expect([night.messages, window.decision('birch')]).toEqual([[], undefined]);
  expect(existsSync(stateDirectory(night.world.env))).toBe(false);
});

test('a project covers its agents, an agent its descendants, and the narrowest choice decides', async () => {
  const night = new Night();
  const { keeper } = await night.keepAlive('named');
  await keeper.keepAlive({ kind: 'project', source: night.source, project: '/srv/shop' }, true);
  await keeper.keepAlive(night.scope('left out'), false);
  await keeper.keepAlive(night.scope('undone'), true);
  await keeper.keepAlive(night.scope('undone'), false);
  night.put('named', {});
  night.kill('its child', { parent: 'named' });
  for (const id of ['in project', 'left out']) night.kill(id, { project: '/srv/shop' });
  for (const id of ['elsewhere', 'undone']) night.kill(id, { project: '/srv/blog' });
  await night.pass(MINUTE);
  expect(revived(night)).toEqual(['in project', 'its child']);
  await keeper.keepAlive(night.scope(), true);
  await night.pass(MINUTE);
  expect(revived(night)).toEqual(['elsewhere', 'in project', 'its child', 'undone']);
});

test('a cancelled revival stays off in every window, quietly, until the next alarm', async () => {
  const night = new Night();
  const [window, other] = [await night.keepAlive(), await night.start()];
  night.fail('birch', 'usage-limit', night.clock.now() + HOUR);
  await night.pass(MINUTE);
  await window.keeper.cancel(window.agent('birch'));
  await night.pass(2 * HOUR);
  expect([night.messages, shouldBeTold(other.agent('birch'))]).toEqual([[], false]);
  night.kill('birch');
  await night.pass(MINUTE);
  expect(night.messages).toHaveLength(1);
  await expect(window.keeper.cancel(window.agent('birch'))).rejects.toThrow(/No revival/);
});

test('a try stays in the ledger for three days', async () => {
  const night = new Night();
  await night.keepAlive();
  const tries = () => ledgerIn(ledgerStore(night.world.env).read()).tries.size;
  night.kill('birch');
  await night.pass(MINUTE);
  await night.pass(71 * HOUR);
  expect(tries()).toBe(1);
  await night.pass(2 * HOUR);
  expect(tries()).toBe(0);
});

test('a pause holds every window, and alarms are told meanwhile', async () => {
  const night = new Night();
  const [window, other] = [await night.keepAlive(), await night.start()];
  await window.keeper.setPaused(true);
  night.kill('long ago');
  await night.pass(20 * HOUR);
  night.kill('birch');
  await night.pass(HOUR);
  expect([night.messages, shouldBeTold(other.agent('birch'))]).toEqual([[], true]);
  await window.keeper.setPaused(false);
  await night.pass(MINUTE);
  expect(revived(night)).toEqual(['birch']);
});

test.each([true, false])('a watcher with --revive %s', async (revivesAll) => {
  const night = new Night();
  await night.start({ watcher: { revivesAll, dryRun: false } });
  await (await night.start()).keeper.keepAlive(night.scope('named'), true);
  for (const id of ['named', 'unnamed']) night.kill(id);
  await night.pass(MINUTE);
  expect(revived(night)).toEqual(revivesAll ? ['named', 'unnamed'] : ['named']);
});

test("a window shows a watcher's cover, lets it go first, and drops the cover when it ends", async () => {
  const night = new Night();
  const watcher = await idleProcess('true');
  const startedAt = night.world.machine.processes.startTimeOf(watcher.pid);
  const entry = { startedAt, sources: [night.source], revivesAll: true };
  await ledgerStore(night.world.env).update((entries) =>
    changeLedger(entries, ({ watchers }) => watchers.set(String(watcher.pid), entry)),
  );
  const window = await night.start();
  night.kill('birch');
  await night.pass(15 * SECOND);
  expect([night.messages, shouldBeTold(window.agent('birch'))]).toEqual([[], false]);
  await night.pass(15 * SECOND);
  expect(revived(night)).toEqual(['birch']);
  await watcher.kill();
  night.kill('cedar');
  await night.pass(MINUTE);
  expect([revived(night), shouldBeTold(window.agent('cedar'))]).toEqual([['birch'], true]);
});

test("with no /proc, a watcher's start is recorded, and a later owner of its id covers nothing", async () => {
  const night = new Night();
  const { machine, env } = night.world;
  const changeWatchers = <T>(change: (watchers: Map<string, any>) => T) =>
    ledgerStore(env).update((entries) => changeLedger(entries, ({ watchers }) => change(watchers)));
  machine.processes = processTableFor('darwin', env);
  const watcher = await night.start({ watcher: { revivesAll: true, dryRun: false } });
  const ownEntry = () => changeWatchers((watchers) => watchers.get(String(process.pid)));
  await expect.poll(ownEntry).toBeDefined();
  watcher.kill();
  const entry = await ownEntry();
  expect(Math.abs(entry.startedAt - (Date.now() - process.uptime() * 1000))).toBeLessThan(MINUTE);

  const { pid } = await idleProcess('true');
  await changeWatchers((watchers) => watchers.set(String(pid), { ...entry, startedAt: HOUR }));
  machine.processes = processTableFor('darwin', env);
  night.kill('birch');
  const window = await night.start();
  await expect.poll(() => window.mirror.keepAlive.watched).toEqual([]);
  await night.pass(MINUTE);
  expect([night.messages, shouldBeTold(window.agent('birch'))]).toEqual([[], true]);
});

test('a dry run and a preview decide the same, and send and write nothing', async () => {
  const night = new Night();
  night.kill('birch');
  night.kill('closed');
  night.cautions.set('closed', ['maybe-closed']);
  const dry = await night.start({ watcher: { revivesAll: true, dryRun: true } });
  await night.pass(MINUTE);
  const closed = { kind: 'skip', reason: 'maybe-closed' };
  expect([dry.decision('birch'), dry.decision('closed')]).toEqual([{ kind: 'send' }, closed]);
  expect(existsSync(stateDirectory(night.world.env))).toBe(false);

  const keeper = new Keeper(dry.fleet);
  await keeper.keepAlive(night.scope(), true);
  const { decisions } = await keeper.preview();
  expect([...decisions.values()]).toMatchObject([{ kind: 'wait', reason: 'first-try' }, closed]);
  expect(night.messages).toEqual([]);
});

test.each(STEPS.filter((step) => step !== 'poll'))(
  'a keeper that is killed at %s leaves the agent to the next, which never says it twice',
  async (step) => {
    const night = new Night();
    const first = await night.keepAlive();
    night.kill('birch');
    await night.pass(3 * SECOND + (step === 'route' || step === 'cautions' ? SECOND : 0));
    first.diesAt = (reached) => reached === step;
    await night.pass(10 * SECOND);
    expect(night.monitors).toEqual([]);
    const next = await night.start();
    await night.pass(HOUR);
    // Only there is the journal written and the message not sent, which nobody can know.
    if (step === 'before send') {
      expect([night.messages, shouldBeTold(next.agent('birch'))]).toEqual([[], true]);
    } else {
      expect(night.messages).toHaveLength(1);
      expect(next.mirror.keepAlive.deeds.at(-1)?.outcome.reason).toBe('answered');
    }
  },
);

test.each<[string, (path: string) => void]>([
  ['read', (path) => writeFileSync(path, '{')],
  ['written', (path) => mkdirSync(`${path}.tmp`)],
])('with a ledger that cannot be %s, nothing is sent and the alarm is told', async (_, spoil) => {
  const night = new Night();
  const window = await night.keepAlive();
  const path = join(stateDirectory(night.world.env), 'keep-alive-ledger.json');
  spoil(path);
  night.kill('birch');
  await night.pass(MINUTE);
  expect([night.messages, shouldBeTold(window.agent('birch'))]).toEqual([[], true]);
  expect(window.mirror.keepAlive.problem).toContain(path);
  for (const spoilt of [path, `${path}.tmp`]) rmSync(spoilt, { recursive: true, force: true });
  await night.pass(HOUR);
  expect([revived(night), window.mirror.keepAlive.problem]).toEqual([['birch'], null]);
});

test("a killed watcher's tries give up their slots at once, and are not made again", async () => {
  const night = new Night();
  const first = await night.keepAlive();
  night.model = () => undefined;
  for (const id of 'abcd') night.kill(id);
  await night.pass(10 * SECOND);
  const maker = await idleProcess('true');
  await ledgerStore(night.world.env).update((entries) =>
    changeLedger(entries, ({ tries, watchers }) => {
      for (const one of tries.values()) one.maker = maker.pid;
      watchers.set(String(maker.pid), { startedAt: null, sources: [], revivesAll: false });
    }),
  );
  first.kill();
  await night.start();
  await night.pass(5 * SECOND);
  expect(night.messages).toHaveLength(3);
  await maker.kill();
  await night.pass(5 * SECOND);
  expect(revived(night)).toEqual([...'abcd']);
});
