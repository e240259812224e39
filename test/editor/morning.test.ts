import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installStandIn } from '../../src/demo/install';
import { endStandIns } from '../../src/demo/litany/processes';
import { standInBundle } from '../support/bundle';
import { driverOf, killDriver, longTool, mailOf, message } from '../support/drivers';
import { answered, asked, inToolCall } from '../support/litany';
import { Workspace } from '../support/stand-ins/litany/workspace';
import { HOUR, scratch } from '../support/world';
import { launchEditor } from './support/editor';
import type { EditorWindow } from './support/window';

async function open(prepare: (ws: Workspace) => unknown = () => undefined) {
  const folder = scratch();
  const ws = Workspace.create(join(folder, 'orchard'));
  const engine = installStandIn(join(folder, 'bin'), standInBundle());
  onTestFinished(() => endStandIns(ws.path));
  prepare(ws);
  const editor = await launchEditor({
    settings: { 'foundling.roots': [ws.path], 'foundling.executables.litany': engine },
    viewport: { width: 1280, height: 1100 },
  });
  onTestFinished(() => editor.close());
  return { ws, engine, editor, window: await editor.openWindow() };
}

async function notices(...windows: EditorWindow[]) {
  const toasts = await Promise.all(windows.map((window) => window.toasts()));
  return toasts
    .flat()
    .filter(({ buttons }) => buttons.includes('Open Log'))
    .map(({ text }) => text);
}

test('twelve drivers die, one notification says so, and three gestures have them all running', async () => {
  const { ws, engine, window } = await open();
  const agents = Array.from({ length: 12 }, (_, index) => answered(ws, `job-${index}`));
  const child = answered(ws, 'helper', { parent: agents[0] });
  for (const agent of [...agents, child]) await message(engine, agent, [longTool(), longTool()]);
  await window.openView();
  const working = async () =>
    (await window.rows()).filter(({ label, badge }) => label.startsWith('job-') && badge === '●')
      .length;
  await expect.poll(working).toBe(12);

  for (const agent of agents) killDriver(agent);
  await expect.poll(() => notices(window)).toEqual([expect.stringContaining('12 agents need you')]);

  await window.clickToastButton('12 agents need you', 'Revive All');
  await expect
    .poll(async () => (await window.quickPick.items())[0]?.detail)
    .toMatch(/may still be running.*process \d+.*Interrupted: bash \(make test\)/);
  await window.page.keyboard.press('Enter');
  await window.inputBox.submit();

  await expect
    .poll(async () => (await window.toasts()).map(({ text }) => text))
    .toContain('Revived 12 of 12 agents.');
  await expect.poll(working).toBe(12);
  expect(agents.map((agent) => mailOf(agent).length)).toEqual(agents.map(() => 3));
  expect(await notices(window)).toEqual([]);

  await window.contextMenu('job-0', 'Stop Agent…');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('1 descendant: helper');
  await window.clickDialogButton('Stop');
  await expect
    .poll(async () => (await window.row('job-0'))?.description)
    .toContain('stopped on purpose');
  expect(driverOf(child)).toBeUndefined();
});

test('two windows tell once, and dismissals and drafts survive a restart', async () => {
  const { ws, editor, window } = await open((workspace) => {
    asked(workspace, 'overnight', { ageMs: 8 * HOUR });
    asked(workspace, 'stopped').mark('abandoned');
    answered(workspace, 'parent').deposit('', { from: 'child', epitaph: 'stopped' });
  });
  await expect
    .poll(() => notices(window))
    .toEqual([
      expect.stringMatching(/^Since you were last here: overnight: Message has no driver/),
    ]);
  await window.clearToasts();
  const second = await editor.openWindow();
  await expect.poll(() => second.activityBadge()).toBe('2');

  // Each later alarm proves that the one before has had its chance to be repeated.
  const birch = inToolCall(ws, 'birch');
  await expect.poll(() => notices(window, second)).toEqual([expect.stringContaining('birch')]);
  asked(ws, 'elm');
  await expect.poll(async () => (await notices(window, second)).join()).toContain('elm');
  expect(
    (await notices(window, second)).filter((text) => !text.includes('elm')).length,
  ).toBeLessThanOrEqual(1);
  expect((await notices(window, second)).filter((text) => text.includes('elm'))).toHaveLength(1);

  await window.openView();
  await window.contextMenu('birch', 'Dismiss');
  await expect.poll(() => second.activityBadge()).toBe('3');
  await second.close();
  await window.clickRow('birch');
  await window.webview().getByLabel('Message').fill('Line one.\nLine two.');
  const storage = join(dirname(editor.home), 'data/User/globalStorage/foundling.foundling');
  await expect.poll(() => readdirSync(storage)).toContain('drafts.json');
  for (const name of ['drafts', 'dismissals'])
    expect(JSON.parse(readFileSync(join(storage, `${name}.json`), 'utf8')).version).toBe(1);

  await window.reload();
  await window.openView();
  await expect
    .poll(() => window.row('birch'))
    .toMatchObject({ badge: '○', description: expect.stringContaining('dismissed') });
  await window.clickRow('birch');
  await expect
    .poll(() => window.webview().getByLabel('Message').inputValue())
    .toBe('Line one.\nLine two.');

  birch.toolResult('t1', 'ok');
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '!○' });
  await expect
    .poll(() => notices(window))
    .toEqual([expect.stringMatching(/birch: Next reply has no driver/)]);

  await window.runCommand('Toggle Showing Only What Needs Attention');
  await expect.poll(() => window.row('stopped')).toBeUndefined();
  const selected = async () => (await window.rows()).find((row) => row.selected)?.label;
  await window.runCommand('Go to Next Agent Needing Attention');
  await expect.poll(selected).toBe('elm');
  await window.page.keyboard.press('F8');
  await expect.poll(selected).toBe('parent');
  await window.clickRow('elm');
  for (let row = 0; row < 3; row++) await window.page.keyboard.press('ArrowDown');
  await window.page.keyboard.press('Delete');
  await expect
    .poll(async () =>
      (await window.rows()).filter(({ badge }) => badge.startsWith('!')).map(({ label }) => label),
    )
    .toEqual(['birch', 'elm', 'overnight']);
  await window.runCommand('Dismiss All');
  await expect.poll(() => window.activityBadge()).toBe('');

  await window.runCommand('Show Diagnostics');
  await expect
    .poll(async () => (await window.activeEditor())?.text)
    .toMatch(/Places searched[^]*watching its refs[^]*litany: \/.*\d[^]*\/proc\/locks/);
});
