import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { returnResult } from '../../src/demo/litany/endings';
import {
  driverOf,
  killDriver,
  longTool,
  mailOf,
  message,
  sendersOf,
  toolsIn,
} from '../support/drivers';
import { answered, asked, inToolCall } from '../support/litany';
import { passHeldCall, setScript } from '../support/stand-ins/litany/script';
import type { Workspace } from '../support/stand-ins/litany/workspace';
import { scratch } from '../support/world';
import { createWorkspace, expectInInspector, expectToasts, test } from './support/fixtures';

const THROTTLED = { kind: 'provider', status: 429, message: 'Rate limit reached.' };

test('a child is killed and revived, and its parent goes on with its result', async ({
  window,
  ws,
  engine,
}) => {
  const parent = answered(ws, 'jasmine');
  const child = asked(ws, 'digger', { parent });
  setScript(parent, [{ kind: 'answer', text: 'The hole is ready.' }]);
  setScript(child, [
    longTool(),
    { kind: 'tool', writes: { 'hole.txt': 'deep' } },
    { kind: 'answer', text: 'Dug.' },
  ]);
  // The driver is started as the engine would, with no word from the person.
  execFileSync('setsid', ['-f', engine, 'advance', ws.path, child.id], { stdio: 'ignore' });
  await expect.poll(() => toolsIn(ws)).toBe(1);
  killDriver(child);

  await window.clickInlineAction('Tool call has no driver', 'Revive Agent…', 'dialog');
  await window.clickDialogButton('End It and Revive');
  expect((await window.inputBox.read()).message).toContain('under the name of jasmine');
  await window.inputBox.submit();
  await expectToasts(window).toContain('Revived digger.');
  await expect.poll(() => mailOf(parent).at(-1)).toBe('Dug.');
  expect(sendersOf(child)).toEqual([parent.id, parent.id]);
  await window.inspect('jasmine');
  await expectInInspector(window, '#entries').toContain('The hole is ready.');
  expect(existsSync(join(parent.worktree, 'hole.txt'))).toBe(true);
  await expect.poll(() => window.activityBadge()).toBe('');
});

test('a revival under a lasting 429 shows as progress, blocks nothing, and is reported as failed', async ({
  window,
  ws,
}) => {
  setScript(asked(ws, 'gage').fail(THROTTLED), [{ kind: 'fail', error: THROTTLED, retryMs: 4000 }]);
  await window.clickInlineAction({ label: 'Rate limit reached', under: 'gage' }, 'Revive Agent…');
  await window.inputBox.submit();
  await expectToasts(window).toContain('Reviving gage: waiting for its model to answer');
  await window.inspect('gage');
  await expectToasts(window).toMatch(/Reviving gage failed.*Rate limit reached/);
  await expectToasts(window).not.toContain('Revived');
  await expect.poll(async () => (await window.row('gage'))?.description).toContain('rate-limited');
});

test('agents that share an outage share one row, whose action revives them and no other', async ({
  window,
  ws,
}) => {
  const killed = asked(ws, 'killed');
  const throttled = ['ash', 'birch', 'cedar'].map((name) => asked(ws, name).fail(THROTTLED));
  const outage = 'Rate-limited: 3 agents';
  await expect
    .poll(() => window.labels())
    .toEqual(['orchard', outage, 'killed', 'Message has no driver']);
  await window.contextMenu(outage, 'Revive These Agents…');
  await expect.poll(() => window.quickPick.items()).toHaveLength(4);
  await window.page.keyboard.press('Enter');
  await window.inputBox.submit();
  await expectToasts(window).toContain('Revived 3 of 3 agents.');
  expect([killed, ...throttled].map((agent) => mailOf(agent).length)).toEqual([1, 2, 2, 2]);
  await expect.poll(() => window.row(outage)).toBeUndefined();
});

test('Resume Without a Message has a held call asked about again', async ({ window, ws }) => {
  const ivy = inToolCall(ws, 'ivy').hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' });
  await expect.poll(() => window.row('ivy')).toMatchObject({ badge: '!◆' });
  await window.contextMenu('ivy', 'Resume Without a Message');
  await expectToasts(window).toContain('The call of ivy is still held');
  passHeldCall(ivy);
  await window.contextMenu('ivy', 'Resume Without a Message');
  await expectToasts(window).toContain('Revived ivy.');
  expect(mailOf(ivy)).toHaveLength(1);
});

/** A child with more to do after it has reported. The engine will drop the files of its second run. */
function addReturnedChild(ws: Workspace) {
  const parent = answered(ws, 'juniper');
  const child = asked(ws, 'picker', { parent }).commit('work', { 'basket.txt': 'full' });
  child.reply();
  returnResult(child, 'Done.', 'final-response', parent);
  parent.deliver().reply();
  child.mail('More.', { from: parent.id });
  return { label: /no driver/, under: 'picker' };
}

test("Revive Agent warns of a child's files that the engine will drop", async ({ window, ws }) => {
  await window.clickInlineAction(addReturnedChild(ws), 'Revive Agent…');
  expect((await window.inputBox.read()).message).toMatch(/under the name of juniper.*drop/);
});

test("Revive All warns of a child's files that the engine will drop", async ({ window, ws }) => {
  const banner = addReturnedChild(ws);
  await expect.poll(() => window.row(banner)).toBeDefined();
  await window.runCommand('Revive All…');
  await expect.poll(async () => (await window.quickPick.items())[0]?.detail).toContain('drop');
});

test("a resume warns of a child's files that the engine will drop", async ({ window, ws }) => {
  const banner = addReturnedChild(ws);
  await expect.poll(() => window.row(banner)).toBeDefined();
  await window.contextMenu('picker', 'Resume Without a Message');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('drop');
  await window.clickDialogButton('Cancel');
});

test('Escape keeps what was typed', async ({ window, ws }) => {
  answered(ws, 'quince');
  await window.contextMenu('quince', 'Send Message…');
  await window.inputBox.fill('Half a thought');
  await window.inputBox.cancel();
  await window.contextMenu('quince', 'Send Message…');
  expect((await window.inputBox.read()).value).toBe('Half a thought');
  await window.inputBox.cancel();
});

test('Revive All finds a missing engine before it asks anything', async ({ window, watch }) => {
  const ws = createWorkspace();
  for (const name of ['ash', 'birch']) asked(ws, name);
  await watch([ws.path], { 'foundling.executables.litany': join(scratch(), 'missing') });
  await expect.poll(() => window.activityBadge()).toBe('2');
  await window.runCommand('Revive All…');
  await expectToasts(window).toContain('is not an executable file');
});

test('Revive All leaves out what must be mended first', async ({ window, ws }) => {
  const killed = asked(ws, 'killed');
  const refused = asked(ws, 'refused').fail({ kind: 'auth', message: 'bad key' });
  await expect.poll(() => window.activityBadge()).toBe('2');
  await window.runCommand('Revive All…');
  await expect.poll(() => window.quickPick.items()).toHaveLength(2);
  await window.page.keyboard.press('Enter');
  await window.inputBox.submit();
  await expectToasts(window).toContain('Revived 1 of 1 agent.');
  expect([killed, refused].map((agent) => mailOf(agent).length)).toEqual([2, 1]);
});

test('Stop Agent names the descendants that it takes along', async ({ window, ws, engine }) => {
  const parent = answered(ws, 'job');
  const child = answered(ws, 'helper', { parent });
  for (const agent of [parent, child]) await message(engine, agent, [longTool()]);
  await expect.poll(() => toolsIn(ws)).toBe(2);
  await expect
    .poll(async () => (await window.row('job'))?.description)
    .toMatch(/^working.*1 child working/);
  await window.contextMenu('job', 'Stop Agent…');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('1 descendant: helper');
  await window.clickDialogButton('Stop');
  await expect
    .poll(async () => (await window.row('job'))?.description)
    .toContain('stopped on purpose');
  await expect.poll(() => driverOf(child)).toBeUndefined();
});
