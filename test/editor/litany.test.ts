import { mkdtempSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installStandIn } from '../../src/demo/install';
import { endStandIns } from '../../src/demo/litany/processes';
import { standInBundle } from '../support/bundle';
import { driverOf, killDriver, longTool, mailOf, message } from '../support/drivers';
import { answered, asked, inToolCall } from '../support/litany';
import { Workspace, compactingAt, usageOf } from '../support/stand-ins/litany/workspace';
import { HOUR } from '../support/world';
import { launchEditor } from './support/editor';
import type { EditorWindow } from './support/window';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'foundling-test-')));
const ws = Workspace.create(join(folder, 'orchard'), { workflow: compactingAt(75) });
let window: EditorWindow;
let engine: string;

const toastTexts = async () => (await window.toasts()).map(({ text }) => text).join('\n');

beforeAll(async () => {
  const editor = await launchEditor({
    settings: { 'foundling.roots': [folder], 'foundling.notifications': false },
    viewport: { width: 1280, height: 1000 },
  });
  engine = installStandIn(join(editor.home, '.cargo/bin'), standInBundle());
  window = await editor.openWindow();
});

afterAll(async () => {
  await endStandIns(ws.path);
  rmSync(folder, { recursive: true, maxRetries: 5 });
});

test('the count and the status bar work before the view has been opened', async () => {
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
});

test('from a killed driver to a revived agent', async () => {
  const birch = answered(ws, 'birch');
  await message(engine, birch, [longTool(84_000), longTool(132_000)]);
  await window.openView();
  await expect
    .poll(() => window.row('birch'))
    .toMatchObject({ badge: '●', description: 'working · 42%' });
  await window.clickRow('birch');

  birch.log('litany advance: last words').log('litany: notice: harmless');
  killDriver(birch);
  await expect
    .poll(() => window.row({ label: /no driver/, under: 'birch' }))
    .toMatchObject({ label: 'Tool call has no driver' });
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '!○', selected: true });
  expect(await window.activityBadge()).toBe('1');

  await window.clickRow('Tool call has no driver');
  await expect
    .poll(() => window.activeEditor())
    .toMatchObject({ title: 'driver.log', cursorText: 'litany advance: last words' });

  await window.runCommand('Revive Agent…');
  await window.quickPick.pick('birch');
  expect((await window.inputBox.read()).value).toContain('interrupted during a tool call');
  await window.inputBox.submit('Carry on.');
  await expect.poll(toastTexts).toContain('Revived birch.');
  await expect.poll(() => window.row(/no driver/)).toBeUndefined();
  await expect
    .poll(() => window.statusItem('context'))
    .toMatchObject({ text: 'birch 66%', kind: 'warning' });
  expect(mailOf(birch).at(-1)).toBe('Carry on.');
});

test('a new alarm opens the folded rows above it, and other folds are kept', async () => {
  const [jasmine, juniper] = [answered(ws, 'jasmine'), answered(ws, 'juniper')];
  const digger = answered(ws, 'digger', { parent: jasmine });
  answered(ws, 'picker', { parent: juniper });
  await window.setExpanded('juniper', true);
  await expect.poll(() => window.row('jasmine')).toMatchObject({ expanded: false });
  digger.mail('Dig.');
  await expect
    .poll(() => window.row({ label: 'Message has no driver', under: 'digger' }))
    .toBeDefined();
  expect(await window.row('jasmine')).toMatchObject({ description: '1 child needs you' });
  expect(await window.row('juniper')).toMatchObject({ expanded: true });
  digger.reply();
  await expect.poll(() => window.activityBadge()).toBe('');
});

test('typed text survives a failed revival', async () => {
  const elm = inToolCall(ws, 'elm');
  renameSync(engine, `${engine}.away`);
  await window.clickInlineAction({ label: /no driver/, under: 'elm' }, 'Revive Agent…');
  await window.inputBox.submit('Words worth keeping.');
  await expect.poll(toastTexts).toContain('No litany engine was found');
  renameSync(`${engine}.away`, engine);
  await window.clickToastButton('No litany engine', 'Try Again');
  expect((await window.inputBox.read()).value).toBe('Words worth keeping.');
  await window.inputBox.submit();
  await expect.poll(toastTexts).toContain('Revived elm.');
  await expect.poll(() => driverOf(elm)).toBeUndefined();
  await window.clearToasts();
});

test("agents' text stays text on every surface", async () => {
  const markup =
    '$(zap) [x](command:workbench.action.reloadWindow) **b** <i>i</i> https://example.com';
  const agent = asked(ws, `\x1b[31m${markup}`, { goal: `# ${markup}` }).log(`\x1b[1m${markup}`);
  agent.mark('budget-exhausted');
  await expect.poll(() => window.row({ label: /no driver/, under: markup })).toBeDefined();
  expect((await window.rows()).map(({ description }) => description)).toContain(markup);

  const tooltip = await window.hover(markup);
  expect(tooltip).toMatchObject({ links: [], icons: [] });
  expect(tooltip.text.split(markup)).toHaveLength(4);

  await window.clickRow(markup);
  await expect
    .poll(() => window.statusItem('context'))
    .toMatchObject({ text: expect.stringContaining('$(zap) [x]'), icons: ['dashboard'] });
  expect(await window.hoverStatusItem('context')).toMatchObject({ links: [], icons: [] });

  await window.runCommand('Revive Agent…');
  await expect
    .poll(async () => (await window.quickPick.items())[0])
    .toMatchObject({ label: markup, icons: [] });
  await window.quickPick.pick(markup);
  await window.inputBox.submit();
  await expect.poll(toastTexts).toContain('Raise the budget');
  const toast = (await window.toasts()).find(({ text }) => text.includes('Raise the budget'))!;
  expect(toast.text.replaceAll('\u200b', '')).toContain(markup);
  expect(toast).toMatchObject({ links: [], buttons: ['Send Anyway'] });
});
