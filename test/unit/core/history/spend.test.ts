import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { familySpend } from '../../../../src/core/history/family-spend';
import { PriceList } from '../../../../src/core/history/price-list';
import { tablesOf } from '../../../../src/ui/inspector/spend';
import { blank, childOf, prompted } from '../../../support/dsh';
import { deployed } from '../../../support/iterate';
import { asked } from '../../../support/litany';
import { kinds, spendIn } from '../../../support/spend';
import { World, byName } from '../../../support/world';

const chunk = (inputTokens: number) => ({ type: 'usage', usage: { inputTokens, outputTokens: 1 } });

test("dsh's failed tries and compactions count, and a message repeats its chunk", async () => {
  const world = new World();
  const log = prompted(world, 'a');
  log.event('assistant/chunk', { chunk: chunk(1) }).event('llm/retry');
  log.event('assistant/chunk', { chunk: chunk(20) }).reply({ text: 'So.', tokens: 20 });
  log.event('assistant/attempt', { stream: [{ type: 'chunk', chunk: chunk(300) }] });
  log.reply({ text: 'Done.', tokens: 4000 });
  log.event('compaction/summary', { model: 'small', usage: { inputTokens: 50_000 } });
  const { total, byModel } = await spendIn(world.fleet());
  expect(kinds(total)).toEqual([50_321, 182, 4000, 0]);
  expect(byModel.small.input).toBe(50_000);
});

test('a dsh fork does not pay for its seed, however the format marks it', async () => {
  const world = new World();
  const counted = blank(world, { header: { seedLength: 1 } }).reply({ text: 'Old.', tokens: 500 });
  const marked = prompted(world, 'a').reply({ text: 'Old.', tokens: 500 });
  counted.event('session/end-seed').reply({ text: 'New.', tokens: 1 });
  marked.event('session/end-seed', { inherited: true }).reply({ text: 'New.', tokens: 20 });
  marked.event('session/end-seed').reply({ text: 'After a crash.', tokens: 300 });
  expect((await spendIn(world.fleet())).total.input).toBe(321);
});

test('a corrupt dsh log is named, and the calls before the damage count', async () => {
  const world = new World();
  const log = prompted(world, 'a').reply({ text: 'So.', tokens: 20 });
  appendFileSync(log.path, 'not a frame at all');
  const { total } = await spendIn(world.fleet());
  expect(total).toMatchObject({ input: 20, problems: [expect.stringContaining(log.path)] });
});

test("litany's attempts all count, with their instalments merged and the cache taken out of a total", async () => {
  const world = new World();
  const agent = asked(world.workspace(), 'a');
  const usage = (fields: object) => ({ type: 'usage', ...fields });
  agent
    .step()
    .events([
      usage({ input_tokens: 500, output_tokens: 1, cache_write_tokens: 7 }),
      { type: 'error' },
      { type: 'end' },
      usage({
        input_tokens: 1000,
        input_total_tokens: 1000,
        cache_read_tokens: 800,
        output_tokens: 1,
      }),
      usage({ input_tokens: null, output_tokens: 20 }),
    ])
    .finish();
  agent.step().events([usage({ input_tokens: 30 })]);
  const broken = join(world.roots[0], 'steps', agent.id, '900');
  mkdirSync(join(broken, 'response.json'), { recursive: true });
  const { total } = await spendIn(world.fleet());
  expect(kinds(total)).toEqual([730, 21, 800, 7]);
  expect(total.problems).toEqual([expect.stringContaining(broken)]);
});

test("iterate's reports and compactions count, less what was cached", async () => {
  const { server, fleet } = await deployed('B');
  for (const name of ['a', 'b']) {
    const agent = server.spawn('shop', name);
    agent.message('Hello.');
    agent.request();
    agent.answer('Hi.', 4000);
    const usage = { inputTokens: 500, cachedInputTokens: 300, outputTokens: 10 };
    const compaction = { replacesHistoryThrough: 1, usage };
    agent.append('agents/context-added', { role: 'developer', content: 'So far.', compaction });
  }
  const { byModel } = await spendIn(fleet);
  expect(kinds(byModel['demo/chat'])).toEqual([8400, 2020, 600, 0]);
});

test('the inspector sets an agent beside its family, and lists the models dearest first', async () => {
  const world = new World();
  const root = prompted(world, 'root').header('change', { model: 'dear' }).reply({ tokens: 2500 });
  prompted(world, 'child', childOf(root)).header('change', { model: 'new' }).reply({ tokens: 40 });
  prompted(world, 'stranger').reply({ tokens: 999 });
  const fleet = world.fleet();
  await fleet.settle();
  const prices = new PriceList({ dear: { input: 1000, output: 0 } });
  expect(tablesOf(await familySpend(fleet, byName(fleet).root, prices))).toEqual({
    tables: [
      [
        ['', 'This agent', 'With 1 descendant'],
        ['Input', '500', '540'],
        ['Output', '90', '180'],
        ['Cache read', '2,000', '2,000'],
        ['Cache write', '0', '0'],
        ['Cost', '~$2.50', '~$2.50+'],
      ],
      [
        ['By model, with descendants', 'Tokens', 'Cost'],
        ['dear', '2.5k', '~$2.50'],
        ['new', '130', 'no price'],
      ],
    ],
    notes: [expect.stringContaining('estimate'), expect.stringContaining('No price for new:')],
  });
});
