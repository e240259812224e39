import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answered, asked, inToolCall } from '../../../support/litany';
import { HOUR, World, byName, holdLock } from '../../../support/world';

const MINUTE = 60_000;

function minutesAgo(time: number | undefined) {
  return Math.round((Date.now() - time!) / MINUTE);
}

test('a stop has the time of its mark, and is kept after the agent has moved on', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'stopped')
    .backdate(50 * MINUTE)
    .mark('abandoned');
  asked(ws, 'revived')
    .backdate(40 * MINUTE)
    .mark('abandoned')
    .backdate(MINUTE)
    .reply();
  await holdLock(
    asked(ws, 'driven')
      .backdate(30 * MINUTE)
      .mark('abandoned').inbox,
  );
  asked(ws, 'never');
  const { stopped, revived, driven, never } = await world.verdicts();
  expect(
    [stopped, revived, driven].map(({ stop }) => ({ ...stop, at: minutesAgo(stop?.at) })),
  ).toEqual([
    { at: 50, by: 'signal', current: true },
    { at: 40, by: 'signal', current: false },
    { at: 30, by: 'signal', current: false },
  ]);
  expect(never.stop).toBeNull();
});

test.each(['packed', 'copied'])(
  'stops that were %s together keep times of their own',
  async (how) => {
    const world = new World();
    const ws = world.workspace({ ageMs: 9 * HOUR });
    for (const hours of [3, 5])
      inToolCall(ws, `h${hours}`, { ageMs: hours * HOUR }).mark('abandoned');
    if (how === 'packed') ws.repository.git(['pack-refs', '--all']);
    else execFileSync('cp', ['-r', ws.path, (world.roots[0] = join(world.home, 'copy'))]);
    const { h3, h5 } = await world.verdicts({ graceSeconds: 0 });
    expect([h3, h5].map(({ stop, cause }) => [minutesAgo(stop?.at), cause])).toEqual([
      [180, 'stopped'],
      [300, 'stopped'],
    ]);
  },
);

test("mail under its parent's name recalls a stopped child, and a result does not", async () => {
  const world = new World();
  const ws = world.workspace();
  const parent = answered(ws, 'boss');
  asked(ws, 'recalled', { parent })
    .mark('abandoned')
    .backdate(HOUR / 2)
    .deposit('Go on.', { from: parent.id });
  const left = asked(ws, 'left', { ageMs: 2 * HOUR }).mark('abandoned');
  left
    .backdate(HOUR / 2)
    .deposit('', { from: answered(ws, 'aide', { parent: left }).id, epitaph: 'stopped' });
  expect(await world.verdicts()).toMatchObject({
    recalled: { cause: 'died', stop: { current: false } },
    left: { cause: 'stopped', stop: { current: true } },
  });
});

test('a driver that is stopped before it takes its mail is stopped, however long it had rested', async () => {
  const world = new World();
  const ws = world.workspace({ ageMs: 9 * HOUR });
  const messaged = (name: string) => {
    const agent = answered(ws, name).backdate(10 * MINUTE);
    agent.deposit('Go on.');
    return agent.backdate(9 * MINUTE).mark('abandoned');
  };
  messaged('stopped');
  messaged('recalled').backdate(MINUTE).deposit('Now go on.');
  const { stopped, recalled } = await world.verdicts();
  expect(stopped).toMatchObject({ cause: 'stopped', attention: false });
  expect(minutesAgo(stopped.stop?.at)).toBe(9);
  expect(recalled).toMatchObject({ stop: { current: false }, attention: true });
});

test('a driver killed after a stop is a death, and a second stop is not', async () => {
  const world = new World();
  for (const [name, age] of [
    ['killed', HOUR],
    ['stopped twice', 2 * HOUR],
  ] as const) {
    const agent = asked(world.workspace({ ageMs: age }, name), name).mark('abandoned');
    agent
      .backdate(HOUR / 2)
      .step()
      .stream();
    if (name !== 'killed')
      agent.workspace.repository.git(['update-ref', agent.markRef('abandoned'), agent.tip()]);
  }
  expect(await world.verdicts()).toMatchObject({
    killed: { cause: 'died' },
    'stopped twice': { cause: 'stopped' },
  });
});

test("a driven agent's old stop costs no git process when it is read again", async () => {
  const world = new World();
  const agent = asked(world.workspace(), 'birch').mark('abandoned');
  await holdLock(agent.inbox);
  world.program('git', `echo "$@" >> "$HOME/calls"; exec /usr/bin/git "$@"`);
  const fleet = world.fleet();
  await fleet.settle();
  rmSync(join(world.home, 'calls'));
  agent.reply({ calls: [{}] });
  await fleet.poll();
  expect(byName(fleet).birch).toMatchObject({
    debt: { shape: 'tool-window' },
    stop: { current: false },
  });
  expect(readFileSync(join(world.home, 'calls'), 'utf8')).not.toContain('cat-file');
});

test('the newest reply is the newest model entry, if that says or calls something', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'none');
  inToolCall(ws, 'followed').toolResult('t1', 'ok').mail('And then?');
  answered(ws, 'empty').mail('More.').reply({ text: ' ', thinking: 'Hm.' });
  expect(await world.verdicts()).toMatchObject({
    none: { newestReply: null },
    followed: { newestReply: '002-demo-large-2.json' },
    empty: { newestReply: null },
  });
});
