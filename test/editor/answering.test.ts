import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { mailOf } from '../support/drivers';
import { ASK_DATABASE, ASK_THREE, askToRun, newestResult } from '../support/dsh-asking';
import { asked, inToolCall } from '../support/litany';
import { realDsh } from '../support/real-dsh';
import { passHeldCall } from '../support/stand-ins/litany/script';
import { scratch } from '../support/world';
import { answerQuestion, openAnswerPage } from './support/answering';
import { expectToasts, test, type Watch } from './support/fixtures';

async function startAsking(watch: Watch, step: { tool: string; input: object }, settings = {}) {
  const dsh = await realDsh(scratch(), { 'Begin.': step });
  const host = await dsh.startHost();
  await host.call('session.create', { cwd: dsh.cwd });
  await watch([dsh.home], settings);
  return { dsh, host, id: await host.begin('Begin.') };
}

test('a question of the real dsh shows in its row, and is answered', async ({ window, watch }) => {
  const { dsh } = await startAsking(watch, ASK_DATABASE);
  await expect
    .poll(async () => (await window.rows()).map(({ description }) => description))
    .toContain('Postgres or SQLite?');
  await answerQuestion(window, 'SQLite');
  await expect.poll(() => newestResult(dsh.requests)).toContain('"selected":["SQLite"]');
  await expect.poll(() => window.row('Scripted task')).toMatchObject({ badge: '○' });
  expect(await window.tabs()).not.toContain('Answer Scripted task');
});

test('several questions are answered from the notification, and none may be left out', async ({
  window,
  watch,
}) => {
  const { dsh } = await startAsking(watch, ASK_THREE, { 'foundling.notifications': true });
  await window.clickToastButton('Postgres or SQLite?', 'Answer');
  const page = window.webview();
  const send = page.getByRole('button', { name: 'Send Answer' });
  const boxes = page.getByRole('textbox');
  await page.getByRole('radio', { name: 'SQLite' }).check();
  await boxes.nth(0).fill('DuckDB');
  await page.getByRole('checkbox', { name: 'Lint' }).check();
  await page.getByRole('checkbox', { name: 'Tests' }).check();
  await send.click();
  await expect.poll(() => page.getByRole('alert').textContent()).toBe('Question 3 has no answer.');
  await boxes.nth(2).fill('ledger\nin lower case');
  await send.click();
  await expectToasts(window).toContain('Its record has your answer.');
  await expect.poll(() => newestResult(dsh.requests)).toBeDefined();
  expect(JSON.parse(newestResult(dsh.requests)!).answers).toEqual([
    { id: 'database', selected: [], custom: 'DuckDB' },
    { id: 'checks', selected: ['Lint', 'Tests'] },
    { id: 'name', selected: [], custom: 'ledger\nin lower case' },
  ]);
});

test('an approval is shown whole and inert, and no key gives it', async ({ window, watch }) => {
  const made = join(scratch(), 'made');
  const command = `echo '<b>${'long '.repeat(300)}</b>\u202e' >/dev/null\ntouch ${made}`;
  await startAsking(watch, askToRun(command));
  const page = await openAnswerPage(window, 'Call awaits approval');
  const shown = await page.locator('pre').textContent();
  expect(shown).toContain(`<b>${'long '.repeat(300)}</b>\\u202e`);
  expect(shown).toContain(`touch ${made}`);
  for (const key of ['Enter', 'Space']) await window.page.keyboard.press(key);
  expect(await page.locator('button:enabled').allTextContents()).toEqual(['Deny', 'Allow Once']);
  expect(existsSync(made)).toBe(false);
  await page.getByRole('button', { name: 'Allow Once' }).click();
  await expectToasts(window).toContain('You allowed the call of Scripted task.');
  await expect.poll(() => existsSync(made)).toBe(true);
});

test('a held call is asked about again, from the inspector', async ({ window, ws }) => {
  const ivy = inToolCall(ws, 'ivy').hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' });
  await expect.poll(() => window.row('ivy')).toMatchObject({ badge: '!◆' });
  await window.inspect('ivy');
  await window.webview().getByRole('button', { name: 'Answer…' }).click();
  await expect
    .poll(() => window.webview().locator('h1').allTextContents())
    .toEqual(['ivy: Call is held for you']);
  const askAgain = window.webview().getByRole('button', { name: 'Ask Again' });
  await askAgain.click();
  await expect
    .poll(() => window.webview().getByRole('alert').textContent())
    .toContain('The call of ivy is still held');
  passHeldCall(ivy);
  await askAgain.click();
  await expectToasts(window).toContain('Revived ivy.');
});

test('a turn that ended on a question is answered by a message', async ({ window, ws }) => {
  const elm = asked(ws, 'elm');
  elm.reply({ text: 'Both would do. Postgres or SQLite?' });
  await expect.poll(async () => (await window.row('elm'))?.description).toContain('asked');
  await window.contextMenu('elm', 'Answer Agent…', 'inputBox');
  expect((await window.inputBox.read()).message).toContain('Postgres or SQLite?');
  await window.inputBox.submit('SQLite.');
  await expect.poll(() => mailOf(elm).at(-1)).toBe('SQLite.');
});
