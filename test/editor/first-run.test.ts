import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { inToolCall } from '../support/litany';
import { scratch } from '../support/world';
import { launchEditor } from './support/editor';
import {
  VIEWPORT,
  createWorkspace,
  expectInInspector,
  expectToasts,
  test,
} from './support/fixtures';
import type { EditorWindow } from './support/window';

/** Removes the demo after `check`, whatever happens, since its drivers would outlive the editor. */
async function withDemo(window: EditorWindow, check: () => Promise<void>) {
  try {
    await check();
  } finally {
    await window.runCommand('Remove the Demo');
    await expect.poll(() => window.welcomeText()).toContain('Try the Demo');
  }
}

test('the welcome view says where it looked', async ({ window }) => {
  expect(await window.welcomeText()).toMatch(/Foundling looked in[^]*Add Folder…/);
});

test('the demo shows five harnesses, and agents that work, wait and were refused', async ({
  window,
}) => {
  await window.clickInView('Try the Demo');
  await withDemo(window, async () => {
    const facts = async () =>
      (await window.rows()).map(({ description }) => description).join('\n');
    for (const harness of ['litany', 'dsh', 'iterate'])
      await expect.poll(facts).toContain(`${harness} demo`);
    for (const source of ['Claude Code', 'Codex'])
      await expect.poll(() => window.row(source)).toMatchObject({ description: 'demo' });
    for (const fact of [/call held/, /sign-in refused/, /(working|streaming) · \d+%/])
      await expect.poll(facts).toMatch(fact);
  });
});

test("of the demo's agents that die, one comes back by itself, and one can be revived after a reload", async ({
  editor,
  window,
}) => {
  const choices = () =>
    readFileSync(join(editor.home, '.local/state/foundling/keep-alive.json'), 'utf8');
  await window.clickInView('Try the Demo');
  await withDemo(window, async () => {
    await window.inspect('reindex');
    await expectInInspector(window, '#entries').toContain('Indexing a shard twice does no harm');
    expect((await window.row('reindex'))?.description).toContain('kept alive');
    expect(choices()).toContain('nightly');
    await window.runCommand('View: Close All Editors');

    const banner = { label: 'Tool call has no driver', under: 'backfill' };
    await expect.poll(() => window.row(banner), { timeout: 90_000 }).toBeDefined();
    await window.reload();
    await window.openView();
    await window.clickInlineAction(banner, 'Revive Agent…', 'dialog');
    await window.clickDialogButton('End It and Revive');
    await window.inputBox.submit();
    await expectToasts(window).toContain('Revived');
  });
  expect(choices()).not.toContain('nightly');
});

test('the demo of npm start is built once, even for a window on one of its worktrees', async () => {
  const editor = await launchEditor({
    env: { FOUNDLING_DEMO: '1' },
    settings: { 'foundling.notifications': false },
    viewport: VIEWPORT,
  });
  onTestFinished(() => editor.close());
  const window = await editor.openWindow();
  await withDemo(window, async () => {
    const dismissed = { description: expect.stringContaining('dismissed') };
    await window.contextMenu('cleanup', 'Dismiss');
    await expect.poll(() => window.row('cleanup')).toMatchObject(dismissed);
    const worktrees = join(editor.storage, 'demo/nightly/agents');
    const worktree = join(worktrees, readdirSync(worktrees).sort()[0]);
    const note = join(worktree, 'note');
    writeFileSync(note, '');

    const second = await editor.openWindow(worktree);
    await second.openView();
    await expect.poll(() => second.row('cleanup')).toMatchObject(dismissed);
    expect(existsSync(note)).toBe(true);
    await second.close();
  });
});

test('in Restricted Mode a workspace in the open folder is shown, and nothing is run', async () => {
  const folder = scratch();
  inToolCall(createWorkspace('orchard', folder), 'birch');
  const editor = await launchEditor({
    folder,
    trusted: false,
    settings: { 'foundling.notifications': false },
  });
  onTestFinished(() => editor.close());
  const window = await editor.openWindow();
  await window.openView();
  await window.clickInlineAction('Tool call has no driver', 'Revive Agent…', 'toast');
  await expect.poll(() => window.toasts()).toMatchObject([{ buttons: ['Manage Workspace Trust'] }]);
  expect(await window.inputBox.isOpen()).toBe(false);

  expect(await window.contextMenuItems('birch')).not.toContain('Keep Alive…');
  await window.clearToasts();
  await window.runCommand('Keep Alive…');
  await expect.poll(() => window.toasts()).toMatchObject([{ buttons: ['Manage Workspace Trust'] }]);
});
