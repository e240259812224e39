import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { RolloutWriter } from '../../../../src/demo/codex-writer';
import { prompted, rollout } from '../../../support/codex';
import { rawFrame } from '../../../support/frames';
import { kinds, spendIn } from '../../../support/spend';
import { HOUR, World } from '../../../support/world';

/** Writes another rollout's rows again, with new times and ordinals, and returns how many. */
function copyInto(copy: RolloutWriter, origin: RolloutWriter) {
  const lines = readFileSync(origin.path, 'utf8').trim().split('\n');
  for (const { type, payload } of lines.map((line) => JSON.parse(line))) copy.row(type, payload);
  return copy;
}

test('input leaves out the cache, and a call counts even if a kill lost its count', async () => {
  const world = new World();
  const usage = {
    input_tokens: 1000,
    cached_input_tokens: 700,
    cache_write_input_tokens: 200,
    output_tokens: 9,
  };
  const log = prompted(world, 'a').row('token_usage_record', { response_id: 'r', usage });
  log.prompt('Go on.').count(1000).answer('Done.', 2000).end();
  const { total, byModel } = await spendIn(world.fleet());
  expect(kinds(total)).toEqual([2100, 129, 700, 200]);
  expect(Object.keys(byModel)).toEqual(['gpt-5.5']);
});

test.each([false, true])(
  'repeated counts and estimates add nothing (old release: %s)',
  async (old) => {
    const world = new World();
    const log = prompted(world, 'a', { old }).run('ls', '', 1000).count(1000).count(1000);
    log.answer('Done.', 1000).end().prompt('Again.').count(1000).count(0, 5000).count(1000);
    log.answer('Done.', 4000).end();
    expect(kinds((await spendIn(world.fleet())).total)).toEqual([6000, 360, 0, 0]);
  },
);

test.each([false, true])(
  'a copy with rewritten times is not paid for again (old release: %s)',
  async (old) => {
    const world = new World();
    const origin = prompted(world, 'a', { old, ageMs: 5 * HOUR })
      .answer('One.', 1000)
      .end();
    const rows = readFileSync(origin.path, 'utf8').split('\n').length;
    const header = {
      forked_from_id: origin.id,
      subagent_history_start_ordinal: old ? undefined : rows,
    };
    const copy = copyInto(rollout(world, { old, header }), origin);
    copy.prompt('Another way.').answer('Two.', 4000).end();
    const { byId } = await spendIn(world.fleet());
    expect([origin, copy].map(({ id }) => byId[id].total.input)).toEqual([1000, 4000]);
    const since = Date.now() - 2 * HOUR;
    expect((await spendIn(world.fleet(), { since, only: [copy.id] })).total.input).toBe(4000);
  },
);

test('the turns that a revert dropped still count, even once compressed', async () => {
  const world = new World();
  const first = prompted(world, 'a', { ageMs: 2 * HOUR })
    .answer('One.', 1000)
    .end();
  writeFileSync(`${first.path}.zst`, rawFrame(readFileSync(first.path)));
  rmSync(first.path);
  const header = { history_base: { thread_id: first.id, end_byte_offset: 0 } };
  prompted(world, 'a', { reverts: first.id, header }).count(1000).answer('Two.', 4000).end();
  expect((await spendIn(world.fleet())).byId[first.id].total.input).toBe(5000);
});
