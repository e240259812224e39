import { expect, onTestFinished, test, vi } from 'vitest';
import { Dismissals } from '../../../../../src/core/alarms/dismissals';
import { shouldBeTold } from '../../../../../src/core/alarms/urgency';
import type { Caution } from '../../../../../src/core/model/decision';
import { Refusal } from '../../../../../src/core/model/harness';
import type { Observation } from '../../../../../src/core/model/vocabulary';
import { STOCK_MESSAGES } from '../../../../../src/core/wording/reviving';
import { isRunning } from '../../../../../src/system/processes';
import { MINUTE, Night, SECOND } from '../../../../support/night';
import { orphan } from '../../../../support/orphans';
import { HOUR } from '../../../../support/world';

type Facts = Partial<Observation>;

const failed = (failure: string) => ({ fault: { cause: 'provider-error', failure } }) as Facts;
const inbox = (fromStopped: boolean): Facts => ({
  endedCleanly: true,
  debt: { shape: 'inbox', senders: ['child'], fromStopped },
});
const skipped = (reason: string) => ({ kind: 'skip', reason });
const childOf = (root: string, reference: string) => ({ parent: root, relay: { root, reference } });

test.each<[string, Facts, string]>([
  ['a death', {}, STOCK_MESSAGES.died],
  [
    'an unreported child',
    { debt: null, fault: { cause: 'unreported' } },
    STOCK_MESSAGES.unreported,
  ],
  ['an inbox orphan', inbox(false), STOCK_MESSAGES.inbox],
  ['a rate limit', failed('rate-limit'), STOCK_MESSAGES.failed],
  ['an outage', failed('outage'), STOCK_MESSAGES.failed],
  ['any other failure', failed('other'), STOCK_MESSAGES.failed],
])('%s is revived within 10 s, and is never up for telling', async (_, facts, text) => {
  const night = new Night();
  const window = await night.keepAlive();
  let wasUpForTelling = false;
  window.mirror.onChange(() => {
    wasUpForTelling ||= [...window.mirror.alarming.values()].some(shouldBeTold);
  });
  night.kill('birch', facts);
  await night.pass(10 * SECOND);
  expect(night.messages).toMatchObject([{ id: 'birch', text }]);
  await night.pass(HOUR);
  expect(night.messages).toHaveLength(1);
  expect(window.mirror.keepAlive.deeds).toMatchObject([{ outcome: { reason: 'answered' } }]);
  expect(wasUpForTelling).toBe(false);
});

test.each<[string, string, Facts]>([
  ['an uncertain agent', 'uncertain', { driver: { kind: 'unknown', why: 'no lock table' } }],
  ['a waiting one', 'waiting', { wait: { kind: 'hold', call: null, reason: null, remedy: '' } }],
  ['a paused one', 'waiting', { wait: { kind: 'pause', call: null, reason: null, remedy: '' } }],
  ['a hidden one', 'hidden', { hidden: true }],
  ['a stopped one', 'stopped', { fault: { cause: 'stopped' } }],
  ['an unreachable one', 'needs-mending', { unreachable: { remedy: 'Fork it.' } }],
  ["a stopped child's result", 'stopped-child', inbox(true)],
  ['a usage limit with no reset', 'no-reset-time', failed('usage-limit')],
  ...[
    'budget',
    'refused',
    'truncated',
    'unreadable',
    'unreleased',
    'uninterpreted',
    'conflict',
  ].map((cause): [string, string, Facts] => [
    cause,
    'needs-mending',
    { fault: { cause } } as Facts,
  ]),
  ...['credit', 'overfull', 'history', 'model', 'declined'].map(
    (failure): [string, string, Facts] => [failure, 'needs-mending', failed(failure)],
  ),
])('%s is spared as %s, even by name', async (_, reason, facts) => {
  const night = new Night();
  const window = await night.keepAlive('birch');
  night.kill('birch', facts);
  await night.pass(HOUR);
  expect(night.messages).toEqual([]);
  expect(window.decision('birch')).toEqual(skipped(reason));
});

test('an alarm that is dismissed while it waits is spared', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  night.fail('birch', 'usage-limit', night.clock.now() + HOUR);
  await night.pass(MINUTE);
  await new Dismissals(night.world.env).add([window.agent('birch')]);
  await night.pass(2 * HOUR);
  expect([night.messages, window.decision('birch')]).toEqual([[], skipped('dismissed')]);
});

test.each<[Facts, boolean]>([
  [{ fault: { cause: 'stopped' } }, false],
  [{ fault: { cause: 'refused' } }, false],
  [{ hidden: true, debt: null, endedCleanly: true }, false],
  [{ debt: null, endedCleanly: true }, true],
  [inbox(true), true],
])('under a root with %j, a dead grandchild is revived: %s', async (root, isRevived) => {
  const night = new Night();
  const window = await night.keepAlive();
  night.kill('root', root);
  night.put('child', { parent: 'root' });
  night.kill('grandchild', { parent: 'child' });
  await night.pass(MINUTE);
  expect(night.messages.map(({ id }) => id)).toEqual(isRevived ? ['grandchild'] : []);
  expect(window.decision('grandchild')).toEqual(isRevived ? undefined : skipped('root-spared'));
});

test('evidence counts as too old only if it was over 12 hours old when first covered', async () => {
  const night = new Night();
  night.kill('old', { changedAt: night.clock.now() - 12 * HOUR - MINUTE });
  night.kill('recent', { changedAt: night.clock.now() - 12 * HOUR + MINUTE });
  night.work('in a long call');
  const window = await night.keepAlive();
  night.fail('limited', 'usage-limit', night.clock.now() + 20 * HOUR);
  await night.pass(15 * HOUR);
  night.kill('in a long call', { changedAt: night.clock.now() - 15 * HOUR });
  await night.pass(6 * HOUR);
  expect(night.messages.map(({ id }) => id)).toEqual(['recent', 'in a long call', 'limited']);
  expect(window.decision('old')).toEqual(skipped('too-old'));
});

test.each<[Caution, boolean]>([
  ['superseded', false],
  ['resumes-itself', false],
  ['maybe-closed', true],
  ['flags-unseen', true],
])('%s spares an agent, and naming it overrides that: %s', async (caution, yields) => {
  const night = new Night();
  const window = await night.keepAlive();
  night.cautions.set('birch', [caution]);
  night.kill('birch');
  await night.pass(MINUTE);
  expect([night.messages, window.decision('birch')]).toEqual([[], skipped(caution)]);
  expect(shouldBeTold(window.agent('birch'))).toBe(true);
  await window.keeper.keepAlive(night.scope('birch'), true);
  await night.pass(MINUTE);
  expect(night.messages).toHaveLength(yields ? 1 : 0);
});

test('a program that exited on a failed model call is not taken to have been closed', async () => {
  const night = new Night();
  await night.keepAlive();
  night.cautions.set('birch', ['maybe-closed']);
  night.fail('birch', 'outage');
  await night.pass(MINUTE);
  expect(night.messages).toHaveLength(1);
});

test('a reset over 24 hours away is waited for only by name, even past the lapse of its alarm', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  await window.keeper.keepAlive(night.scope('named'), true);
  for (const id of ['named', 'unnamed']) {
    night.put(id, { lapses: true });
    night.fail(id, 'usage-limit', night.clock.now() + 100 * HOUR);
  }
  await night.pass(101 * HOUR);
  expect(night.messages.map(({ id }) => id)).toEqual(['named']);
  expect(window.decision('unnamed')).toEqual(skipped('distant-reset'));
});

test.each([
  ['signal', ['a', 'b'], MINUTE, 2],
  ['shutdown', ['a', 'b'], MINUTE, 2],
  ['signal', ['a'], MINUTE, 0],
  ['signal', ['a', 'b'], -HOUR, 0],
  ['shutdown', ['a'], -HOUR, 0],
] as const)(
  'a stop by %s of %j, with boot %d ms later, revives %d',
  async (by, ids, untilBoot, count) => {
    const night = new Night();
    const at = night.clock.now() - 2 * MINUTE;
    night.world.bootedAt = at + untilBoot;
    const fault = by === 'signal' ? ({ cause: 'stopped' } as const) : null;
    for (const id of ids) night.kill(id, { fault, stop: { at, by, current: true } });
    const window = await night.keepAlive();
    await night.pass(MINUTE);
    expect(night.messages).toHaveLength(count);
    if (count > 0) return;
    expect(window.decision('a')).toEqual(skipped('maybe-stopped'));
    await window.keeper.keepAlive(night.scope('a'), true);
    await night.pass(MINUTE);
    expect(night.messages).toMatchObject([{ id: 'a' }]);
  },
);

const CONSENT = { consent: { question: 'Bypass?', detail: '', verb: 'Yes' } };
const noProgram = () => {
  throw new Refusal('It is not installed.', { missingProgram: true });
};

test.each([
  ['needs-confirmation', () => CONSENT],
  ['needs-confirmation', () => ({ attached: { warnings: [] } })],
  ['no-program', noProgram],
])('a route that is %s spares the agent, at no cost in tries', async (reason, route) => {
  const night = new Night();
  const window = await night.keepAlive('birch');
  night.route = route;
  night.kill('birch');
  await night.pass(HOUR);
  expect([night.messages, window.decision('birch')]).toEqual([[], skipped(reason)]);
  expect(window.mirror.keepAlive.deeds).toEqual([]);
  night.route = () => ({});
  await night.pass(HOUR);
  expect(night.messages).toHaveLength(1);
});

test.each<[string, (night: Night) => unknown]>([
  ['superseded', (night) => night.cautions.set('birch', ['superseded'])],
  ['needs-confirmation', (night) => (night.route = () => CONSENT)],
  ['needs-confirmation', (night) => (night.route = () => ({ attached: { warnings: [] } }))],
])('an agent that becomes %s at the last moment is spared', async (reason, change) => {
  const night = new Night();
  const window = await night.keepAlive();
  night.fail('birch', 'rate-limit', night.clock.now() + MINUTE);
  await night.pass(MINUTE);
  expect(window.decision('birch')).toMatchObject({ kind: 'wait', reason: 'reset' });
  change(night);
  await night.pass(MINUTE);
  expect([night.messages, window.decision('birch')]).toEqual([[], skipped(reason)]);
  expect(window.mirror.keepAlive.deeds).toEqual([]);
});

test('a window that is not trusted neither revives nor turns Keep Alive on', async () => {
  const night = new Night();
  (await night.keepAlive()).kill();
  const window = await night.start({ trusted: false });
  night.kill('birch');
  await night.pass(MINUTE);
  expect([night.messages, window.decision('birch')]).toEqual([[], skipped('untrusted')]);
  await expect(window.keeper.keepAlive(night.scope('birch'), true)).rejects.toThrow(/trust/);
});

test('an agent waits for its interrupted tool, and is told of if that takes long', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  const worktree = night.world.home;
  const tool = await orphan(worktree, 'echo; exec sleep 613');
  night.killInCall('birch', 'sleep 613', { worktree });
  const { debt } = night.agents.get('birch')!;
  night.put('birch', { debt: { ...debt, since: Date.now() - MINUTE } as never });
  await night.pass(MINUTE);
  expect(window.decision('birch')).toEqual({ kind: 'wait', reason: 'tool-running', until: null });
  await night.pass(10 * MINUTE);
  expect([night.messages, shouldBeTold(window.agent('birch'))]).toEqual([[], true]);
  process.kill(tool.pid);
  await expect.poll(() => isRunning(tool.pid)).toBe(false);
  await night.pass(MINUTE);
  expect(night.messages).toMatchObject([{ text: STOCK_MESSAGES['tool-window'] }]);
});

test('a family that is reached through its root gets one message, and is not asked twice', async () => {
  const night = new Night();
  const window = await night.keepAlive('root');
  night.kill('root');
  await night.pass(SECOND);
  night.kill('audit', childOf('root', '/root/audit'));
  night.kill('tests', childOf('root', '/root/tests'));
  night.kill('halted', { ...childOf('root', '/root/halted'), fault: { cause: 'stopped' } });
  await night.pass(4 * MINUTE);
  expect(night.messages).toMatchObject([
    { id: 'root', text: expect.stringContaining('subagents /root/audit, /root/tests did not') },
  ]);
  expect(window.decision('audit')).toMatchObject({ kind: 'wait', reason: 'root-at-work' });
  await night.pass(2 * MINUTE);
  expect(window.decision('audit')).toEqual(skipped('root-at-work'));
  night.finish('tests');
  night.finish('root');
  await night.pass(HOUR);
  expect(night.messages).toHaveLength(1);
  expect(window.decision('audit')).toMatchObject({ kind: 'gave-up', reason: 'left-by-root' });
});

test("a subagent's message waits for its root's reset, and is spared by its root's cautions", async () => {
  const night = new Night();
  const window = await night.keepAlive();
  const began = night.clock.now();
  night.fail('root', 'usage-limit', began + HOUR);
  night.kill('audit', childOf('root', '/root/audit'));
  night.put('closed', {});
  night.cautions.set('closed', ['maybe-closed']);
  night.kill('its child', childOf('closed', '/root/child'));
  await night.pass(2 * HOUR);
  expect(night.messages).toMatchObject([{ id: 'root' }]);
  expect(night.sentTo('root', began)[0]).toBeGreaterThan(3600);
  expect(window.decision('its child')).toEqual(skipped('maybe-closed'));
});

test.each<[string, Caution[] | null]>([
  ['is not covered', null],
  ['may have been closed', ['maybe-closed']],
])('a root that %s is revived for a named subagent only along with it', async (_, cautions) => {
  const night = new Night();
  const window = await night.keepAlive('halted');
  await window.keeper.keepAlive(night.scope('audit'), true);
  if (cautions) await window.keeper.keepAlive(night.scope(), true);
  night.cautions.set('root', cautions ?? []);
  night.kill('root');
  night.kill('halted', { ...childOf('root', '/root/halted'), fault: { cause: 'stopped' } });
  await night.pass(MINUTE);
  expect([night.messages, shouldBeTold(window.agent('root'))]).toEqual([[], true]);

  const retryAt = night.clock.now() + HOUR;
  const fault = { cause: 'provider-error', failure: 'usage-limit', retryAt } as const;
  night.kill('audit', { ...childOf('root', '/root/audit'), fault });
  await night.pass(MINUTE);
  await window.keeper.cancel(window.agent('audit'));
  await night.pass(2 * HOUR);
  expect(night.messages).toEqual([]);

  night.kill('audit', childOf('root', '/root/audit'));
  await night.pass(MINUTE);
  expect(night.messages).toMatchObject([{ id: 'root' }]);
});

test('a child waits until its root has been looked into', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  const slowly = new Promise((tell) => night.after(MINUTE, () => tell(['superseded'])));
  night.cautions.set('root', slowly as never);
  night.kill('root');
  night.kill('child', { parent: 'root' });
  await night.pass(2 * MINUTE);
  expect([night.messages, window.decision('child')]).toEqual([[], skipped('root-spared')]);
});

test('an agent whose tools cannot be looked for is told of, and revived once they can', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  const { processes } = night.world.machine;
  vi.spyOn(processes, 'list').mockResolvedValue([{ pid: -2, argv: ['make'] }] as never);
  vi.spyOn(processes, 'startTimeOf').mockReturnValue(null);
  vi.spyOn(processes, 'cwdOf').mockReturnValue('/srv/shop');
  const variables = vi.spyOn(processes, 'variables').mockRejectedValue(new Error('ps failed'));
  onTestFinished(() => void vi.restoreAllMocks());
  const toolMarkerOf = () => ({ names: ['SESSION'], value: 'birch', always: true });
  Object.assign(window.fleet.localHarnesses()[0], { toolMarkerOf });
  night.killInCall('birch', 'make', { worktree: '/srv/shop' });
  await night.pass(MINUTE);
  expect([night.messages, window.decision('birch')]).toEqual([[], skipped('uncertain')]);
  variables.mockResolvedValue(null);
  await night.pass(30 * MINUTE);
  await night.pass(MINUTE);
  expect(night.messages).toHaveLength(1);
});

test('a check that hangs keeps an alarm quiet for five minutes only', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  let release = () => {};
  night.checked = new Promise((resolve) => (release = resolve));
  night.kill('birch');
  await night.pass(4 * MINUTE);
  expect(window.decision('birch')).toMatchObject({ kind: 'wait', reason: 'checking' });
  await night.pass(2 * MINUTE);
  expect(window.decision('birch')).toEqual(skipped('unchecked'));
  release();
  await night.pass(MINUTE);
  expect(night.messages).toMatchObject([{ id: 'birch' }]);
});
