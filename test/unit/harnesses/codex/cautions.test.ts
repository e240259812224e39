import { expect, test } from 'vitest';
import type { RolloutWriter } from '../../../../src/demo/codex-writer';
import { calling, codexHome, rollout } from '../../../support/codex';
import { HOUR, World } from '../../../support/world';

const EXEC = { originator: 'codex_exec', source: 'exec' };
const DAEMON_TERMINAL = { originator: 'codex-tui', source: 'vscode' };
const EDITOR = { originator: 'codex_vscode', source: 'vscode' };

async function cautionsOf(world: World, { id }: RolloutWriter) {
  const fleet = world.fleet();
  await fleet.settle();
  return fleet.source(codexHome(world)).sender.cautionsFor!(id);
}

test.each([
  [EXEC, 'exec', []],
  [EXEC, 'user', ['maybe-closed']],
  [DAEMON_TERMINAL, 'exec', []],
  [DAEMON_TERMINAL, null, ['maybe-closed']],
  [{ source: 'cli' }, undefined, ['maybe-closed']],
  [EDITOR, null, []],
])('a thread of %j, with a long turn begun by %s, has %j', async (header, trigger, cautions) => {
  const world = new World();
  const log = calling(world, 'a', { header });
  log.event('task_started', { turn_attribution: { turn_trigger: trigger } });
  for (let step = 0; step < 30; step++) log.run('cat "task_started"', 'x'.repeat(60_000), 1000);
  expect(await cautionsOf(world, log)).toEqual(cautions);
});

test('a fork supersedes a thread and its subagents, if it was made after their last work', async () => {
  const world = new World();
  const log = calling(world, 'a', { header: EXEC });
  const forkedFrom = { forked_from_id: log.id };
  const child = log.subagent('audit', 'Ada', forkedFrom).prompt('Audit.');
  rollout(world, { header: forkedFrom, ageMs: 2 * HOUR });
  expect(await cautionsOf(world, log)).toEqual([]);
  const fork = rollout(world, { header: { ...forkedFrom, ...EXEC }, ageMs: 0 });
  expect(await cautionsOf(world, log)).toEqual(['superseded']);
  expect(await cautionsOf(world, child)).toContain('superseded');
  expect(await cautionsOf(world, fork)).toEqual([]);
});
