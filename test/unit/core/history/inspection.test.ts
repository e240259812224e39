import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { usageHistory } from '../../../../src/core/history/usage';
import type { Source } from '../../../../src/core/model/harness';
import { diagnose } from '../../../../src/core/monitor/diagnostics';
import { dshHome, prompted } from '../../../support/dsh';
import { TOKEN, deployed } from '../../../support/iterate';
import { asked } from '../../../support/litany';
import { usageOf } from '../../../support/stand-ins/litany/workspace';
import { World, byName } from '../../../support/world';

const REPLIES = Array.from({ length: 230 }, (_, index) => `Reply ${index}.`);

/** The model's texts, oldest first, and the size of the first page. */
async function pageThrough(source: Source, id: string) {
  const pages = [await source.history.inspect(id)] as Awaited<
    ReturnType<Source['history']['olderEntries']>
  >[];
  while (pages[0].older !== null)
    pages.unshift(await source.history.olderEntries(id, pages[0].older));
  const replies = pages.flatMap(({ entries }) => entries).filter(({ kind }) => kind === 'model');
  expect(pages.at(-1)!.entries.length).toBeLessThanOrEqual(105);
  return replies.map(({ blocks }) => blocks[0].text);
}

test('litany pages hold every entry once, even from the branch alone', async () => {
  const world = new World();
  const agent = asked(world.workspace(), 'a');
  agent.commit(
    'grow',
    Object.fromEntries(
      REPLIES.map((text, index) => [
        `messages/${index + 2}-m.json`,
        JSON.stringify({ content: text }),
      ]),
    ),
  );
  rmSync(agent.worktree, { recursive: true });
  const fleet = world.fleet();
  await fleet.settle();
  expect(await pageThrough(fleet.source(agent.workspace.path), agent.id)).toEqual(REPLIES);
});

test('dsh pages hold every entry once, and its chart marks what happened', async () => {
  const world = new World();
  const log = prompted(world, 'a');
  for (const [index, text] of REPLIES.entries()) {
    if (index === 5) log.event('compaction/summary', { usage: { inputTokens: 1e6 } });
    if (index === 9) log.header('resume');
    log.reply({ text, tokens: 1000 });
  }
  const fleet = world.fleet();
  await fleet.settle();
  expect(await pageThrough(fleet.source(dshHome(world)), log.id)).toEqual(REPLIES);
  const { points } = await usageHistory(fleet, byName(fleet).a);
  expect(points.flatMap(({ marks }, index) => marks.map((mark) => [index, mark]))).toEqual([
    [5, 'compaction'],
    [9, 'restart'],
  ]);
});

test('a plain dsh log, which has no frames to break at, still comes in small pages', async () => {
  const world = new World();
  const log = prompted(world, 'a', { frame: undefined });
  for (const text of REPLIES) log.reply({ text, tokens: 1000 });
  const fleet = world.fleet();
  await fleet.settle();
  expect(log.path).toMatch(/\.jsonl$/);
  expect(await pageThrough(fleet.source(dshHome(world)), log.id)).toEqual(REPLIES);
});

test('iterate pages hold every entry once, and diagnostics hold no token', async () => {
  const { server, fleet, poll } = await deployed('B');
  const agent = server.spawn('shop', 'a');
  for (const text of REPLIES) {
    agent.message('A secret plan.');
    agent.request();
    agent.answer(text);
  }
  await poll();
  expect(await pageThrough(fleet.source(server.address), 'shop/agents/a')).toEqual(REPLIES);
  const report = await diagnose(fleet);
  expect(report).toContain('connected, with 1 subscription');
  expect(report).not.toMatch(new RegExp(`${TOKEN}|secret plan`));
});

test("litany's chart merges instalments, shows the last attempt, and marks compactions and restarts", async () => {
  const world = new World();
  const agent = asked(world.workspace(), 'a');
  const usage = (input_tokens: number | null, output_tokens: number) => ({
    type: 'usage',
    input_tokens,
    output_tokens,
  });
  agent
    .step()
    .events([usage(500, 1), { type: 'error' }, { type: 'end' }, usage(1000, 1), usage(null, 20)])
    .finish();
  agent.step();
  agent.reply({ text: 'Done.', usage: usageOf(240) });
  const fleet = world.fleet();
  await fleet.settle();
  expect((await usageHistory(fleet, byName(fleet).a)).points).toMatchObject([
    { tokens: 1000, marks: [] },
    { tokens: null },
    { tokens: 240, marks: ['restart'] },
  ]);
  agent.reply({ text: 'Done.', usage: usageOf(100) });
  expect((await usageHistory(fleet, byName(fleet).a)).points[3].marks).toEqual(['compaction']);
});

test('a long history is thinned for the chart, but keeps its marks, its end and its count', async () => {
  const world = new World();
  const log = prompted(world, 'a');
  for (let call = 1; call <= 2000; call++) {
    if (call === 1234) log.header('resume');
    log.reply({ text: 'Yes.', tokens: 1000 });
  }
  const fleet = world.fleet();
  await fleet.settle();
  const { points, calls } = await usageHistory(fleet, byName(fleet).a);
  expect([calls, points.at(-1)?.call]).toEqual([2000, 2000]);
  expect(points.filter(({ marks }) => marks.length > 0)).toMatchObject([{ call: 1234 }]);
  expect(points.length).toBeLessThan(310);
});
