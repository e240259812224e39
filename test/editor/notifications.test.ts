import { expect } from 'vitest';
import { killDriver, longTool, mailOf, message, toolsIn } from '../support/drivers';
import { answered, asked, inToolCall } from '../support/litany';
import { HOUR } from '../support/world';
import { createWorkspace, expectToasts, openNotifyingWindow, test } from './support/fixtures';
import type { EditorWindow } from './support/window';

const NOTIFYING = { 'foundling.notifications': true };

/** The texts of the notifications that tell of alarms. */
async function alarmToasts(...windows: EditorWindow[]) {
  const toasts = await Promise.all(windows.map((window) => window.toasts()));
  return toasts
    .flat()
    .filter(({ buttons }) => buttons.includes('Open Log'))
    .map(({ text }) => text);
}

test('twelve drivers die, one notification says so, and three gestures have them all running', async ({
  window,
  watch,
  engine,
}) => {
  const ws = createWorkspace();
  await watch([ws.path], NOTIFYING);
  const agents = Array.from({ length: 12 }, (_, index) => answered(ws, `job-${index}`));
  for (const agent of agents) await message(engine, agent, [longTool(), longTool()]);
  const working = async () =>
    (await window.rows()).filter(({ label, badge }) => label.startsWith('job-') && badge === '●')
      .length;
  await expect.poll(working).toBe(12);
  await expect.poll(() => toolsIn(ws)).toBe(12);

  for (const agent of agents) killDriver(agent);
  await expect
    .poll(() => alarmToasts(window))
    .toEqual([expect.stringContaining('12 agents need you')]);

  await window.clickToastButton('12 agents need you', 'Revive All');
  await expect
    .poll(async () => (await window.quickPick.items())[0]?.detail)
    .toMatch(/may still be running.*process \d+.*Interrupted: bash \(make test\)/);
  await window.page.keyboard.press('Enter');
  await window.clickDialogButton('Revive Anyway');
  await window.inputBox.submit();

  await expect
    .poll(async () => (await window.toasts()).map(({ text }) => text))
    .toContain('Revived 12 of 12 agents.');
  await expect.poll(working).toBe(12);
  expect(agents.map((agent) => mailOf(agent).length)).toEqual(agents.map(() => 3));
  expect(await alarmToasts(window)).toEqual([]);
});

test('a new window tells what happened since the last, leaving out deliberate stops', async ({
  editor,
  window,
  ws,
}) => {
  asked(ws, 'overnight', { ageMs: 8 * HOUR });
  asked(ws, 'stopped').mark('abandoned');
  answered(ws, 'parent').deposit('', { from: 'child', epitaph: 'stopped' });
  await expect.poll(() => window.activityBadge()).toBe('2');
  const second = await openNotifyingWindow(editor);
  await expect
    .poll(() => alarmToasts(second))
    .toEqual([
      expect.stringMatching(/^Since you were last here: overnight: Message has no driver/),
    ]);
});

test('a window with notifications off leaves the telling to one that has them on', async ({
  editor,
  window,
  ws,
}) => {
  asked(ws, 'elder');
  await expect.poll(() => window.activityBadge()).toBe('1');
  await expectToasts(await openNotifyingWindow(editor)).toContain('elder');
  expect(await alarmToasts(window)).toEqual([]);
});

test('two windows tell of each alarm once', async ({ editor, window, watch }) => {
  const ws = createWorkspace();
  asked(ws, 'overnight', { ageMs: 8 * HOUR });
  await watch([ws.path], NOTIFYING);
  await expectToasts(window).toContain('overnight');
  await window.clearToasts();
  const second = await editor.openWindow();
  await expect.poll(() => second.activityBadge()).toBe('1');

  // Each later alarm proves that the one before has had its chance to be repeated.
  inToolCall(ws, 'birch');
  await expect.poll(() => alarmToasts(window, second)).toEqual([expect.stringContaining('birch')]);
  asked(ws, 'elm');
  await expect.poll(async () => (await alarmToasts(window, second)).join()).toContain('elm');
  const told = await alarmToasts(window, second);
  expect(told.filter((text) => !text.includes('elm')).length).toBeLessThanOrEqual(1);
  expect(told.filter((text) => text.includes('elm'))).toHaveLength(1);
});

test('new evidence ends a dismissal, and is told', async ({ window, watch }) => {
  const ws = createWorkspace();
  const birch = inToolCall(ws, 'birch');
  await watch([ws.path], NOTIFYING);
  await expectToasts(window).toContain('birch');
  await window.clearToasts();
  await window.contextMenu('birch', 'Dismiss');
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '○' });

  birch.toolResult('t1', 'ok');
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '!○' });
  await expect
    .poll(() => alarmToasts(window))
    .toEqual([expect.stringMatching(/birch: Next reply has no driver/)]);
});

test('an error with a button leaves the screen by itself', async ({ window, watch }) => {
  const ws = createWorkspace();
  inToolCall(ws, 'birch');
  await watch([ws.path], { 'foundling.executables.litany': `${ws.path}/missing` });
  await window.clickInlineAction('Tool call has no driver', 'Revive Agent…');
  await window.inputBox.submit();
  const buttons = async () => (await window.toasts()).flatMap((toast) => toast.buttons);
  await expect.poll(buttons).toContain('Try Again');
  await expect.poll(buttons).not.toContain('Try Again');
});
