import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseThreshold } from '../../../../src/harnesses/litany/workflows';
import { answered, asked, inToolCall } from '../../../support/litany';
import {
  compactingAt,
  usageOf,
  type Usage,
  type Workspace,
} from '../../../support/stand-ins/litany/workspace';
import { World, byName } from '../../../support/world';

function using(ws: Workspace, name: string, usage: Usage | undefined) {
  const agent = asked(ws, name);
  agent.reply({ text: 'Done.', model: 'big-4.5', usage });
  return agent;
}

async function thresholds(world: World) {
  return Object.fromEntries(
    Object.entries(await world.verdicts()).map(([name, { context }]) => [name, context.compactAt]),
  );
}

test('context comes from the newest model entry alone', async () => {
  const world = new World();
  const ws = world.workspace({ workflow: compactingAt(75) });
  using(ws, 'below', usageOf(149_999));
  using(ws, 'exactly', usageOf(150_000));
  using(ws, 'over', usageOf(250_000));
  using(ws, 'summed', {
    input_tokens: 10,
    cache_read_tokens: 80,
    cache_write_tokens: null,
    context_window: 1000,
  });
  using(ws, 'blind', { input_total_tokens: 500, context_window: 0 });
  using(ws, 'silent', usageOf(150_000)).reply({ text: 'No usage.' });
  const agents = await world.verdicts();
  expect(agents).toMatchObject({
    below: {
      context: { tokens: 149_999, window: 200_000, percent: 74, compactAt: 75, due: false },
    },
    exactly: { context: { percent: 75, due: true } },
    over: { context: { percent: 125, due: true } },
    summed: { context: { tokens: 90, percent: 9, note: expect.stringContaining('overstated') } },
    blind: {
      context: {
        window: null,
        percent: null,
        due: null,
        warning: expect.stringContaining('big-4.5'),
      },
    },
    silent: { context: { tokens: null, percent: null, due: false } },
  });
  expect(agents.below.context.note).toBeUndefined();
});

test('a declared window gives a percent, and never decides due or outranks the record', async () => {
  const world = new World();
  const ws = world.workspace({ workflow: compactingAt(50) });
  using(ws, 'blind', usageOf(900, null));
  using(ws, 'sighted', usageOf(900, 9000));
  expect(await world.verdicts({ contextWindows: { 'big-4.5': 1000 } })).toMatchObject({
    blind: { context: { percent: 90, declared: true, due: null } },
    sighted: { context: { percent: 10, declared: false, due: false } },
  });
});

test.each([
  ['compaction: {intermediate: {trigger: "window_percent", n: 60}} # flow style', 60],
  [compactingAt(70).replaceAll('\n', '\r\n'), 70],
  ['base: &b {trigger: window_percent, n: 40}\ncompaction:\n  intermediate: *b', 40],
  [compactingAt(0), null],
  ['compaction:\n  intermediate:\n    trigger: window_percent', null],
  ['compaction:\n  intermediate:\n    trigger: every_n_commits\n    n: 60', null],
  ['', null],
])('the threshold of %j is %s', (yaml, compactAt) => {
  expect(parseThreshold(yaml)).toEqual({ compactAt, problem: null });
});

test.each(['compaction: [', compactingAt(75).replace('75', '"75"')])(
  'the workflow %j is a warning with a row, not a failure',
  async (workflow) => {
    const world = new World();
    using(world.workspace({ workflow }), 'a', usageOf(1000));
    const fleet = world.fleet();
    await fleet.settle();
    const warning = expect.stringContaining('workflow.yaml cannot be read');
    expect(byName(fleet).a).toMatchObject({
      attention: false,
      context: { compactAt: null, warning },
    });
    expect(fleet.sources()[0].note).toEqual(warning);
  },
);

test('an agent follows the tip of its lineage, stays put at a fork, and obeys the nearest mark', async () => {
  const world = new World();
  const ws = world.workspace({ workflow: compactingAt(10) });
  answered(ws, 'beforeFork');
  ws.config('side', compactingAt(20));
  ws.config('default', compactingAt(30));
  answered(ws, 'onSide', { config: 'side' });
  answered(ws, 'onDefault');
  const pinned = answered(ws, 'pinned').pinWorkflow('side');
  answered(ws, 'child', { parent: pinned });
  ws.config('side', compactingAt(40));
  expect(await thresholds(world)).toEqual({
    beforeFork: 10,
    onSide: 40,
    onDefault: 30,
    pinned: 20,
    child: 20,
  });
});

test('an edit to the workflow reaches agents that are already shown', async () => {
  const world = new World();
  const ws = world.workspace({ workflow: compactingAt(10) });
  answered(ws, 'a');
  const fleet = world.fleet();
  await fleet.settle();
  ws.config('default', compactingAt(20));
  await fleet.poll();
  expect(byName(fleet).a.context.compactAt).toBe(20);
});

test('the number of git processes does not grow with the agents', async () => {
  const callsFor = async (count: number) => {
    const world = new World();
    const ws = world.workspace({ workflow: compactingAt(10) });
    ws.config('side', compactingAt(20));
    for (let index = 0; index < count; index++) {
      const agent = inToolCall(ws, `a${index}`)
        .hold({ tool_use_id: 't1', tool: 'bash', reason: 'x' })
        .mark('abandoned');
      rmSync(agent.worktree, { recursive: true });
    }
    world.program('git', `echo call >> "$HOME/calls"; exec /usr/bin/git "$@"`);
    const fleet = world.fleet();
    fleet.discover();
    await fleet.poll();
    expect(fleet.agents().filter(({ state }) => state === 'waiting')).toHaveLength(count);
    return readFileSync(join(world.home, 'calls'), 'utf8');
  };
  expect(await callsFor(8)).toBe(await callsFor(1));
});
