import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { inToolCall } from '../support/litany';
import { RECORDINGS, expectedOf, unpackRecording } from '../support/recordings';
import { Workspace } from '../support/stand-ins/litany/workspace';
import { scratch } from '../support/world';
import { launchEditor } from './support/editor';

test('a newcomer goes from the welcome view through the demo', async () => {
  const editor = await launchEditor({ viewport: { width: 1280, height: 1200 } });
  const window = await editor.openWindow();
  await window.openView();
  await expect.poll(() => window.welcomeText()).toMatch(/Foundling looked in[^]*Add Folder…/);
  await window.clickInView('Try the Demo');
  onTestFinished(() => editor.close());
  try {
    const banner = { label: 'Tool call has no driver', under: 'backfill' };
    const facts = async () =>
      (await window.rows()).map(({ description }) => description).join('\n');
    await expect.poll(facts).toMatch(/litany demo[^]*dsh demo[^]*iterate demo/);
    for (const fact of [/call held/, /sign-in refused/, /(working|streaming) · \d+%/])
      await expect.poll(facts).toMatch(fact);
    await expect.poll(() => window.row(banner)).toBeDefined();

    await window.reload();
    await window.openView();
    await window.clickInlineAction(banner, 'Revive Agent…');
    await window.inputBox.submit();
    await expect
      .poll(async () => (await window.toasts()).map(({ text }) => text).join())
      .toContain('Revived');
  } finally {
    await window.runCommand('Remove the Demo');
    await expect.poll(() => window.welcomeText()).toContain('Try the Demo');
  }
});

test('the demo of npm start is built once, and its worktrees open in a window and a terminal', async () => {
  const editor = await launchEditor({
    env: { FOUNDLING_DEMO: '1' },
    settings: { 'foundling.notifications': false, 'terminal.integrated.gpuAcceleration': 'off' },
    viewport: { width: 1280, height: 1200 },
  });
  onTestFinished(() => editor.close());
  const window = await editor.openWindow();
  try {
    await window.contextMenu('cleanup', 'Dismiss');
    await window.contextMenu('cleanup', 'Open Terminal Here');
    const terminal = window.page.locator('.terminal-wrapper.active .xterm-rows');
    await expect.poll(() => terminal.innerText()).toMatch(/\S/);
    const where = join(editor.home, 'where');
    await window.page.keyboard.type('pwd > ~/where\n');
    const answer = () => (existsSync(where) ? readFileSync(where, 'utf8').trim() : '');
    await expect.poll(answer).toContain('/demo/nightly/');
    const note = join(answer(), 'note');
    writeFileSync(note, '');

    const second = await editor.openWindow(answer());
    await second.openView();
    await expect
      .poll(async () => (await second.row('cleanup'))?.description)
      .toContain('dismissed');
    expect(existsSync(note)).toBe(true);
    await second.close();
  } finally {
    await window.runCommand('Remove the Demo');
    await expect.poll(() => window.welcomeText()).toContain('Try the Demo');
  }
});

test('in Restricted Mode a workspace in the open folder is shown, and nothing is run', async () => {
  const folder = scratch();
  inToolCall(Workspace.create(join(folder, 'orchard')), 'birch');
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
});

test.skipIf(!RECORDINGS)('Add Folder… shows a workspace that the real engine wrote', async () => {
  const folder = scratch();
  unpackRecording('litany', folder);
  const editor = await launchEditor();
  onTestFinished(() => editor.close());
  const window = await editor.openWindow();
  await window.openView();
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
  const needy = expectedOf('litany').filter((entry) => entry.expect.attention).length;
  await expect
    .poll(() => window.row('orchard'))
    .toMatchObject({ description: `litany · ${needy} need you` });
  expect(await window.activityBadge()).toBe(String(needy));
});
