import { renameSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { driverOf, killDriver, longTool, mailOf, message, toolsIn } from '../support/drivers';
import { answered, asked, inToolCall } from '../support/litany';
import { usageOf, type Workspace } from '../support/stand-ins/litany/workspace';
import { HOUR, scratch } from '../support/world';
import { expectToasts, test } from './support/fixtures';

const BANNER = 'Tool call has no driver';

test('the count and the status bar work before the view has been opened', async ({
  editor,
  ws,
}) => {
  const window = await editor.openWindow(scratch());
  const agent = asked(ws, 'early', { ageMs: HOUR });
  agent.reply({ calls: [{ id: 't1' }], usage: usageOf(20_000) });
  await expect.poll(() => window.activityBadge()).toBe('1');
  await expect
    .poll(() => window.statusItem('context'))
    .toMatchObject({ text: 'early 10%', kind: 'plain' });
  agent.toolResult('t1', 'ok').reply({ text: 'Done.', usage: usageOf(160_000) });
  await expect.poll(() => window.activityBadge()).toBe('');
  await expect
    .poll(() => window.statusItem('context'))
    .toMatchObject({ text: 'early 80%', kind: 'error' });
  expect(await window.viewTitle()).not.toMatch(/foundling/i);
});

test('a working agent that is killed gets a banner, and stays selected', async ({
  window,
  ws,
  engine,
}) => {
  const birch = answered(ws, 'birch');
  await message(engine, birch, [longTool(84_000)]);
  await expect
    .poll(() => window.row('birch'))
    .toMatchObject({ badge: '●', description: 'working · 42%' });
  await window.clickRow('birch');

  killDriver(birch);
  await expect
    .poll(() => window.row({ label: /no driver/, under: 'birch' }))
    .toMatchObject({ label: BANNER });
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '!○', selected: true });
  await expect.poll(() => window.activityBadge()).toBe('1');
});

test("a click on a banner opens the log at the driver's last words", async ({ window, ws }) => {
  inToolCall(ws, 'birch').log('litany advance: last words').log('litany: notice: harmless');
  await window.clickRow(BANNER);
  await expect
    .poll(() => window.activeEditor())
    .toMatchObject({ title: 'driver.log', cursorText: 'litany advance: last words' });
});

test('a killed agent is revived from the palette, and goes on', async ({ window, ws, engine }) => {
  const birch = answered(ws, 'birch');
  await message(engine, birch, [longTool(84_000), longTool(132_000)]);
  await expect.poll(() => toolsIn(ws)).toBe(1);
  killDriver(birch);
  await expect.poll(() => window.row(BANNER)).toBeDefined();

  await window.runCommand('Revive Agent…');
  await window.quickPick.pick('birch');
  await window.clickDialogButton('Revive Anyway');
  expect((await window.inputBox.read()).value).toContain('interrupted during a tool call');
  await window.inputBox.submit('Carry on.');
  await expectToasts(window).toContain('Revived birch.');
  await expect.poll(() => window.row(/no driver/)).toBeUndefined();
  await expect
    .poll(() => window.statusItem('context'))
    .toMatchObject({ text: 'birch 66%', kind: 'warning' });
  expect(mailOf(birch).at(-1)).toBe('Carry on.');
});

test('a new alarm opens the folded rows above it, and other folds are kept', async ({
  window,
  ws,
}) => {
  const [jasmine, juniper] = [answered(ws, 'jasmine'), answered(ws, 'juniper')];
  const digger = answered(ws, 'digger', { parent: jasmine });
  answered(ws, 'picker', { parent: juniper });
  await window.setExpanded('juniper', true);
  await expect.poll(() => window.row('jasmine')).toMatchObject({ expanded: false });
  digger.mail('Dig.');
  await expect
    .poll(() => window.row({ label: 'Message has no driver', under: 'digger' }))
    .toBeDefined();
  await expect
    .poll(() => window.row('jasmine'))
    .toMatchObject({ description: '1 child needs you' });
  expect(await window.row('juniper')).toMatchObject({ expanded: true });
  digger.reply();
  await expect.poll(() => window.activityBadge()).toBe('');
});

test('typed text survives a failed revival', async ({ window, ws, engine }) => {
  const elm = inToolCall(ws, 'elm');
  renameSync(engine, `${engine}.away`);
  await window.clickInlineAction({ label: /no driver/, under: 'elm' }, 'Revive Agent…');
  await window.inputBox.submit('Words worth keeping.');
  await expectToasts(window).toContain('No litany engine was found');
  renameSync(`${engine}.away`, engine);
  await window.clickToastButton('No litany engine', 'Try Again');
  expect((await window.inputBox.read()).value).toBe('Words worth keeping.');
  await window.inputBox.submit();
  await expectToasts(window).toContain('Revived elm.');
  await expect.poll(() => driverOf(elm)).toBeUndefined();
});

describe("agents' text stays text", () => {
  const MARKUP =
    '$(zap) [x](command:workbench.action.reloadWindow) **b** <i>i</i> https://example.com';
  const ITS_BANNER = { label: 'Budget is spent', under: MARKUP };

  function addMarkupAgent(ws: Workspace) {
    const agent = asked(ws, `\x1b[31m${MARKUP}`, { goal: `# ${MARKUP}` }).log(`\x1b[1m${MARKUP}`);
    agent.mark('budget-exhausted');
  }

  test('in its rows and its tooltip', async ({ window, ws }) => {
    addMarkupAgent(ws);
    await expect.poll(() => window.row(ITS_BANNER)).toBeDefined();
    await expect
      .poll(async () => (await window.rows()).map(({ description }) => description))
      .toContain(MARKUP);
    const tooltip = await window.hover(MARKUP);
    expect(tooltip).toMatchObject({ links: [], icons: [] });
    expect(tooltip.text.split(MARKUP)).toHaveLength(4);
  });

  test('in the status bar', async ({ window, ws }) => {
    addMarkupAgent(ws);
    await window.clickRow(MARKUP);
    await expect
      .poll(() => window.statusItem('context'))
      .toMatchObject({ text: expect.stringContaining('$(zap) [x]'), icons: ['dashboard'] });
    expect(await window.hoverStatusItem('context')).toMatchObject({ links: [], icons: [] });
  });

  test('in the picker and in a notification', async ({ window, ws }) => {
    addMarkupAgent(ws);
    await expect.poll(() => window.row(ITS_BANNER)).toBeDefined();
    await window.runCommand('Revive Agent…');
    await expect
      .poll(async () => (await window.quickPick.items())[0])
      .toMatchObject({ label: MARKUP, icons: [] });
    await window.quickPick.pick(MARKUP);
    await window.inputBox.submit();
    await expectToasts(window).toContain('Raise the budget');
    const toast = (await window.toasts()).find(({ text }) => text.includes('Raise the budget'))!;
    expect(toast.text.replaceAll('\u200b', '')).toContain(MARKUP);
    expect(toast).toMatchObject({ links: [], buttons: ['Send Anyway'] });
  });
});
