import { expect, test } from 'vitest';
import { noticeOf } from '../../../../../src/core/alarms/incidents';
import { shouldBeTold } from '../../../../../src/core/alarms/urgency';
import { Refusal } from '../../../../../src/core/model/harness';
import { revive } from '../../../../../src/core/revive/send';
import { decisionLabel } from '../../../../../src/core/wording/decisions';
import { MINUTE, Night, SECOND, type Monitor } from '../../../../support/night';
import { HOUR, NO_PROMPTS } from '../../../../support/world';

/** From one message to the next alarm: the model's second, the grace, and following the attempt. */
const TO_NEXT_ALARM = 5;

function gapsOf(night: Night, id: string) {
  return night.sentTo(id, 0).flatMap((at, index, all) => (index ? at - all[index - 1] : []));
}

function expectWait(gap: number, seconds: number) {
  expect(gap).toBeGreaterThanOrEqual(seconds);
  expect(gap).toBeLessThanOrEqual(Math.min(seconds * 1.2, 900) + TO_NEXT_ALARM);
}

const labelOf = (night: Night, window: Monitor, id = 'birch') =>
  decisionLabel(window.decision(id)!, night.clock.now());

async function crashLoop() {
  const night = new Night();
  const window = await night.keepAlive();
  night.model = (id) => night.kill(id);
  night.kill('birch');
  return { night, window };
}

test('a crash loop is tried at once, after 30 s and after 5 min, and then given up for good', async () => {
  const { night, window } = await crashLoop();
  await night.pass(15 * SECOND);
  expect(labelOf(night, window)).toMatch(/^retry in \d\d s$/);
  await night.pass(10 * MINUTE);
  const [second, third] = gapsOf(night, 'birch');
  expectWait(second, 30);
  expectWait(third, 300);
  expect(labelOf(night, window)).toBe('gave up after 3 tries');
  expect(shouldBeTold(window.agent('birch'))).toBe(true);
  const notice = noticeOf(window.agent('birch'));

  window.kill();
  const later = await night.start();
  await night.pass(96 * HOUR);
  expect(night.messages).toHaveLength(3);
  expect(noticeOf(later.agent('birch'))).toBe(notice);
});

test('jitter spreads the retries of agents that failed together', async () => {
  const { night, window } = await crashLoop();
  for (const id of ['cedar', 'elm']) night.kill(id);
  await night.pass(2 * MINUTE);
  const untils = ['birch', 'cedar', 'elm'].map((id) => (window.decision(id) as any).until % SECOND);
  expect(new Set(untils).size).toBeGreaterThan(1);
});

test.each<[string, (night: Night, window: Monitor) => unknown]>([
  ['it completes a turn', (night) => night.finish('birch')],
  ['Keep Alive is turned on again', (night, { keeper }) => keeper.keepAlive(night.scope(), true)],
  [
    'a person revives it',
    (night, window) => {
      const request = { source: night.source, id: 'birch', text: 'Go on.' };
      const startedAt = night.clock.now();
      return window.run(() => revive(window.fleet, { ...request, startedAt }, NO_PROMPTS));
    },
  ],
])('a give-up ends when %s', async (_, act) => {
  const { night, window } = await crashLoop();
  await night.pass(10 * MINUTE);
  night.work('birch');
  night.kill('birch');
  await night.pass(MINUTE);
  expect(window.decision('birch')?.kind).toBe('gave-up');
  await act(night, window);
  const before = night.messages.length;
  await night.pass(2 * SECOND);
  if (!night.agents.get('birch')!.debt) night.kill('birch');
  await night.pass(10 * MINUTE);
  expect(night.messages.length - before).toBe(3);
});

test.each([
  [5 * MINUTE, 3, 'hourly-limit'],
  [2 * HOUR, 6, 'daily-limit'],
  [5 * HOUR, 9, undefined],
])('a death every %d ms gets %d of 9 revived, each at once', async (every, count, reason) => {
  const night = new Night();
  const window = await night.keepAlive();
  for (let death = 0; death < 9 && !window.decision('birch'); death++) {
    if (death > 0) night.finish('birch');
    await night.pass(SECOND);
    night.kill('birch');
    await night.pass(10 * SECOND);
    expect(night.messages).toHaveLength(Math.min(death + 1, count));
    await night.pass(every);
  }
  expect(night.messages).toHaveLength(count);
  expect((window.decision('birch') as any)?.reason).toBe(reason);
});

test.each([
  ['make -j64', 1, 'same-call'],
  ['make -j2', 2, undefined],
])('killed in make -j64 and then in %s, it gets %d messages', async (again, count, reason) => {
  const night = new Night();
  const window = await night.keepAlive();
  for (const call of ['make -j64', again]) {
    night.killInCall('birch', call);
    await night.pass(2 * MINUTE);
  }
  expect(night.messages).toHaveLength(count);
  expect((window.decision('birch') as any)?.reason).toBe(reason);
});

test('a message that the harness refuses counts as a try, in an outage too', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  night.route = () => ({ send: () => Promise.reject(new Refusal('Its folder is gone.')) });
  night.fail('birch', 'outage');
  await night.pass(10 * MINUTE);
  expect(labelOf(night, window)).toBe('gave up after 3 tries');
  expect(window.mirror.keepAlive.deeds[2].outcome.detail).toBe('Its folder is gone.');
});

test('a message that was taken and has left no trace is not sent again', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  let parked = 0;
  night.route = () => ({ send: async () => void parked++ });
  night.kill('birch');
  await night.pass(HOUR);
  expect(parked).toBe(1);
  expect(window.decision('birch')).toMatchObject({ kind: 'gave-up', reason: 'withheld' });
});

test.each(['usage-limit', 'rate-limit'] as const)(
  'a %s is never tried before its time',
  async (failure) => {
    const night = new Night();
    night.clock.time = new Date(2026, 9, 1, 1).getTime();
    const window = await night.keepAlive();
    const resetAt = night.clock.now() + 2 * HOUR;
    night.fail('birch', failure, resetAt);
    await night.pass(MINUTE);
    expect(labelOf(night, window)).toBe('resumes at 03:00');
    await night.pass(3 * HOUR);
    expect(night.sentTo('birch', resetAt)).toEqual([expect.toSatisfy((at) => at > 0 && at < 10)]);
  },
);

test('a wait goes on through a restart, and through sleep', async () => {
  const { night, window } = await crashLoop();
  await night.pass(2 * MINUTE);
  const decision = window.decision('birch');
  window.kill();
  const next = await night.start();
  await night.pass(10 * SECOND);
  expect([night.messages.length, next.decision('birch')]).toEqual([2, decision]);
  night.clock.jump(14 * HOUR);
  await night.pass(2 * SECOND);
  expect(night.messages).toHaveLength(3);
});

test('setting the clock back neither stretches a wait nor forgets a try', async () => {
  const { night, window } = await crashLoop();
  await night.pass(2 * MINUTE);
  night.clock.jump(-48 * HOUR);
  await night.pass(SECOND);
  await night.pass(4 * MINUTE);
  expect(night.messages).toHaveLength(2);
  await night.pass(4 * MINUTE);
  expect([night.messages.length, labelOf(night, window)]).toEqual([3, 'gave up after 3 tries']);
});

test('a reset is waited for by the time of day, wherever the clock is set', async () => {
  const night = new Night();
  await night.keepAlive();
  night.fail('birch', 'usage-limit', night.clock.now() + HOUR);
  await night.pass(MINUTE);
  night.clock.jump(-HOUR);
  await night.pass(1.9 * HOUR);
  expect(night.messages).toEqual([]);
  await night.pass(0.1 * HOUR);
  expect(night.messages).toHaveLength(1);
});

async function outage(ids: string[], failure: 'outage' | 'rate-limit' = 'outage') {
  const night = new Night();
  const windows = [await night.keepAlive(), await night.start()];
  night.model = (id) => night.fail(id, failure);
  for (const id of ids) night.fail(id, failure);
  return { night, window: windows[0] };
}

test('one agent retries an outage with growing waits, and the others follow its answer', async () => {
  const ids = ['a', 'b', 'c', 'd', 'e'];
  const { night, window } = await outage(ids);
  await night.pass(2 * HOUR);
  const [first, ...others] = new Set([...night.messages.map(({ id }) => id), ...ids]);
  expect(night.messages.every(({ id }) => id === first)).toBe(true);
  const gaps = gapsOf(night, first);
  expect(gaps.length).toBeGreaterThan(7);
  gaps.forEach((gap, index) => expectWait(gap, [30, 300, 600][index] ?? 900));
  expect(labelOf(night, window, others[0])).toBe('waits for the provider');

  night.model = (id) => night.answer(id);
  await night.pass(16 * MINUTE);
  const answeredAt = night.messages.findLast(({ id }) => id === first)!.at;
  for (const id of others)
    expect(night.sentTo(id, answeredAt)).toEqual([expect.toSatisfy((at) => at > 0 && at < 15)]);
});

test('an outage is given up after 12 hours, for those that waited too', async () => {
  const { night, window } = await outage(['a', 'b']);
  const began = night.clock.now();
  await night.pass(11.9 * HOUR);
  expect([...window.mirror.alarming.values()].filter(shouldBeTold)).toEqual([]);
  await night.pass(3 * HOUR);
  expect(night.messages.at(-1)!.at - began).toBeLessThan(12 * HOUR + MINUTE);
  for (const id of ['a', 'b']) expect(window.decision(id)).toMatchObject({ reason: 'long-outage' });
});

test('when the first agent is given up on, the next one goes, and other providers never wait', async () => {
  const { night } = await outage(['a', 'b'], 'rate-limit');
  await night.pass(MINUTE);
  night.put('other', { usage: { model: 'gpt-5', tokens: 1, window: 2, compactAt: null } });
  night.fail('other', 'rate-limit');
  await night.pass(10 * SECOND);
  expect(night.sentTo('other', 0)).toHaveLength(1);
  await night.pass(HOUR);
  const order = night.messages.flatMap(({ id }) => (id === 'other' ? [] : id)).join('');
  expect(order).toMatch(/^(aaabbb|bbbaaa)$/);
});

test('three are revived at a time, over all windows, and a slow model holds its slot for two minutes', async () => {
  const night = new Night();
  await night.keepAlive();
  await night.start();
  night.model = () => undefined;
  for (const id of 'abcdefg') night.kill(id);
  await night.pass(1.9 * MINUTE);
  expect(night.messages).toHaveLength(3);
  night.answer(night.messages[0].id);
  await night.pass(5 * SECOND);
  expect(night.messages).toHaveLength(4);
  await night.pass(30 * SECOND);
  expect(night.messages).toHaveLength(6);
});

test('the daily cap is 100 and can be changed, and an agent past it is told of and revived later', async () => {
  const night = new Night();
  const window = await night.keepAlive();
  expect(window.mirror.keepAlive.dailyCap).toBe(100);
  await expect(window.keeper.setDailyCap(0.5)).rejects.toThrow(/whole number from 1/);
  await window.keeper.setDailyCap(4);
  for (const id of 'abcde') night.kill(id);
  await night.pass(23 * HOUR);
  expect(night.messages).toHaveLength(4);
  const [left] = window.mirror.alarming.values();
  expect([left.decision, shouldBeTold(left)]).toEqual([
    { kind: 'skip', reason: 'daily-cap' },
    true,
  ]);
  await night.pass(2 * HOUR);
  expect(night.messages).toHaveLength(5);
});

test('an outage is not dated from an earlier one that the agent got over without Keep Alive', async () => {
  const night = new Night();
  await night.keepAlive();
  night.model = (id) => night.fail(id, 'outage');
  night.fail('birch', 'outage');
  await night.pass(20 * SECOND);
  night.work('birch');
  night.answer('birch');
  await night.pass(13 * HOUR);
  expect(night.messages).toHaveLength(1);
  night.fail('birch', 'outage');
  await night.pass(20 * SECOND);
  expect(night.messages).toHaveLength(2);
});
