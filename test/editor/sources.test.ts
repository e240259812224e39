import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { answered, asked } from '../support/litany';
import { RECORDINGS, expectedOf, unpackRecording } from '../support/recordings';
import { scratch } from '../support/world';
import { createWorkspace, expectInInspector, test } from './support/fixtures';

test.skipIf(!RECORDINGS)(
  'Add Folder… shows a workspace that the real engine wrote',
  async ({ window }) => {
    const folder = scratch();
    unpackRecording('litany', folder);
    await window.clickInView('Add Folder…');
    await expect.poll(() => window.quickPick.items()).not.toEqual([]);
    await window.quickPick.filter(`${folder}/`);
    await expect
      .poll(async () => (await window.quickPick.items()).map(({ label }) => label))
      .toContain('orchard');
    await window.page
      .locator('.quick-input-widget')
      .getByRole('button', { name: 'Add Folder' })
      .click();
    const alarms = expectedOf('litany').filter((entry) => entry.expect.attention).length;
    await expect
      .poll(() => window.row('orchard'))
      .toMatchObject({ description: `litany · ${alarms} need you` });
    await expect.poll(() => window.activityBadge()).toBe(String(alarms));
  },
);

test('removing a folder from a row names every source that it holds', async ({ window, watch }) => {
  const [folder, single] = [scratch(), createWorkspace('single')];
  for (const ws of [createWorkspace('east', folder), createWorkspace('west', folder), single])
    answered(ws, 'apple');
  await watch([folder, single.path]);
  await expect.poll(() => window.labels()).toHaveLength(6);
  await window.contextMenu('west', 'Remove Folder', 'dialog');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('2 sources: east, west');
  await window.clickDialogButton('Remove Folder');
  await expect.poll(() => window.labels()).toEqual(['single', 'apple']);
});

test('a folder is removed from the palette, and stays on disk', async ({ window, ws }) => {
  await window.runCommand('Remove Folder');
  await window.quickPick.pick(ws.path);
  await expect.poll(() => window.welcomeText()).toContain('No agents yet');
  expect(existsSync(ws.path)).toBe(true);
});

test('the status bar says so while a root is moved away', async ({ window, ws }) => {
  answered(ws, 'olive');
  await expect.poll(() => window.row('olive')).toBeDefined();
  renameSync(ws.path, `${ws.path}.away`);
  await expect
    .poll(async () => (await window.statusItem('blind'))?.text)
    .toBe('Not watching orchard');
  renameSync(`${ws.path}.away`, ws.path);
  await expect.poll(() => window.statusItem('blind')).toBeUndefined();
});

test('a root that is removed leaves no buttons in the inspector', async ({
  editor,
  window,
  ws,
}) => {
  asked(ws, 'olive');
  await window.inspect('olive');
  await expect.poll(() => window.inInspector('#actions button').count()).toBeGreaterThan(1);
  editor.changeSettings({ 'foundling.roots': [] });
  await expectInInspector(window, '#problem').toContain('no longer being watched');
  expect(await window.inInspector('#actions button').count()).toBe(0);
  expect(await window.inInspector('#send').isDisabled()).toBe(true);
});

test('the diagnostics list the places, the watchers, the engine and the lock table', async ({
  window,
  ws,
}) => {
  answered(ws, 'olive');
  await expect.poll(() => window.row('olive')).toBeDefined();
  await window.runCommand('Show Diagnostics');
  await expect
    .poll(async () => (await window.activeEditor())?.text)
    .toMatch(/Places searched[^]*watching its refs[^]*litany: \/.*\d[^]*\/proc\/locks/);
});

test("a terminal opens in an agent's worktree", async ({ window, ws }) => {
  const olive = answered(ws, 'olive');
  await window.contextMenu('olive', 'Open Terminal Here');
  const terminal = window.page.locator('.terminal-wrapper.active .xterm-rows');
  await expect.poll(() => terminal.innerText()).toMatch(/\S/);
  const where = join(scratch(), 'where');
  await window.page.keyboard.type(`pwd > '${where}'; exit\n`);
  await expect.poll(() => readFileSync(where, 'utf8').trim()).toBe(olive.worktree);
  await terminal.waitFor({ state: 'hidden' });
});
