import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { answered, inToolCall } from '../support/litany';
import { holdLock } from '../support/world';
import { test } from './support/fixtures';

const DISMISSED = { badge: '○', description: expect.stringContaining('dismissed') };

test('a dismissal reaches another window', async ({ editor, window, ws }) => {
  for (const name of ['ash', 'birch']) inToolCall(ws, name);
  const second = await editor.openWindow();
  await expect.poll(() => second.activityBadge()).toBe('2');
  await window.contextMenu('birch', 'Dismiss');
  await expect.poll(() => second.activityBadge()).toBe('1');
});

test('a dismissal survives a restart', async ({ editor, window, ws }) => {
  inToolCall(ws, 'birch');
  await window.contextMenu('birch', 'Dismiss');
  await expect.poll(() => window.row('birch')).toMatchObject(DISMISSED);
  const stored = join(editor.home, '.local/state/foundling/dismissals.json');
  expect(JSON.parse(readFileSync(stored, 'utf8')).version).toBe(1);
  await window.reload();
  await window.openView();
  await expect.poll(() => window.row('birch')).toMatchObject(DISMISSED);
});

test('a dismissal ends when a driver comes, though it leaves no trace', async ({ window, ws }) => {
  const birch = inToolCall(ws, 'birch');
  await expect.poll(() => window.activityBadge()).toBe('1');
  await window.contextMenu('birch', 'Dismiss');
  await expect.poll(() => window.activityBadge()).toBe('');
  const driver = await holdLock(birch.inbox);
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '●' });
  await driver.kill();
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '!○' });
});

test('Dismiss All quiets every alarm', async ({ window, ws }) => {
  for (const name of ['ash', 'birch']) inToolCall(ws, name);
  await expect.poll(() => window.activityBadge()).toBe('2');
  await window.runCommand('Dismiss All');
  await expect.poll(() => window.activityBadge()).toBe('');
});

test('Dismiss acts on its row even if that is being redrawn', async ({ window, ws }) => {
  for (const name of ['ash', 'birch']) inToolCall(ws, name);
  const whileDelayed = await window.interceptConnection();
  await window.openView();
  await expect.poll(() => window.labels()).toHaveLength(7);
  await whileDelayed(async () => {
    // The new agent starts a redraw, which cannot end until the page hears of it.
    answered(ws, 'newcomer');
    await sleep(3000);
    await window.contextMenu('birch', 'Dismiss');
  });
  await expect.poll(() => window.row('birch')).toMatchObject(DISMISSED);
  expect(await window.row('ash')).toMatchObject({ badge: '!○' });
});
