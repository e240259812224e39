import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { installStandIn } from '../../src/demo/install';
import { returnResult } from '../../src/demo/litany/endings';
import { endStandIns } from '../../src/demo/litany/processes';
import { standInBundle } from '../support/bundle';
import { killDriver, longTool, mailOf, sendersOf } from '../support/drivers';
import { answered, asked, inToolCall } from '../support/litany';
import { passHeldCall, setScript } from '../support/stand-ins/litany/script';
import { Workspace } from '../support/stand-ins/litany/workspace';
import { holdLock } from '../support/world';
import { launchEditor } from './support/editor';
import type { EditorWindow } from './support/window';

const THROTTLED = { kind: 'provider', status: 429, message: 'Rate limit reached.' };

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'foundling-test-')));
const ws = Workspace.create(join(folder, 'orchard'));
const standIn = installStandIn(join(folder, 'bin'), standInBundle());
/** While this file exists, the engine does its work and then hangs. */
const hang = join(folder, 'hang');
const engine = join(folder, 'litany');
let editor: Awaited<ReturnType<typeof launchEditor>>;
let window: EditorWindow;

const toasts = (of = window) =>
  expect.poll(async () => (await of.toasts()).map(({ text }) => text).join('\n'));
const page = (selector: string, of = window) => of.webview().locator(selector);
const textOf = (selector: string) => expect.poll(() => page(selector).textContent());
const draftOf = (of = window) => expect.poll(() => page('#draft', of).inputValue());

async function inspect(name: string, of = window) {
  await of.clickRow(name);
  await expect.poll(() => page('h1', of).textContent()).toContain(name);
}

beforeAll(async () => {
  const script = `#!/bin/sh\n'${standIn}' "$@" || exit\nwhile [ -e '${hang}' ]; do sleep 0.1; done\n`;
  writeFileSync(engine, script, { mode: 0o755 });
  editor = await launchEditor({
    settings: {
      'foundling.roots': [ws.path],
      'foundling.executables.litany': engine,
      'foundling.notifications': false,
    },
    viewport: { width: 1280, height: 1100 },
  });
  window = await editor.openWindow();
  await window.openView();
});

afterEach(async () => {
  await window.runCommand('Dismiss All');
  await window.clearToasts();
});

afterAll(async () => {
  await endStandIns(ws.path);
  rmSync(folder, { recursive: true, maxRetries: 5 });
});

test('a child is killed and revived, and its parent goes on with its result', async () => {
  const parent = answered(ws, 'jasmine');
  const child = asked(ws, 'digger', { parent });
  setScript(parent, [{ kind: 'answer', text: 'The hole is ready.' }]);
  setScript(child, [
    longTool(),
    { kind: 'tool', writes: { 'hole.txt': 'deep' } },
    { kind: 'answer', text: 'Dug.' },
  ]);
  // The driver is started as the engine would, with no word from the person.
  execFileSync('setsid', ['-f', standIn, 'advance', ws.path, child.id], { stdio: 'ignore' });
  await expect.poll(() => child.transcript.unansweredCalls()).toHaveLength(1);
  killDriver(child);

  await window.clickInlineAction('Tool call has no driver', 'Revive Agent…');
  expect((await window.inputBox.read()).message).toContain('under the name of jasmine');
  await window.inputBox.submit();
  await toasts().toContain('Revived digger.');
  await expect.poll(() => mailOf(parent).at(-1)).toBe('Dug.');
  expect(sendersOf(child)).toEqual([parent.id, parent.id]);
  await inspect('jasmine');
  await textOf('#entries').toContain('The hole is ready.');
  expect(existsSync(join(parent.worktree, 'hole.txt'))).toBe(true);
  await expect.poll(() => window.activityBadge()).toBe('');
});

test('a revival under a lasting 429 shows as progress, blocks nothing, and is reported as failed', async () => {
  setScript(asked(ws, 'gage').fail(THROTTLED), [{ kind: 'fail', error: THROTTLED, retryMs: 4000 }]);
  await window.clickInlineAction({ label: /no driver/, under: 'gage' }, 'Revive Agent…');
  await window.inputBox.submit();
  await toasts().toContain('Reviving gage: waiting for its model to answer');
  await inspect('gage');
  await toasts().toMatch(/Reviving gage failed.*Rate limit reached/);
  await toasts().not.toContain('Revived');
  await expect.poll(async () => (await window.row('gage'))?.description).toContain('rate-limited');
});

test('Resume Without a Message has a held call asked about again', async () => {
  const ivy = inToolCall(ws, 'ivy').hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' });
  await expect.poll(() => window.row('ivy')).toMatchObject({ badge: '!◆' });
  await window.contextMenu('ivy', 'Resume Without a Message');
  await toasts().toContain('The call of ivy is still held');
  passHeldCall(ivy);
  await window.contextMenu('ivy', 'Resume Without a Message');
  await toasts().toContain('Revived ivy.');
  expect(mailOf(ivy)).toHaveLength(1);
});

test('a child whose files the engine will drop is warned of, however it is revived', async () => {
  const parent = answered(ws, 'juniper');
  const child = asked(ws, 'picker', { parent }).commit('work', { 'basket.txt': 'full' });
  child.reply();
  returnResult(child, 'Done.', 'final-response', parent);
  parent.deliver().reply();
  child.mail('More.', { from: parent.id });
  await window.clickInlineAction({ label: /no driver/, under: 'picker' }, 'Revive Agent…');
  expect((await window.inputBox.read()).message).toMatch(/under the name of juniper.*drop/);
  await window.inputBox.cancel();
  await window.runCommand('Revive All…');
  await expect.poll(async () => (await window.quickPick.items())[0]?.detail).toContain('drop');
  await window.page.keyboard.press('Escape');
  await window.contextMenu('picker', 'Resume Without a Message');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('drop');
  await window.clickDialogButton('Cancel');
});

test('Escape keeps what was typed', async () => {
  answered(ws, 'quince');
  await window.contextMenu('quince', 'Send Message…');
  await window.inputBox.fill('Half a thought');
  await window.inputBox.cancel();
  await window.contextMenu('quince', 'Send Message…');
  expect((await window.inputBox.read()).value).toBe('Half a thought');
  await window.inputBox.cancel();
});

test('Revive All finds a missing engine first, and leaves out what must be mended', async () => {
  const killed = asked(ws, 'killed');
  const refused = asked(ws, 'refused').fail({ kind: 'auth', message: 'bad key' });
  await expect.poll(() => window.activityBadge()).toBe('2');
  renameSync(engine, `${engine}.away`);
  await window.runCommand('Revive All…');
  await toasts().toContain('is not an executable file');
  renameSync(`${engine}.away`, engine);

  await window.runCommand('Revive All…');
  await expect.poll(() => window.quickPick.items()).toHaveLength(2);
  await window.page.keyboard.press('Enter');
  await window.inputBox.submit();
  await toasts().toContain('Revived 1 of 1 agent.');
  expect([killed, refused].map((agent) => mailOf(agent).length)).toEqual([2, 1]);
});

test('a dismissal ends when a driver comes, though it leaves no trace', async () => {
  const birch = inToolCall(ws, 'birch');
  await expect.poll(() => window.activityBadge()).toBe('1');
  await window.contextMenu('birch', 'Dismiss');
  await expect.poll(() => window.activityBadge()).toBe('');
  const driver = await holdLock(birch.inbox);
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '●' });
  await driver.kill();
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '!○' });
});

test('a window with notifications off leaves the telling to one that has them on', async () => {
  const other = join(folder, 'project');
  mkdirSync(join(other, '.vscode'), { recursive: true });
  writeFileSync(join(other, '.vscode/settings.json'), '{"foundling.notifications": true}');
  asked(ws, 'elder');
  await expect.poll(() => window.activityBadge()).toBe('1');
  const second = await editor.openWindow(other);
  onTestFinished(() => second.close());
  await toasts(second).toContain('elder');
});

test('the composer lets go of a text once it is taken, in every window, whatever follows', async () => {
  const fern = answered(ws, 'fern');
  setScript(fern, [{ kind: 'crash', words: 'no adapter' }]);
  await inspect('fern');
  await page('#draft').fill('Only once.');
  await page('#draft').blur();
  const second = await editor.openWindow();
  onTestFinished(() => second.close());
  await second.openView();
  await inspect('fern', second);
  await draftOf(second).toBe('Only once.');

  await page('#send').click();
  await textOf('#outcome').toMatch(/no adapter.*was delivered/);
  await draftOf().toBe('');
  await second.page.bringToFront();
  await draftOf(second).toBe('');
});

test('a reload during a send comes back on the same agent, without the text', async () => {
  const [, damson] = ['elm', 'damson'].map((name) => answered(ws, name));
  await inspect('elm');
  await inspect('damson');
  writeFileSync(hang, '');
  onTestFinished(() => rmSync(hang));
  await page('#draft').fill('On its way.');
  await page('#send').click();
  await expect.poll(() => mailOf(damson)).toContain('On its way.');
  await window.reload();
  await textOf('h1').toContain('damson');
  await textOf('#entries').toContain('On its way.');
  await draftOf().toBe('');
});

test('a root that is moved away is not watched, and one that is removed leaves no buttons', async () => {
  asked(ws, 'olive');
  await window.openView();
  await inspect('olive');
  await expect.poll(() => page('#actions button').count()).toBeGreaterThan(1);
  renameSync(ws.path, `${ws.path}.away`);
  await expect
    .poll(async () => (await window.statusItem('blind'))?.text)
    .toBe('Not watching orchard');
  renameSync(`${ws.path}.away`, ws.path);
  await expect.poll(() => window.statusItem('blind')).toBeUndefined();

  editor.changeSettings({ 'foundling.roots': [] });
  await textOf('#problem').toContain('no longer being watched');
  expect(await page('#actions button').count()).toBe(0);
  expect(await page('#send').isDisabled()).toBe(true);
});
