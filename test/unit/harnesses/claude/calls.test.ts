import {
  appendFileSync,
  cpSync,
  readFileSync,
  rmSync,
  mkdirSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { familySpend } from '../../../../src/core/history/family-spend';
import { PriceList } from '../../../../src/core/history/price-list';
import type { ClaudeWriter } from '../../../../src/demo/claude-writer';
import { BASH, ClaudeWorld } from '../../../support/claude';
import { kinds, spendIn } from '../../../support/spend';
import { HOUR } from '../../../support/world';

/** Starts a session as `--fork-session` does, with the rows of another from `first` on. */
function fork(world: ClaudeWorld, origin: ClaudeWriter, first = 0) {
  const copy = world.blank({ ageMs: HOUR / 2 }).event('queue-operation', { operation: 'dequeue' });
  const rows = readFileSync(origin.path, 'utf8').split('\n').slice(first);
  appendFileSync(copy.path, rows.join('\n').replaceAll(origin.id, copy.id));
  return copy.prompt('Another way.');
}

/** The running total of a process that has had so many replies of 1,000 tokens. */
function bill(log: ClaudeWriter, replies: number, costUSD: number, more = {}) {
  const usage = { cacheReadInputTokens: 1000 * replies, outputTokens: 120 * replies, costUSD };
  return log.note('cost-state', { modelUsage: { 'demo-sonnet-5': usage }, ...more });
}

test('the rows of one reply count once, with the fullest usage, and failures count nothing', async () => {
  const world = new ClaudeWorld();
  const log = world
    .session('a')
    .reply({ thinking: 'Hmm.', text: 'So.', calls: [BASH], tokens: 1234 });
  for (const output_tokens of [1, 70]) {
    const usage = { input_tokens: 5, cache_creation_input_tokens: 900, output_tokens };
    log.row('assistant', { message: { id: 'msg_2', model: 'm', content: [], usage } });
  }
  log.result('c1', 'Done.', { usage: { input_tokens: 1e6 } }).failure('rate_limit', 'Slow down.');
  const { total, byModel } = await spendIn(world.fleet());
  expect(kinds(total)).toEqual([39, 190, 1200, 900]);
  expect(Object.keys(byModel)).toEqual(['demo-sonnet-5', 'm']);
});

test.each([0, 2])(
  'a fork from row %i pays only for its own calls, even when asked about alone',
  async (first) => {
    const world = new ClaudeWorld();
    const origin = world.session('a').reply({ text: 'One.', tokens: 1000 }).compact('So far.');
    origin.reply({ text: 'Two.', tokens: 2000 });
    const copy = fork(world, origin, first).reply({ text: 'Three.', tokens: 4000 });
    origin.prompt('More.').reply({ text: 'Four.', tokens: 8000 });
    const { byId, total } = await spendIn(world.fleet());
    expect([origin, copy].map(({ id }) => byId[id].total.cacheRead)).toEqual([11_000, 4000]);
    expect(total.cacheRead).toBe(15_000);
    expect((await spendIn(world.fleet(), { only: [copy.id] })).total.cacheRead).toBe(4000);
  },
);

test('a copy of a whole home adds nothing', async () => {
  const world = new ClaudeWorld();
  world.session('a').reply({ text: 'One.', tokens: 1000 });
  cpSync(world.claude, join(world.home, 'backup'), { recursive: true });
  const fleet = world.fleet({ roots: [join(world.home, 'backup')] });
  expect((await spendIn(fleet)).total.cacheRead).toBe(1000);
  expect(fleet.agents()).toHaveLength(2);
});

test("a recorded cost is shared with the subagents, and leaves out a killed process's calls", async () => {
  const world = new ClaudeWorld();
  const root = world
    .session('a')
    .reply({ text: 'Before the kill.', tokens: 1000 })
    .prompt('Go on.');
  const child = root
    .subagent('audit', 'c1')
    .prompt('Audit.')
    .reply({ text: 'Fine.', tokens: 1000 });
  bill(root.pause(60_000).reply({ text: 'Done.', tokens: 1000 }), 2, 3);
  bill(root.prompt('Again.').reply({ text: 'Done.', tokens: 1000 }), 3, 7);
  const { byId } = await spendIn(world.fleet());
  expect(byId[child.id].total).toMatchObject({ cost: 1.5, estimated: false, unpriced: [] });
  expect(byId[root.id].total).toMatchObject({ cost: 5.5, unpriced: ['demo-sonnet-5'] });
});

test('what a bill has beyond the transcript is kept, and a cost that Claude Code guessed is not', async () => {
  const world = new ClaudeWorld();
  const titled = bill(world.session('a').reply({ text: 'Done.', tokens: 1000 }), 2, 3);
  const guessed = world.session('b').reply({ text: 'Done.', tokens: 1000 });
  bill(guessed, 1, 9, { hasUnknownModelCost: true });
  const copy = fork(world, titled);
  const { byId } = await spendIn(world.fleet());
  expect([titled, guessed, copy].map(({ id }) => byId[id].total.cost)).toEqual([3, null, 0]);
  expect(byId[titled.id].total.cacheRead).toBe(1000);
});

test('a session that goes on in the background is not billed again for what it takes over', async () => {
  const world = new ClaudeWorld();
  const began = { startTime: Date.now() - HOUR };
  const origin = world.session('a');
  origin.subagent('audit', 'c1').prompt('Audit.').reply({ text: 'Fine.', tokens: 1000 });
  bill(origin.pause(60_000).reply({ text: 'Done.', tokens: 1000 }), 2, 3, began);
  const heir = world.blank({ ageMs: HOUR / 2 }).prompt('Go on.');
  bill(heir.reply({ text: 'Done.', tokens: 1000 }), 3, 7, began);
  const { byId, total } = await spendIn(world.fleet());
  expect([byId[heir.id].total.cost, total.cost]).toEqual([4, 7]);
});

test('a period has only its own calls, and their share of a bill', async () => {
  const world = new ClaudeWorld();
  const log = world.session('a', { ageMs: 3 * HOUR }).reply({ text: 'Old.', tokens: 1000 });
  bill(log.pause(2.5 * HOUR).reply({ text: 'New.', tokens: 1000 }), 2, 3);
  const stale = world.session('b').reply({ text: 'Not read.', tokens: 5000 });
  utimesSync(stale.path, 1, 1);
  const { total } = await spendIn(world.fleet(), { since: Date.now() - 2 * HOUR });
  expect(total).toMatchObject({ cacheRead: 1000, cost: 1.5 });
});

test("an old release's warm-up counts for its session, or else for the fleet alone", async () => {
  const world = new ClaudeWorld();
  const log = world.session('a').reply({ text: 'Done.', tokens: 1000 });
  for (const [index, sessionId] of [log.id, 'never-prompted'].entries()) {
    const message = { id: `msg_${index}`, model: 'm', usage: { input_tokens: 10 ** index } };
    const row = { type: 'assistant', uuid: 'u', sessionId, timestamp: new Date(), message };
    writeFileSync(join(dirname(log.path), `agent-a${index}.jsonl`), `${JSON.stringify(row)}\n`);
  }
  const { byId, total } = await spendIn(world.fleet());
  expect([byId[log.id].total.input, total.input]).toEqual([1, 11]);
});

test('a log that cannot be read is named, and its cost is unknown', async () => {
  const world = new ClaudeWorld();
  const log = world.session('a').reply({ text: 'Done.', tokens: 1000 });
  const fleet = world.fleet();
  await fleet.settle();
  rmSync(log.path);
  mkdirSync(log.path);
  const { own } = await familySpend(fleet, fleet.agents()[0], new PriceList({}));
  expect(own.total).toMatchObject({
    cost: null,
    problems: [`Calls in ${log.path} may be missing: it is not a regular file.`],
  });
});

test('following a session reads only what it gains, a torn row included, until it is cut short', async () => {
  const world = new ClaudeWorld();
  const log = world.session('a').reply({ text: 'One.', tokens: 1000 });
  const fleet = world.fleet({}, { update() {}, wake() {} });
  const cacheRead = async () => (await spendIn(fleet)).total.cacheRead;
  expect(await cacheRead()).toBe(1000);
  const first = readFileSync(log.path, 'utf8').replace(':1000,', ':7000,');
  writeFileSync(log.path, first);
  const whole = readFileSync(log.reply({ text: 'Two.', tokens: 2000 }).path, 'utf8');
  writeFileSync(log.path, whole.slice(0, -50));
  expect(await cacheRead()).toBe(1000);
  appendFileSync(log.path, whole.slice(-50));
  expect(await cacheRead()).toBe(3000);
  writeFileSync(log.path, first);
  expect(await cacheRead()).toBe(7000);
});
