import { expect, test } from 'vitest';
import { isDismissed as isAmong } from '../../../../src/core/alarms/dismissals';
import {
  fingerprintOf,
  hasRecovered,
  incidentOf,
  isSameAlarm,
} from '../../../../src/core/alarms/incidents';
import type { Agent } from '../../../../src/core/model/vocabulary';
import { summaryOf } from '../../../../src/core/wording/sentences';
import { agent } from '../../../support/agents';
import { calling, prompted } from '../../../support/dsh';
import { DRIVER_START, asked, inToolCall } from '../../../support/litany';
import { HOUR, World } from '../../../support/world';

const isDismissed = (one: Agent, stored: string) => isAmong(one, new Map([[one.key, stored]]));
const isUntold = (one: Agent, stored: string) => !isSameAlarm(stored, incidentOf(one));

test('what release 0.1.0 stored as dismissed and told still holds', async () => {
  const world = new World();
  const ws = world.workspace();
  inToolCall(ws, 'killed');
  inToolCall(ws, 'held').hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' });
  asked(ws, 'spent').fail({ kind: 'auth', message: '403: Your credit balance is too low.' });
  asked(ws, 'bad-key').fail({ kind: 'provider', status: 400, message: 'API key not valid.' });
  calling(world, 'session');
  prompted(world, 'failed').end('error', { error: { code: 'RATE_LIMIT', message: 'Slow down.' } });
  // Each pair is what that release computed for these same files.
  const stored = {
    killed: [
      'died,,,002-demo-large-2.json',
      'died,,,002-demo-large-2.json,002-demo-large-2.json,001,complete,0,,,',
    ],
    'bad-key': [
      'provider-error,,,001-user.md',
      'provider-error,,,001-user.md,001-user.md,001,failed,0,,provider-error,',
    ],
    spent: ['refused,,,001-user.md', 'refused,,,001-user.md,001-user.md,001,failed,0,,refused,'],
    held: [
      ',hold,t1,002-demo-large-2.json',
      ',hold,t1,002-demo-large-2.json,002-demo-large-2.json,001,complete,0,,,t1',
    ],
    session: ['died,,,8', 'died,,,8,8,true,,'],
    failed: ['provider-error,,,4', 'provider-error,,,4,4,false,9,'],
  };
  const agents = await world.verdicts();
  expect([agents.spent.cause, agents['bad-key'].cause]).toEqual(['provider-error', 'refused']);
  for (const [name, [told, dismissed]] of Object.entries(stored)) {
    expect(isUntold(agents[name], told), name).toBe(false);
    expect(isDismissed(agents[name], dismissed), name).toBe(true);
  }
  expect(isDismissed(agents.killed, stored.spent[1])).toBe(false);
});

test('a second death at the same entry is a new alarm, though no driver was seen', async () => {
  const world = new World();
  const birch = asked(world.workspace(), 'birch');
  const first = (await world.verdicts()).birch;
  const again = (await world.verdicts()).birch;
  birch.log(DRIVER_START);
  const second = (await world.verdicts()).birch;
  expect([again, second].map((one) => isUntold(one, incidentOf(first)))).toEqual([false, true]);
  expect([again, second].map((one) => isDismissed(one, fingerprintOf(first)))).toEqual([
    true,
    false,
  ]);
});

test('a driver ends an alarm, unless the alarm is about a driven agent', () => {
  const driver = { kind: 'alive', streaming: false, pid: 1 } as const;
  const wait = { kind: 'approval', call: null, reason: null, remedy: '' } as const;
  const agents = [
    agent('a', { driver }),
    agent('b'),
    agent('c', { driver, wait }),
    agent('d', { driver, fault: { cause: 'unreadable', evenIfDriven: true } }),
  ];
  expect(agents.map(hasRecovered)).toEqual([true, false, false, false]);
});

test('a usage limit counts down, and the agent turns revivable when it lifts', async () => {
  const world = new World();
  const ws = world.workspace();
  const limit = (message: string) => ({ kind: 'provider', status: 429, message });
  asked(ws, 'dated').fail(limit('You have hit your usage limit. Try again in 3 hours.'));
  asked(ws, 'undated').fail(limit('You have hit your usage limit.'));
  const poll = await world.watch();
  const { dated } = await poll(200);
  expect(dated).toMatchObject({ failure: 'usage-limit', revivable: false });
  const rowAt = (left: number) =>
    summaryOf(dated, { now: dated.retryAt! - left, quietMinutes: 30 });
  expect([90_000, 2.5 * HOUR].map(rowAt)).toEqual([
    'usage limit · lifts in 90 s',
    'usage limit · lifts in 2 h 30 min',
  ]);
  const { out } = await world.cli('status', '--json', '--root', ws.path);
  expect(
    JSON.parse(out)
      .agents.map(({ retryAt }: any) => retryAt)
      .sort(),
  ).toEqual([new Date(dated.retryAt!).toISOString(), null]);
  expect((await world.cli('revive', 'dated', '--root', ws.path)).err).toContain('--force');
  expect(await poll(2 * HOUR)).toMatchObject({
    dated: { revivable: true },
    undated: { revivable: false },
  });
});
