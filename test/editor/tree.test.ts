import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { rawFrame } from '../support/frames';
import { answered, asked, inToolCall } from '../support/litany';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { Workspace, usageOf } from '../support/stand-ins/litany/workspace';
import { HOUR, scratch } from '../support/world';
import { launchEditor } from './support/editor';
import type { EditorWindow } from './support/window';

const FILTER = 'Toggle Showing Only What Needs Attention';
const BANNER = 'Tool call has no driver';

let editor: Awaited<ReturnType<typeof launchEditor>>;
let window: EditorWindow;

beforeAll(async () => {
  editor = await launchEditor({ settings: { 'foundling.notifications': false } });
  window = await editor.openWindow();
  await window.openView();
  // The editor can miss an early change to its settings; this returns once it has seen one.
  await window.setTheme('dark');
});

beforeEach(async () => {
  await window.page.keyboard.press('Escape');
  if (/filtered/i.test(await window.viewTitle())) await window.runCommand(FILTER);
  editor.changeSettings({ 'foundling.roots': [], 'foundling.showHidden': false });
  await expect.poll(() => window.welcomeText()).toContain('No agents yet');
});

/** Watches these folders and no others, and waits for their alarms. */
async function watch(roots: string[], alarms: number) {
  window.consoleErrors.length = 0;
  editor.changeSettings({ 'foundling.roots': roots });
  await expect.poll(() => window.activityBadge()).toBe(alarms === 0 ? '' : String(alarms));
  await expect.poll(labels).not.toEqual([]);
}

const labels = async () => (await window.rows()).map(({ label }) => label);
const selected = async () => (await window.rows()).find((row) => row.selected)?.label;
const press = (key: string) => window.page.keyboard.press(key);

function workspace(name = 'orchard', folder = scratch()) {
  return Workspace.create(join(folder, name));
}

async function find(name: string) {
  await window.runCommand('Find Agent…');
  await expect.poll(() => window.quickPick.items()).not.toEqual([]);
  await window.quickPick.filter(name);
  await window.quickPick.pick(name);
  await expect.poll(selected).toBe(name);
}

describe.each([true, false])('a long, scrolled tree, with sticky scroll %s', (sticky) => {
  /** Three dsh homes, each with 12 alarms, 12 finished sessions and 12 that were never prompted. */
  async function scrolledTree() {
    const folder = scratch();
    for (const home of ['east', 'north', 'west']) {
      for (let index = 10; index < 22; index++) {
        const options = { cwd: folder, ageMs: index * HOUR, frame: rawFrame };
        const blank = () => SessionWriter.create(join(folder, home), options);
        const prompted = (title: string) => blank().prompt('Go.').title(title).header('initial');
        blank();
        prompted(`${home}-dead-${index}`);
        prompted(`${home}-done-${index}`).reply({ text: 'Done.' }).end();
      }
    }
    editor.changeSettings({
      'workbench.tree.enableStickyScroll': sticky,
      'foundling.showHidden': true,
    });
    await watch([folder], 36);
    await find('north-dead-12');
  }

  /** Overlapping rows share an index, and those that failed to draw leave a hole or a blank. */
  async function expectIntact() {
    expect(
      window.consoleErrors.filter((text) => /TreeError|domNode|bad scroll/.test(text)),
    ).toEqual([]);
    const rows = await window.rows();
    expect(rows.map(({ index }) => index)).toEqual(rows.map((_, at) => rows[0].index + at));
  }

  test('survives the filter', async () => {
    await scrolledTree();
    await window.runCommand(FILTER);
    await expect.poll(labels).toContain('west');
    await expectIntact();
    await window.runCommand(FILTER);
    await expect.poll(labels).not.toContain('west');
    await expectIntact();
  });

  test('survives losing rows in the middle of a scroll', async () => {
    await scrolledTree();
    await window.whileScrolling(async () => {
      for (let toggle = 0; toggle < 4; toggle++) {
        const before = await window.listHeight();
        await window.runCommand(FILTER);
        await expect.poll(() => window.listHeight()).not.toBe(before);
      }
    });
    await expectIntact();
  });

  test('survives Dismiss All', async () => {
    await scrolledTree();
    await window.runCommand('Dismiss All');
    await expect.poll(labels).toContain('west');
    await expectIntact();
  });

  test('survives changes made while the view is closed', async () => {
    await scrolledTree();
    await window.runCommand('View: Toggle Primary Side Bar Visibility');
    editor.changeSettings({ 'foundling.showHidden': false });
    await window.runCommand('Dismiss All');
    await expect.poll(() => window.activityBadge()).toBe('');
    await window.openView();
    await expect.poll(labels).toContain('west');
    await expectIntact();
  });
});

test('the filter shows that it is on, and leaves out healthy sources but not broken ones', async () => {
  const [ailing, healthy] = [workspace('ailing'), workspace('healthy')];
  const birch = inToolCall(ailing, 'birch');
  answered(healthy, 'apple');
  await watch([ailing.path, healthy.path, join(scratch(), 'missing')], 1);
  await window.clickInView(FILTER);
  await expect.poll(() => window.viewTitle()).toMatch(/filtered/i);
  await expect.poll(labels).not.toContain('healthy');
  expect(await labels()).toEqual(expect.arrayContaining(['ailing', 'birch', 'missing']));

  await watch([ailing.path, healthy.path], 1);
  birch.toolResult('t1', 'ok').reply({ text: 'Done.' });
  await expect.poll(() => window.welcomeText()).toContain('Nothing needs attention.');
  await window.clickInView('Show All Agents');
  await expect.poll(labels).toEqual(['ailing', 'birch', 'healthy', 'apple']);
});

test('F8 goes on from a dismissed alarm, even once the filter has taken its row', async () => {
  const ws = workspace();
  for (const [index, name] of ['ash', 'birch', 'cedar', 'damson'].entries())
    inToolCall(ws, name, { ageMs: (index + 1) * HOUR });
  await watch([ws.path], 4);
  await window.runCommand(FILTER);
  await find('birch');
  await press('Delete');
  await expect.poll(labels).not.toContain('birch');
  await press('F8');
  await expect.poll(selected).toBe('cedar');
});

test('the status bar stays with the selected agent while the tree reorders', async () => {
  const ws = workspace();
  asked(ws, 'chosen', { ageMs: 9 * HOUR }).reply({ text: 'Done.', usage: usageOf(20_000) });
  await watch([ws.path], 0);
  await window.clickRow('chosen');
  await expect.poll(() => window.statusItem('context')).toMatchObject({ text: 'chosen 10%' });
  const shown = await window.recordStatusItem('context');
  for (const name of ['ash', 'birch', 'cedar']) {
    inToolCall(ws, name);
    await expect.poll(() => window.row({ label: BANNER, under: name })).toBeDefined();
  }
  expect(await shown()).toEqual(['chosen 10%']);
});

test('keys on a banner act on its agent, open nothing, and leave the keyboard in the tree', async () => {
  const ws = workspace();
  for (const [index, name] of ['ash', 'birch'].entries())
    inToolCall(ws, name, { ageMs: (index + 1) * HOUR }).log('last words');
  await watch([ws.path], 2);
  await window.runCommand('View: Close All Editors');
  await find('ash');
  for (let row = 0; row < 4; row++) await press('ArrowDown');

  await press('Control+Enter');
  expect((await window.inputBox.read()).title).toContain('birch');
  await window.inputBox.cancel();
  await expect.poll(() => window.treeHasFocus()).toBe(true);
  await press('Delete');
  await expect.poll(async () => (await window.row('birch'))?.description).toContain('dismissed');
  expect(await window.treeHasFocus()).toBe(true);
  expect(await window.tabs()).toEqual(['ash']);
});

test('typing and saving in an opened log changes no file, and the log is followed', async () => {
  const ws = workspace();
  const birch = inToolCall(ws, 'birch').log('last words').log('litany: notice: harmless');
  const written = readFileSync(birch.logPath, 'utf8');
  await watch([ws.path], 1);
  await window.clickRow(BANNER);
  await expect
    .poll(() => window.activeEditor())
    .toMatchObject({ title: 'driver.log', cursorText: 'last words' });

  await window.page.locator('.editor-instance .view-lines').click();
  await window.page.keyboard.type('oops');
  await window.runCommand('File: Save All Files');
  await window.page.locator('.editor-instance .view-lines').click();
  await press('Control+s');
  const growth = Array.from({ length: 100 }, (_, index) => `line ${index}\n`).join('');
  appendFileSync(birch.logPath, growth);
  await expect.poll(async () => (await window.activeEditor())?.text).toContain('line 99');
  expect(readFileSync(birch.logPath, 'utf8')).toBe(written + growth);
  await window.runCommand('View: Close All Editors');
});

test('an added folder is removed from a row, which names all that it holds, or from the palette', async () => {
  const [folder, single] = [scratch(), workspace('single')];
  for (const ws of [workspace('east', folder), workspace('west', folder), single])
    answered(ws, 'apple');
  await watch([folder, single.path], 0);
  await window.contextMenu('west', 'Remove Folder', 'dialog');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('2 sources: east, west');
  await window.clickDialogButton('Remove Folder');
  await expect.poll(labels).toEqual(['single', 'apple']);

  await window.runCommand('Remove Folder');
  await window.quickPick.pick(single.path);
  await expect.poll(() => window.welcomeText()).toContain('No agents yet');
  expect(existsSync(single.path)).toBe(true);
});

test('an error with a button leaves the screen by itself', async () => {
  const ws = workspace();
  inToolCall(ws, 'birch');
  editor.changeSettings({ 'foundling.executables.litany': join(scratch(), 'missing') });
  await watch([ws.path], 1);
  await window.clickInlineAction(BANNER, 'Revive Agent…');
  await window.inputBox.submit();
  const buttons = async () => (await window.toasts()).flatMap((toast) => toast.buttons);
  await expect.poll(buttons).toContain('Try Again');
  await expect.poll(buttons).not.toContain('Try Again');
});
