import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning } from '../../src/system/processes';
import { readProcessFile } from '../../src/system/procfs';
import { ENDLESS_TOOL, realClaude } from '../support/real-claude';
import { realCodex } from '../support/real-codex';
import { World } from '../support/world';

const shell = (cmd: string) => ({
  tool: 'exec_command',
  input: { cmd, login: false, yield_time_ms: 120_000 },
});
const patch = (lines: string) =>
  shell(`apply_patch <<'EOF'\n*** Begin Patch\n${lines}\n*** End Patch\nEOF`);

const sleepers = (pids: number[]) =>
  pids.filter((pid) => readProcessFile(pid, 'comm') === 'sleep\n');

async function changesOf(world: World, id: string, folder: string) {
  return (await world.cli('changes', id)).out.replaceAll(`${folder}/`, '').split('\n');
}

test("Claude Code: a dead session's tool is ended, and a live one's in the same folder is not", async () => {
  const world = new World().inRealTime();
  const claude = await realClaude(world.home, { 'Work.': ENDLESS_TOOL });
  const alive = claude.start('Work.');
  await expect.poll(() => sleepers(claude.pids())).toHaveLength(1);
  const [spared] = sleepers(claude.pids());
  const dead = claude.start('Work.');
  await expect.poll(() => sleepers(claude.pids())).toHaveLength(2);
  await expect.poll(() => claude.rowsOf(dead.id).at(-1).type).toBe('assistant');
  await dead.kill();

  const { code, out } = await world.cli('end-tool', dead.id, '--yes');
  expect([code, out]).toEqual([0, expect.stringContaining('(sleep 120)')]);
  expect([sleepers(claude.pids()), isRunning(alive.pid)]).toEqual([[spared], true]);
});

test('Claude Code: the file that it wrote, and the one that it failed to edit', async () => {
  const world = new World().inRealTime();
  const at = (name: string) => join(world.home, 'project', name);
  const claude = await realClaude(world.home, {
    'Write.': { tool: 'Write', input: { file_path: at('new.txt'), content: 'a' } },
    'Edit.': { tool: 'Edit', input: { file_path: at('no.txt'), old_string: 'a', new_string: 'b' } },
  });
  const run = claude.start(null, ['--allowedTools', 'Write', 'Edit']);
  for (const prompt of ['Write.', 'Edit.']) await run.say(prompt);
  await expect
    .poll(() => changesOf(world, run.id, claude.cwd))
    .toEqual(['new.txt  (1 edit)', 'no.txt  (1 failed call · gone)']);
});

test('Codex: its patches are listed, and the tool that outlives it is ended', async () => {
  const world = new World().inRealTime();
  const codex = await realCodex(world.home, {
    'Work.': [
      patch('*** Add File: a.txt\n+hi'),
      patch('*** Update File: a.txt\n*** Move to: b.txt\n@@\n-hi\n+ho'),
      patch('*** Update File: no.txt\n@@\n-hi\n+ho'),
      shell('sleep 120 & wait'),
    ],
  });
  const { id, exited } = await codex.exec('Work.', '--sandbox', 'danger-full-access');
  await expect.poll(() => sleepers(codex.pids())).toHaveLength(1);
  expect(await changesOf(world, id, codex.cwd)).toEqual([
    'a.txt  (2 edits · gone)',
    'b.txt  (1 edit)',
    'no.txt  (1 failed call · gone)',
  ]);
  const [{ driver }] = Object.values(await world.verdicts());
  process.kill((driver as { pid: number }).pid, 'SIGKILL');
  await exited;

  const { code, out } = await world.cli('end-tool', id, '--yes');
  expect([code, out, codex.pids()]).toEqual([0, expect.stringContaining('(sleep 120)'), []]);
});
