import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compact } from '../../../../src/demo/litany/compaction';
import { inToolCall, openSource } from '../../../support/litany';
import { HOUR, World } from '../../../support/world';

test.each(['with', 'without'])(
  'a compacted transcript keeps its times and shows its summaries, %s a worktree',
  async (worktree) => {
    const world = new World();
    const agent = inToolCall(world.workspace({ ageMs: 9 * HOUR }), 'birch').toolResult('t1', 'ok');
    agent.backdate(7 * HOUR).reply({ calls: [{ id: 't2' }] });
    agent.backdate(5 * HOUR).toolResult('t2', 'ok');
    agent
      .backdate(HOUR)
      .commit('notes', { 'summary/001.md': 'Long ago.', 'summary/001.refs.md': 'Refs.' });
    compact(agent, 'So far.');
    if (worktree === 'without') rmSync(agent.worktree, { recursive: true });
    const { entries } = await (await openSource(world, agent)).source.history.inspect(agent.id);
    expect(entries.map(({ time }) => time && Math.round((Date.now() - time) / HOUR))).toEqual([
      9,
      null,
      7,
      5,
    ]);
    expect(entries[1]).toMatchObject({
      from: '2 entries compacted',
      blocks: [{ text: 'Long ago.' }, { text: 'So far.' }],
    });
  },
);
