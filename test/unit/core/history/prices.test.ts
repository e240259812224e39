import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { pricesOf } from '../../../../src/cli/prices';
import { listPrices } from '../../../../src/core/history/list-prices';
import { PriceList } from '../../../../src/core/history/price-list';
import { parsePrices } from '../../../../src/core/model/prices';
import { addTallies, emptyTally, type ModelCall } from '../../../../src/core/model/spend';
import { costLabel, formatDollars } from '../../../../src/core/wording/spend';
import { scratch } from '../../../support/world';

const NOON = Date.parse('2026-12-01T12:00:00Z');

function call(model: string, fields: Partial<ModelCall> = {}): ModelCall {
  const tokens = { input: 1000, output: 1000, cacheRead: 0, cacheWrite: 0 };
  return { id: 'c', time: NOON, model, cost: null, ...tokens, ...fields };
}

async function priced(one: ModelCall, declared: unknown = {}) {
  const prices = new PriceList(parsePrices(declared, 'foundling.prices'));
  await prices.prepare([one]);
  return prices.costOf(one);
}

test.each([
  'claude-sonnet-4-5',
  'claude-sonnet-4-5-20250929',
  'claude-sonnet-4-5@20250929',
  'Claude-Sonnet-4-5[1m]',
  'anthropic/claude-sonnet-4.5',
  'us.anthropic.claude-sonnet-4-5-20250929-v1:0',
])('%s has the list price of its model', async (model) => {
  expect(await priced(call(model))).toEqual({ cost: 0.018, estimated: true });
});

test.each([
  'claude-sonnet-4-50',
  'claude-opus-4-10',
  'claude-2027',
  'claude-haiku-4-5-turbo',
  'deepseek-v4-pro-max',
  'deepseek-r1-distill-qwen-7b',
  'gpt-5.55',
  'my-model',
  '__proto__',
  '',
])('"%s" has no price, whatever it begins like', async (model) => {
  expect(await priced(call(model))).toEqual({ cost: null, estimated: false });
});

test("an estimate follows the prompt's length, the cache's life and the hour", async () => {
  const cached = { cacheRead: 100_000, cacheWrite: 3000, cachedForHour: 1000 };
  const long = { ...cached, cacheRead: 200_000 };
  const cost = async (one: ModelCall) => (await priced(one)).cost;
  expect(await cost(call('claude-sonnet-4-5', cached))).toBeCloseTo(
    0.018 + 0.03 + 0.0075 + 0.006,
    9,
  );
  expect(await cost(call('claude-sonnet-4-5', long))).toBeCloseTo(0.0285 + 0.12 + 0.015 + 0.012, 9);
  const atPeak = await cost(call('deepseek-v4-pro', { time: Date.parse('2026-12-01T02:00:00Z') }));
  expect(atPeak).toBeCloseTo(2 * (await cost(call('deepseek-v4-pro')))!, 9);
});

test('a recorded cost comes before the list, and a declared price before both', async () => {
  const recorded = call('claude-sonnet-4-5', { cost: 7, cacheRead: 1000 });
  expect(await priced(recorded)).toEqual({ cost: 7, estimated: false });
  const declared = { '*': { input: 9, output: 9 }, ' Claude-* ': { input: 1000, output: 0 } };
  expect(await priced(recorded, declared)).toEqual({ cost: 2, estimated: true });
});

test('a list price is looked up once for each half hour, and not at all for a recorded cost', async () => {
  const lookUp = vi.fn(listPrices);
  const prices = new PriceList({}, lookUp);
  await prices.prepare([call('gpt-5.5', { cost: 1 })]);
  await prices.prepare([call('gpt-5.5'), call('gpt-5.5', { time: NOON + 1000 }), call('new')]);
  await prices.prepare([call('gpt-5.5', { time: NOON + 60_000 }), call('new')]);
  expect(lookUp.mock.calls.map(([queries]) => queries.length)).toEqual([2]);
});

test.each([
  [{ 'gpt-5.5': 3 }, '"gpt-5.5" must be like {"input": 3, "output": 15}'],
  [{ 'gpt-5.5': { input: 3 } }, 'needs a number of dollars, 0 or more, for "output"'],
  [{ 'gpt-5.5': { input: '3', output: 1 } }, 'for "input"'],
  [{ 'gpt-5.5': { input: 3, output: 1, cacheRead: -1 } }, 'for "cacheRead"'],
  [{ 'gpt-5.5': { input: 3, output: 1, cache_read: 1 } }, 'has "cache_read", which is none of'],
  [[], 'must be an object with a price for each model'],
])('the bad price %j is named, and no other stands in for it', async (declared, words) => {
  expect(await priced(call('gpt-5.5'), declared)).toMatchObject({
    cost: null,
    problem: expect.stringContaining(words),
  });
  const prices = join(scratch(), 'prices.json');
  writeFileSync(prices, JSON.stringify(declared));
  expect(() => pricesOf({ prices })).toThrow(words);
});

test('a file of prices may have a byte-order mark, and must be there and be JSON', () => {
  const prices = join(scratch(), 'prices.json');
  expect(() => pricesOf({ prices })).toThrow('there is no such file');
  writeFileSync(prices, '\ufeff{\r\n"M": {"input": 1, "output": 2}}');
  expect(pricesOf({ prices })).toEqual({ m: { input: 1, output: 2 } });
  writeFileSync(prices, '{');
  expect(() => pricesOf({ prices })).toThrow('it is not valid JSON');
});

test("prices from the editor's proxied settings can be sent to a thread", () => {
  const prices = parsePrices({ m: new Proxy({ input: 1, output: 2 }, {}) }, 'foundling.prices');
  expect(structuredClone(prices)).toEqual({ m: { input: 1, output: 2 } });
});

test('a sum never shows an unpriced model as free', () => {
  const unpriced = { ...emptyTally(), input: 5, cost: null, unpriced: ['new'] };
  const free = { ...emptyTally(), input: 5 };
  const sums = [[], [emptyTally(), unpriced], [free, unpriced], [{ ...free, cost: 1204.5 }]];
  expect(sums.map(addTallies).map(costLabel)).toEqual(['$0.00', 'no price', '$0.00+', '$1,204.50']);
  expect(formatDollars(0.001)).toBe('<$0.01');
});

test('under a cent takes no other mark, and is not said of a sum that leaves something out', () => {
  const tiny = { ...emptyTally(), cost: 0.001, estimated: true };
  expect([tiny, { ...tiny, unpriced: ['new'] }].map(costLabel)).toEqual(['<$0.01', '~$0.00+']);
});
