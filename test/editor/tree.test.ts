import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { rawFrame } from '../support/frames';
import { answered, asked, inToolCall } from '../support/litany';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { usageOf } from '../support/stand-ins/litany/workspace';
import { HOUR, scratch } from '../support/world';
import { createWorkspace, test, type Watch } from './support/fixtures';
import type { EditorWindow } from './support/window';

const FILTER = 'Toggle Showing Only What Needs Attention';
const BANNER = 'Tool call has no driver';

/** Watches agents that died in a tool call, and waits until they show, in this order, with their banners. */
async function watchAlarms(window: EditorWindow, watch: Watch, names: string[]) {
  const ws = createWorkspace();
  for (const [index, name] of names.entries())
    inToolCall(ws, name, { ageMs: (index + 1) * HOUR }).log('last words');
  await watch([ws.path]);
  await expect
    .poll(() => window.labels())
    .toEqual(['orchard', ...names.flatMap((name) => [name, BANNER, ''])]);
}

async function find(window: EditorWindow, name: string) {
  await window.runCommand('Find Agent…');
  await expect.poll(() => window.quickPick.items()).not.toEqual([]);
  await window.quickPick.filter(name);
  await window.quickPick.pick(name);
  await expect.poll(() => window.selectedLabel()).toBe(name);
}

describe.each([true, false])('a long, scrolled tree, with sticky scroll %s', (sticky) => {
  /** Three dsh homes, each with 12 alarms, 12 finished sessions and 12 that were never prompted. */
  async function scrolledTree(window: EditorWindow, watch: Watch) {
    const folder = scratch();
    for (const home of ['east', 'north', 'west']) {
      for (let index = 10; index < 22; index++) {
        const options = { cwd: folder, ageMs: index * HOUR, frame: rawFrame };
        const blank = () => SessionWriter.create(join(folder, home), options);
        const prompted = (title: string) => blank().prompt('Go.').title(title).header('initial');
        blank();
        // A call gives each alarm three rows, and the tests count on how far that scrolls.
        prompted(`${home}-dead-${index}`).reply({
          calls: [{ id: 'c', name: 'bash', input: { command: 'make' } }],
        });
        prompted(`${home}-done-${index}`).reply({ text: 'Done.' }).end();
      }
    }
    await window.page.setViewportSize({ width: 1280, height: 800 });
    await watch([folder], {
      'workbench.tree.enableStickyScroll': sticky,
      'foundling.showHidden': true,
    });
    await expect.poll(() => window.activityBadge()).toBe('36');
    await find(window, 'north-dead-12');
  }

  /** Overlapping rows share an index, and those that failed to draw leave a hole or a blank. */
  async function expectIntact(window: EditorWindow) {
    expect(
      window.consoleErrors.filter((text) => /TreeError|domNode|bad scroll/.test(text)),
    ).toEqual([]);
    const rows = await window.rows();
    expect(rows.map(({ index }) => index)).toEqual(rows.map((_, at) => rows[0].index + at));
  }

  test('survives the filter', async ({ window, watch }) => {
    await scrolledTree(window, watch);
    await window.runCommand(FILTER);
    await expect.poll(() => window.labels()).toContain('west');
    await expectIntact(window);
    await window.runCommand(FILTER);
    await expect.poll(() => window.labels()).not.toContain('west');
    await expectIntact(window);
  });

  test('survives losing rows in the middle of a scroll', async ({ window, watch }) => {
    await scrolledTree(window, watch);
    await window.whileScrolling(async () => {
      for (let toggle = 0; toggle < 4; toggle++) {
        const before = await window.listHeight();
        await window.runCommand(FILTER);
        await expect.poll(() => window.listHeight()).not.toBe(before);
      }
    });
    await expectIntact(window);
  });

  test('survives Dismiss All', async ({ window, watch }) => {
    await scrolledTree(window, watch);
    await window.runCommand('Dismiss All');
    await expect.poll(() => window.labels()).toContain('west');
    await expectIntact(window);
  });

  test('survives changes made while the view is closed', async ({ editor, window, watch }) => {
    await scrolledTree(window, watch);
    await window.runCommand('View: Toggle Primary Side Bar Visibility');
    editor.changeSettings({ 'foundling.showHidden': false });
    await window.runCommand('Dismiss All');
    await expect.poll(() => window.activityBadge()).toBe('');
    await window.openView();
    await expect.poll(() => window.labels()).toContain('west');
    await expectIntact(window);
  });
});

test('the filter shows that it is on, and leaves out healthy sources but not broken ones', async ({
  window,
  watch,
}) => {
  const [ailing, healthy] = [createWorkspace('ailing'), createWorkspace('healthy')];
  inToolCall(ailing, 'birch');
  asked(ailing, 'stopped').mark('abandoned');
  answered(healthy, 'apple');
  await watch([ailing.path, healthy.path, join(scratch(), 'missing')]);
  await expect.poll(() => window.activityBadge()).toBe('1');
  await expect.poll(() => window.labels()).toEqual(expect.arrayContaining(['healthy', 'stopped']));
  await window.clickInView(FILTER);
  await expect.poll(() => window.viewTitle()).toMatch(/filtered/i);
  await expect.poll(() => window.labels()).not.toContain('healthy');
  await expect.poll(() => window.labels()).not.toContain('stopped');
  expect(await window.labels()).toEqual(expect.arrayContaining(['ailing', 'birch', 'missing']));
});

test('a filter that leaves nothing says so, and offers to show all', async ({ window, watch }) => {
  const [ailing, healthy] = [createWorkspace('ailing'), createWorkspace('healthy')];
  const birch = inToolCall(ailing, 'birch');
  answered(healthy, 'apple');
  await watch([ailing.path, healthy.path]);
  await expect.poll(() => window.activityBadge()).toBe('1');
  await window.clickInView(FILTER);
  birch.toolResult('t1', 'ok').reply({ text: 'Done.' });
  await expect.poll(() => window.welcomeText()).toContain('Nothing needs attention.');
  await window.clickInView('Show All Agents');
  await expect.poll(() => window.labels()).toEqual(['ailing', 'birch', 'healthy', 'apple']);
});

test("the title bar's Find Agent asks, even while a row is focused", async ({ window, ws }) => {
  for (const name of ['ash', 'birch']) answered(ws, name);
  await expect.poll(() => window.labels()).toHaveLength(3);
  await window.clickRow('ash');
  await window.clickInView('Find Agent…');
  await window.quickPick.pick('birch');
  await expect.poll(() => window.selectedLabel()).toBe('birch');
});

test('the next alarm is reached from the palette, and then by F8', async ({ window, watch }) => {
  await watchAlarms(window, watch, ['ash', 'birch']);
  await window.runCommand('Go to Next Agent Needing Attention');
  await expect.poll(() => window.selectedLabel()).toBe('ash');
  await window.page.keyboard.press('F8');
  await expect.poll(() => window.selectedLabel()).toBe('birch');
});

test('Delete dismisses the row that the keyboard is on, not the selected one', async ({
  window,
  watch,
}) => {
  await watchAlarms(window, watch, ['ash', 'birch', 'cedar']);
  await window.clickRow('ash');
  for (let row = 0; row < 3; row++) await window.page.keyboard.press('ArrowDown');
  await window.page.keyboard.press('Delete');
  await expect
    .poll(async () =>
      (await window.rows()).filter(({ badge }) => badge.startsWith('!')).map(({ label }) => label),
    )
    .toEqual(['ash', 'cedar']);
});

test('F8 goes on from a dismissed alarm, even once the filter has taken its row', async ({
  window,
  watch,
}) => {
  await watchAlarms(window, watch, ['ash', 'birch', 'cedar', 'damson']);
  await window.runCommand(FILTER);
  await find(window, 'birch');
  await window.page.keyboard.press('Delete');
  await expect.poll(() => window.labels()).not.toContain('birch');
  await window.page.keyboard.press('F8');
  await expect.poll(() => window.selectedLabel()).toBe('cedar');
});

test('the status bar stays with the selected agent while the tree reorders', async ({
  window,
  watch,
}) => {
  const ws = createWorkspace();
  asked(ws, 'chosen', { ageMs: 9 * HOUR }).reply({ text: 'Done.', usage: usageOf(20_000) });
  await watch([ws.path]);
  await window.clickRow('chosen');
  await expect.poll(() => window.statusItem('context')).toMatchObject({ text: 'chosen 10%' });
  const shown = await window.recordStatusItem('context');
  for (const name of ['ash', 'birch', 'cedar']) {
    inToolCall(ws, name);
    await expect.poll(() => window.row({ label: BANNER, under: name })).toBeDefined();
  }
  expect(await shown()).toEqual(['chosen 10%']);
});

test('keys on a banner act on its agent, open nothing, and leave the keyboard in the tree', async ({
  window,
  watch,
}) => {
  await watchAlarms(window, watch, ['ash', 'birch']);
  await find(window, 'ash');
  for (let row = 0; row < 4; row++) await window.page.keyboard.press('ArrowDown');

  await window.page.keyboard.press('Control+Enter');
  expect((await window.inputBox.read()).title).toContain('birch');
  await window.inputBox.cancel();
  await expect.poll(() => window.treeHasFocus()).toBe(true);
  await window.page.keyboard.press('Delete');
  await expect.poll(async () => (await window.row('birch'))?.description).toContain('dismissed');
  expect(await window.treeHasFocus()).toBe(true);
  expect(await window.tabs()).toEqual(['ash']);
});

test('typing and saving in an opened log changes no file, and the log is followed', async ({
  window,
  watch,
}) => {
  const ws = createWorkspace();
  const birch = inToolCall(ws, 'birch').log('last words').log('litany: notice: harmless');
  const written = readFileSync(birch.logPath, 'utf8');
  await watch([ws.path]);
  await expect.poll(() => window.activityBadge()).toBe('1');
  await window.clickRow(BANNER);
  await expect
    .poll(() => window.activeEditor())
    .toMatchObject({ title: 'driver.log', cursorText: 'last words' });

  await window.page.locator('.editor-instance .view-lines').click();
  await window.page.keyboard.type('oops');
  await window.runCommand('File: Save All Files');
  await window.page.locator('.editor-instance .view-lines').click();
  await window.page.keyboard.press('Control+s');
  const growth = Array.from({ length: 100 }, (_, index) => `line ${index}\n`).join('');
  appendFileSync(birch.logPath, growth);
  await expect.poll(async () => (await window.activeEditor())?.text).toContain('line 99');
  expect(readFileSync(birch.logPath, 'utf8')).toBe(written + growth);
});
