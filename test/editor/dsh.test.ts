import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installStandIn } from '../../src/demo/install';
import { standInBundle } from '../support/bundle';
import { ENDLESS_TOOL, realDsh } from '../support/real-dsh';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { scratch } from '../support/world';
import { launchEditor } from './support/editor';

test('the real dsh, from a killed host to a revived session and its requests', async () => {
  const dsh = await realDsh(scratch(), { 'Work.': ENDLESS_TOOL });
  const host = await dsh.startHost();
  await host.begin('Work.');
  const editor = await launchEditor({
    settings: { 'foundling.roots': [dsh.home], 'foundling.environment': dsh.env },
  });
  const window = await editor.openWindow();
  await window.openView();
  const name = 'Scripted task';
  await expect
    .poll(() => window.row(name))
    .toMatchObject({ badge: '●', description: 'working · 5%', ancestors: ['project', '.dsh'] });

  await host.kill();
  await window.clickRow('Tool call has no driver');
  await expect.poll(async () => (await window.activeEditor())?.text).toContain('→ bash');

  await window.clickInlineAction('Tool call has no driver', 'Revive Agent…');
  await window.inputBox.submit();
  await expect.poll(() => window.row(name)).toMatchObject({ badge: '○' });
  expect((await window.hover(name)).text).toContain('Resumed 1 time');

  await window.contextMenu(name, 'Show Request History');
  await expect
    .poll(async () => (await window.quickPick.items())[0])
    .toMatchObject({ label: '2. resume', detail: expect.stringContaining('system prompt') });
  await window.quickPick.pick('2. resume');
  await expect.poll(async () => (await window.activeEditor())?.title).toBe(`${name}: header 1 ↔ 2`);
  // The diff takes the focus late, and a menu that this closes runs its command without the row.
  await expect
    .poll(() => window.page.locator('.monaco-diff-editor:focus-within .line-insert').count())
    .toBeGreaterThan(0);
  await window.contextMenu(name, 'Show Request…');
  await window.quickPick.pick('Turn 2, step 1');
  await expect.poll(async () => (await window.activeEditor())?.text).toContain('"messages": [');

  await window.clickInlineAction('Host started by Foundling', 'Open Host Log', 'editor');
  await expect
    .poll(async () => (await window.activeEditor())?.text)
    .toContain('dsh web: http://127.0.0.1');
  await window.runCommand('Stop Host…');
  await window.clickDialogButton('Stop Host');
  await expect.poll(dsh.pids).toEqual([]);
  await expect.poll(() => window.row('Host started by Foundling')).toBeUndefined();
});

test('a turn that the window drives asks for permission once, and alarms if the window reloads', async () => {
  const folder = scratch();
  const home = join(folder, 'dsh');
  const session = (title: string) =>
    SessionWriter.create(home, { cwd: folder, version: 3 }).prompt('Work.').title(title);
  session('Newer');
  const editor = await launchEditor({
    settings: {
      'foundling.roots': [home],
      'foundling.executables.dsh': installStandIn(join(folder, 'bin'), standInBundle('dsh'), 'dsh'),
    },
  });
  const window = await editor.openWindow();
  await window.openView();
  const toasts = async () => (await window.toasts()).map(({ text }) => text);
  const reviveUntilAsked = async () => {
    await window.clickInlineAction({ label: /no driver/, under: 'Newer' }, 'Revive Agent…');
    await window.inputBox.submit();
    await expect
      .poll(async () => (await window.dialog())?.text)
      .toContain('only while the window runs');
    await window.clickDialogButton('Send');
    await expect.poll(() => window.row('Newer')).toMatchObject({ badge: '!◆' });
  };

  await reviveUntilAsked();
  await window.reload();
  await window.openView();
  await expect.poll(toasts).toContainEqual(expect.stringMatching(/Newer: .* has no driver/));

  await reviveUntilAsked();
  // A later alarm proves that the request has had its chance to be told a second time.
  session('Later');
  await expect.poll(toasts).toContainEqual(expect.stringMatching(/^Later: Message has no driver/));
  expect((await toasts()).join()).not.toContain('awaits approval');
  await window.clickToastButton('asks for permission', 'Allow once');
  await expect.poll(() => window.row('Newer')).toMatchObject({ badge: '○' });
});
