import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import { isRunning } from '../../src/system/processes';
import { answered, asked, inToolCall } from '../support/litany';
import { orphan } from '../support/orphans';
import { setScript } from '../support/stand-ins/litany/script';
import type { Workspace } from '../support/stand-ins/litany/workspace';
import { scratch } from '../support/world';
import { expectInInspector, expectToasts, test } from './support/fixtures';

async function leftRunning(ws: Workspace, name: string) {
  const agent = inToolCall(ws, name);
  setScript(agent, [{ kind: 'answer', text: 'Done.' }]);
  const env = { LITANY_CONV_BRANCH: agent.id };
  const tool = await orphan(agent.worktree, 'sleep 600 & echo $!; wait', env);
  return [tool.pid, ...tool.children];
}

test('a leftover tool is ended from the inspector, once each process has been named', async ({
  window,
  ws,
}) => {
  const pids = await leftRunning(ws, 'birch');
  await expect.poll(() => window.contextMenuItems('birch')).toContain('End Leftover Tool…');
  await window.inspect('birch');
  await window.inInspector('button:text("End Leftover Tool…")').click();
  await expect
    .poll(async () => (await window.dialog())?.detail)
    .toMatch(new RegExp(`^${pids[0]}: sh -c .*\n${pids[1]}: sleep 600`));
  expect(pids.filter(isRunning)).toEqual(pids);
  await window.clickDialogButton('End It');
  await expectToasts(window).toContain(`Ended process`);
  expect(pids.filter(isRunning)).toEqual([]);
  await expectInInspector(window, 'button').not.toContain('End Leftover Tool…');
});

test('End It and Revive ends nothing until the message is sent', async ({ window, ws }) => {
  const pids = await leftRunning(ws, 'birch');
  await window.clickInlineAction('Tool call has no driver', 'Revive Agent…', 'dialog');
  await window.clickDialogButton('End It and Revive');
  expect((await window.inputBox.read()).message).toContain('Its tool is ended when you send');
  expect(pids.filter(isRunning)).toEqual(pids);
  await window.inputBox.submit();
  await expectToasts(window).toContain('Revived birch.');
  expect(pids.filter(isRunning)).toEqual([]);
});

test("Revive All asks once about every agent's tool", async ({ window, ws }) => {
  const pids = [...(await leftRunning(ws, 'ash')), ...(await leftRunning(ws, 'elm'))];
  await expect.poll(() => window.activityBadge()).toBe('2');
  await window.runCommand('Revive All…');
  await expect.poll(async () => (await window.quickPick.items()).length).toBe(2);
  await window.page.keyboard.press('Enter');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('sleep 600, of elm');
  await window.clickDialogButton('End Them and Revive');
  await window.inputBox.submit();
  await expect.poll(() => window.activityBadge()).toBe('');
  expect(pids.filter(isRunning)).toEqual([]);
});

test("a litany agent's work opens as one diff", async ({ window, ws }) => {
  const files = { 'src/cart.ts': 'const tax = 0.2;\n', 'old.md': '# Notes\n', 'tmp.txt': 'x\n' };
  const child = asked(ws, 'acorn', { parent: answered(ws, 'oak').commit('work', files) });
  const work = { 'src/cart.ts': 'const tax = 0.25;\n', 'new.md': '# Notes\n', 'logo.png': '\0' };
  child.commit('work', work, ['old.md', 'tmp.txt']);
  writeFileSync(join(child.worktree, 'draft.txt'), 'unsaved\n');
  await window.contextMenu('acorn', 'Show What It Changed');
  await expect.poll(() => window.tabs()).toEqual([expect.stringContaining('What acorn changed')]);
  const shown = async () =>
    (await window.page.locator('.multiDiffEntry').allInnerTexts()).join().replaceAll('\u00a0', ' ');
  for (const text of ['tax = 0.25', 'tax = 0.2;', 'A binary file', 'old.md', 'tmp.txt', 'unsaved'])
    await expect.poll(shown).toContain(text);
  expect(await shown()).not.toContain('goal.md');
});

test("a session's edited files are listed as text, and one that is gone says so", async ({
  window,
  watch,
}) => {
  const [home, cwd] = [join(scratch(), '.claude'), scratch()];
  mkdirSync(join(home, 'projects'), { recursive: true });
  writeFileSync(join(cwd, 'cart.ts'), '');
  const names = ['cart.ts', '$(zap) [x](command:x)'];
  const calls = names.map((name) => ({
    id: name,
    name: 'Write',
    input: { file_path: join(cwd, name) },
  }));
  const session = ClaudeWriter.create(home, { cwd }).prompt('Tax').reply({ calls });
  for (const name of names) session.result(name, 'ok');
  session.reply({ text: 'Done.' });
  await watch([home]);

  await window.contextMenu('Tax', 'Show What It Changed');
  await expect.poll(async () => (await window.quickPick.items()).length).toBe(2);
  await window.quickPick.pick(names[1]);
  await expectToasts(window).toContain('is gone.');
  expect((await window.toasts()).flatMap(({ links }) => links)).toEqual([]);
  await window.contextMenu('Tax', 'Show What It Changed');
  await window.quickPick.pick('cart.ts');
  await expect.poll(() => window.tabs()).toContain('cart.ts');
});
