import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { driverOf, killDriver, longTool, mailOf, message } from '../support/drivers';
import { answered, asked, inToolCall } from '../support/litany';
import { createWorkspace, expectToasts, test } from './support/fixtures';
import type { EditorWindow } from './support/window';

const NOTIFYING = { 'foundling.notifications': true };

function throttled(wait: string) {
  return { kind: 'provider', status: 429, message: `Rate limit reached. Try again in ${wait}.` };
}

async function keepAlive(window: EditorWindow, row: string) {
  await window.contextMenu(row, 'Keep Alive…', 'dialog');
  expect((await window.dialog())?.detail).toContain('This spends tokens.');
  await window.clickDialogButton('Keep Alive');
  await expect.poll(async () => (await window.row(row))?.description).toContain('kept alive');
}

/** A webhook on loopback, and the texts that it has been sent. */
async function webhook() {
  const texts: string[] = [];
  const server = createServer(async (request, response) => {
    texts.push(JSON.parse(await text(request)).text);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { address: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`, texts };
}

test('an agent that is kept alive works again after its driver is killed, with one summary and no alarm', async ({
  window,
  watch,
  engine,
}) => {
  const ws = createWorkspace();
  const birch = answered(ws, 'birch');
  await watch([ws.path], NOTIFYING);
  await window.runCommand('Keep Alive…');
  await window.quickPick.pick('birch');
  await window.clickDialogButton('Keep Alive');
  // It is killed while its model answers, so that no tool is left running.
  await message(engine, birch, [{ kind: 'answer', ms: 600_000 }, longTool()]);
  await expect
    .poll(() => window.row('birch'))
    .toMatchObject({ description: expect.stringMatching(/^kept alive · streaming/) });

  const seen = new Set<string>();
  killDriver(birch);
  await expect
    .poll(async () => {
      for (const toast of await window.toastTexts()) seen.add(toast);
      return [...seen];
    })
    .toEqual([expect.stringMatching(/Keep Alive.*birch/)]);
  await expect.poll(() => window.row('birch')).toMatchObject({ badge: '●' });
  expect(driverOf(birch)).toBeDefined();
  expect(mailOf(birch)).toHaveLength(3);

  await window.contextMenu('birch', 'Turn Off Keep Alive');
  await expect.poll(async () => (await window.row('birch'))?.description).not.toContain('kept');
  killDriver(birch);
  await expectToasts(window).toContain('birch: Tool call has no driver');
});

test('a scheduled revival counts down, and can be paused, cancelled or sent now', async ({
  window,
  ws,
}) => {
  await keepAlive(window, 'orchard');
  const elm = asked(ws, 'elm').fail(throttled('15 minutes'));
  const ash = asked(ws, 'ash').fail(throttled('110s'));
  const countdown = async () =>
    (await window.row({ label: /^Resumes in \d+ s$/, under: 'ash' }))?.label;
  await expect.poll(countdown).toBeDefined();
  const first = await countdown();
  await expect.poll(countdown).not.toBe(first);
  expect(await window.activityBadge()).toBe('');
  expect((await window.hover('ash')).text).toContain('Keep Alive will revive it in');
  await window.runCommand('Cancel Scheduled Revival');
  await window.quickPick.pick('ash');
  await expect
    .poll(() => window.row({ label: 'Not revived: cancelled', under: 'ash' }))
    .toBeDefined();

  await window.runCommand('Pause Keep Alive');
  await expect.poll(() => window.viewMessage()).toBe('Keep Alive is paused.');
  await expect.poll(() => window.row({ label: 'Not revived: paused', under: 'elm' })).toBeDefined();
  await window.clickInView('Resume Keep Alive');
  await expect.poll(() => window.viewMessage()).toBe('');

  await window.clickInlineAction(
    { label: /^Resumes in \d+ min$/, under: 'elm' },
    'Revive Now',
    'toast',
  );
  await expectToasts(window).toContain('Revived elm.');
  expect([ash, elm].map((agent) => mailOf(agent).length)).toEqual([1, 2]);

  await window.runCommand('Set Daily Cap of Keep Alive…');
  await window.inputBox.submit('0');
  await expect.poll(async () => (await window.inputBox.read()).message).toContain('whole number');
  await window.inputBox.submit('7');
  await window.contextMenu('elm', 'Keep Alive…', 'dialog');
  expect((await window.dialog())?.detail).toContain('at most 7 a day');
  await window.clickDialogButton('Cancel');
});

test('the webhook gets a test message, and then an alarm', async ({ window, ws }) => {
  const { address, texts } = await webhook();
  await window.runCommand('Set Webhook…');
  await window.inputBox.submit('hooks.example.com');
  await expect.poll(async () => (await window.inputBox.read()).message).toContain('whole URL');
  await window.inputBox.submit(address);
  await window.clickToastButton('webhook', 'Send a Test Message');
  await expect.poll(() => texts).toEqual([expect.stringContaining('test')]);
  inToolCall(ws, 'birch');
  await expect.poll(() => texts.slice(1)).toEqual([expect.stringContaining('birch')]);
  await window.runCommand('Remove Webhook');
});

test('an agent that stays quiet is told of', async ({ window, watch, engine }) => {
  const ws = createWorkspace();
  const birch = answered(ws, 'birch');
  await watch([ws.path], { ...NOTIFYING, 'foundling.quietMinutes': 0.03 });
  await message(engine, birch, [longTool()]);
  await expectToasts(window).toMatch(/birch.*(quiet|nothing)/);
});

test("the service's page is for this window's roots, and nothing is installed", async ({
  editor,
  window,
  ws,
}) => {
  await window.runCommand('Watch with the Editor Closed…');
  await expect.poll(() => window.tabs()).toEqual(['Foundling Service']);
  const page = window.page.locator('.editor-instance .view-lines');
  await expect.poll(() => page.textContent()).toMatch(/KillMode=process/);
  expect(await page.textContent()).toContain(ws.path);
  expect(readdirSync(editor.home, { recursive: true }).join()).not.toContain('foundling.service');
  // An update removes the extension's folder, and leaves its storage.
  expect(await page.textContent()).toMatch(/ExecStart=\S+\s"[^"]*\/globalStorage\/[^"]*\/cli\.js"/);
});
