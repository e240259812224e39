import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findCodeServer } from '../../scripts/editor/find-code-server';
import { inToolCall } from '../support/litany';
import { World } from '../support/world';
import { launchEditor } from './support/editor';
import type { EditorWindow } from './support/window';

const outputOf = async (window: EditorWindow) =>
  (await window.page.locator('.output-view .view-lines').innerText()).replace(/\s+/g, ' ');

const expectLogOnShow = (window: EditorWindow) =>
  expect
    .poll(() => window.page.locator('.part.panel select:visible').inputValue())
    .toBe('Foundling');

/** Whether the editor has the addon that writes its Output panel, which needs a compiler to install. */
async function hasOutputPanel() {
  const [, entry] = await findCodeServer();
  const addon = '../../../lib/vscode/node_modules/@vscode/spdlog/build/Release/spdlog.node';
  return entry === undefined || existsSync(join(entry, addon));
}

async function editorWithAnAlarm() {
  const world = new World();
  const ws = world.workspace();
  const birch = inToolCall(ws, 'birch');
  const editor = await launchEditor({
    env: { XDG_STATE_HOME: join(world.home, '.local/state') },
    settings: { 'foundling.roots': [ws.path], 'foundling.notifications': false },
  });
  onTestFinished(() => editor.close());
  return { world, ws, birch, editor, profile: dirname(editor.home) };
}

test('an error offers the log, which says why the alarm rose', async ({ skip }) => {
  const { editor } = await editorWithAnAlarm();
  const window = await editor.openWindow();
  await window.openView();
  await expect.poll(() => window.row('Tool call has no driver')).toBeDefined();
  await window.runCommand('Foundling: Open Host Page');
  await window.clickToastButton('No host with a page', 'Show Foundling Log');
  await expectLogOnShow(window);
  skip(!(await hasOutputPanel()), 'The Output panel was not built.');
  await expect
    .poll(() => outputOf(window))
    .toMatch(/Alarm rose for .*cause died.*No host with a page/);
});

test('a failed activation is shown, with its cause and the log', async () => {
  const { editor, profile } = await editorWithAnAlarm();
  // As when a second copy of the extension has taken the command ids.
  const [installed] = readdirSync(join(profile, 'extensions')).filter((name) =>
    name.startsWith('foundling'),
  );
  const main = join(profile, 'extensions', installed, 'dist/extension.js');
  const clash = `require('vscode').commands.registerCommand('foundling.copyId', () => {});`;
  writeFileSync(main, `${readFileSync(main, 'utf8')}\n${clash}`);
  const window = await editor.openWindow();
  await window.clickToastButton(/could not start.*foundling\.copyId/, 'Show Foundling Log');
  await expectLogOnShow(window);
});

test('what release 0.1.0 dismissed stays dismissed, and the command line learns of it', async () => {
  const { world, ws, birch, editor, profile } = await editorWithAnAlarm();
  const storage = join(profile, 'data/User/globalStorage/foundling.foundling');
  const fingerprint = 'died,,,002-demo-large-2.json,002-demo-large-2.json,001,complete,0,,,';
  mkdirSync(storage, { recursive: true });
  writeFileSync(
    join(storage, 'dismissals.json'),
    JSON.stringify({ version: 1, entries: { [`${ws.path}#${birch.id}`]: fingerprint } }),
  );
  const status = async () =>
    (await world.cli('status', '--skip-dismissed', '--root', ws.path)).code;
  expect(await status()).toBe(1);

  const window = await editor.openWindow();
  await window.openView();
  await expect.poll(async () => (await window.row('birch'))?.description).toContain('dismissed');
  expect(await status()).toBe(0);

  await expect.poll(() => existsSync(join(storage, 'dismissals-migrated.json'))).toBe(true);
  await window.runCommand('Foundling: Restore Dismissed Alarms');
  await expect.poll(status).toBe(1);
  await window.reload();
  await window.openView();
  await expect.poll(() => window.row('Tool call has no driver')).toBeDefined();
  expect(await status()).toBe(1);
});
