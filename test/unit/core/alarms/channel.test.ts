import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { BLIP_MS } from '../../../../src/core/alarms/blindness';
import { tellChannel } from '../../../../src/core/alarms/channel';
import { MOST_MESSAGES, Outbox, Rejection } from '../../../../src/core/alarms/outbox';
import { NOW, agent } from '../../../support/agents';
import { GAVE_UP, Scene, dead, deed, driven, pass } from '../../../support/scene';
import { HOUR, World, scratch } from '../../../support/world';

beforeEach(() => void vi.useFakeTimers({ now: NOW }));
afterEach(() => void vi.useRealTimers());

/** A channel that keeps what it takes. It fails with whatever `refuse` returns. */
function recorder(identity = 'hook') {
  const channel = {
    label: 'The webhook',
    identity,
    messages: [] as any[],
    triedAt: [] as number[],
    refuse: (() => null) as (message: any) => Error | null,
    deliver: async (json: string) => {
      channel.triedAt.push(Date.now() - NOW);
      const error = channel.refuse(JSON.parse(json));
      await new Promise((resolve) => setTimeout(resolve, 10));
      if (error) throw error;
      channel.messages.push(JSON.parse(json));
    },
    /** Each message's events, as "alarm a, alarm b". */
    told: () =>
      channel.messages.map(({ events }) =>
        events.map((e: any) => `${e.event} ${e.agent?.name ?? e.reason}`).join(', '),
      ),
  };
  return channel;
}

/** One window or watcher. */
function teller(world: World, channel: ReturnType<typeof recorder>, withQuotes = false) {
  const problems: string[] = [];
  const scene = new Scene();
  const { dispose } = tellChannel(scene.mirror, channel, {
    env: world.env,
    log: world.machine.log,
    reportProblem: (problem) => problems.push(problem),
    quietMinutes: () => 30,
    withQuotes,
  });
  onTestFinished(dispose);
  return Object.assign(scene, { problems, dispose });
}

test('processes that tell one destination act as one, and another destination hears all too', async () => {
  const [world, shared, other] = [new World(), recorder(), recorder('other')];
  const [agents, deeds] = [[dead('a'), dead('b'), driven('c')], [deed('c', 'answered')]];
  for (const channel of [shared, shared, other])
    teller(world, channel)
      .keep({ deeds })
      .see(...agents);
  await pass(HOUR);
  teller(world, shared)
    .keep({ deeds })
    .see(...agents);
  await pass(HOUR);
  for (const channel of [shared, other])
    expect(channel.told().sort()).toEqual(['alarm a, alarm b', 'quiet c', 'revived c']);
});

test('of agents that Keep Alive handles, it tells only one summary and the give-ups', async () => {
  const channel = recorder();
  const scene = teller(new World(), channel);
  scene.decide('a', { kind: 'send' }).decide('b', { kind: 'wait', reason: 'slot', until: null });
  scene.decide('c', { kind: 'wait', reason: 'retry', until: NOW + HOUR });
  const deeds = [deed('a', 'answered'), deed('c', 'driver-ended')];
  scene.see(dead('a'), dead('b'), dead('c')).see(driven('a')).decide('a', null).keep({ deeds });
  await pass(20_000);
  expect(channel.told()).toEqual([]);
  scene.see(driven('b')).decide('b', null);
  scene.keep({ deeds: [...deeds, deed('b', 'answered')] });
  await pass(20_000);
  scene.decide('c', GAVE_UP);
  await pass(20_000);
  expect(channel.told()).toEqual(['revived a, revived b', 'gave-up c']);
});

test('blindness is told unless it is a blip, and its end is told even by a later process', async () => {
  const [world, channel] = [new World(), recorder()];
  const first = teller(world, channel).see();
  first.mirror.markStopped('it exited');
  await pass(BLIP_MS / 2);
  first.see();
  await pass(HOUR);
  first.source.problem = 'permission denied';
  first.see();
  await pass(HOUR);
  first.dispose();
  expect(channel.told()).toEqual(['blind unreadable']);
  teller(world, channel).see();
  await pass(HOUR);
  expect(channel.told()).toEqual(['blind unreadable', 'ready sees-again']);
});

test('a monitor that keeps dying is told of once, though no gap lasts a minute', async () => {
  const channel = recorder();
  const scene = teller(new World(), channel);
  for (let round = 0; round < 10; round++) {
    scene.see();
    await pass(5000);
    scene.mirror.markStopped('out of memory');
    await pass(30_000);
  }
  expect(channel.told()).toEqual(['blind monitor']);
});

test('the past of a home is one summary, and the demo is never told', async () => {
  const [home, demo] = [recorder(), recorder()];
  teller(new World(), home).see(dead('a', { lapses: true }), dead('b', { lapses: true }));
  const scene = teller(new World(), demo);
  scene.source.demo = true;
  scene.see(dead('a'), driven('b')).keep({ deeds: [deed('b', 'answered')] });
  await pass(HOUR);
  expect(home.messages.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^.*now watches orchard, with 2 sessions\. 2 need you\.$/),
  ]);
  expect(demo.messages).toEqual([]);
});

test.each([false, true])(
  'what was written leaves the machine only if asked (%s)',
  async (asked) => {
    const channel = recorder();
    const call = { id: '1', tool: 'bash', input: 'PRIVATE input' };
    const words = { text: 'PRIVATE words', gist: 'PRIVATE gist', file: '/log' };
    const lastWords = { text: 'PRIVATE ending', question: 'PRIVATE question?' };
    const named = {
      id: 'session-0199-0a1b2c3d',
      project: '/home/shop',
      namedFromPrompt: true,
    } as const;
    teller(new World(), channel, asked)
      .see(
        {
          ...dead('PRIVATE name', { ...named, goal: 'PRIVATE goal', notes: ['PRIVATE note'] }),
          words,
          lastWords,
        },
        agent('unreported', { fault: { cause: 'unreported' }, lastWords }),
        agent('asks', {
          wait: { kind: 'approval', call, reason: 'PRIVATE reason', remedy: 'Answer.' },
        }),
        dead('mail', { debt: { shape: 'inbox', senders: ['PRIVATE sender'], fromStopped: false } }),
        driven('slow', { debt: { shape: 'tool-window', calls: [call], since: 0 } }),
      )
      .keep({ deeds: [deed('slow', 'answered')] });
    await pass(HOUR);
    const sent = JSON.stringify(channel.messages);
    const quoted = new Set([...sent.matchAll(/PRIVATE (\w+)/g)].map((match) => match[1]));
    expect(channel.messages).toHaveLength(3);
    expect([...quoted].sort().join()).toBe(
      asked ? 'detail,gist,input,name,note,reason,sender,words' : '',
    );
    expect(sent).toContain(asked ? '• PRIVATE name (shop 0a1b2c3d): ' : '• shop 0a1b2c3d: ');
  },
);

test('where nothing can be stored, an alarm is still told, and the trouble is reported', async () => {
  const [world, channel] = [new World(), recorder()];
  writeFileSync((world.env.XDG_STATE_HOME = join(world.home, 'file')), '');
  const { problems } = teller(world, channel).see(dead('a'));
  await pass(HOUR);
  expect(channel.told()).toEqual(['alarm a']);
  expect(problems.join()).toContain('cannot be saved');
});

function outboxOf(channel: ReturnType<typeof recorder>, folder = scratch()) {
  const problems: string[] = [];
  const outbox = new Outbox(folder, channel, (problem) => problems.push(problem));
  onTestFinished(() => outbox.dispose());
  return { outbox, problems, add: (text: string) => outbox.add({ text, events: [] }) };
}

test('a failing destination is reported once, retried ever more slowly, and then told in order', async () => {
  const channel = recorder();
  const { add, problems } = outboxOf(channel);
  channel.refuse = () => new Error('it is down');
  ['one', 'two'].forEach(add);
  await pass(20 * 60_000);
  const waits = channel.triedAt
    .slice(1)
    .map((at, i) => Math.round((at - channel.triedAt[i]) / 1000));
  expect(waits).toEqual([2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  expect(problems).toEqual(['The webhook was not told: it is down. Foundling will keep trying.']);
  channel.refuse = () => null;
  await pass(HOUR);
  expect(channel.messages.map(({ text }) => text.split(' It was')[0])).toEqual([
    'one\nThis message is late.',
    'two\nThis message is late.',
  ]);
});

test('a message that is rejected holds up no other, and is dropped after three days', async () => {
  const channel = recorder();
  const { add, problems } = outboxOf(channel);
  channel.refuse = ({ text }) => (text.startsWith('bad') ? new Rejection('too large') : null);
  ['bad', 'good'].forEach(add);
  await pass(1000);
  expect(channel.messages).toMatchObject([{ text: 'good' }]);
  vi.setSystemTime(NOW + 73 * HOUR);
  await pass(10_000);
  expect(problems.at(-1)).toContain('will never get 1 old message');
});

test('the outbox keeps only the newest messages, and a running process delivers what another left', async () => {
  const [channel, folder] = [recorder(), scratch()];
  const { problems } = outboxOf(channel, folder);
  await pass(1000);
  const { add, outbox } = outboxOf(channel, folder);
  for (let number = 0; number <= MOST_MESSAGES; number++) add(`${number}`);
  outbox.dispose();
  await pass(HOUR);
  expect(channel.messages).toHaveLength(MOST_MESSAGES);
  expect(parseInt(channel.messages[0].text)).toBe(1);
  expect(problems).toEqual([expect.stringContaining('1 old message')]);
});
