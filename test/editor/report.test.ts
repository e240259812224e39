import { expect } from 'vitest';
import { answered, asked, inToolCall } from '../support/litany';
import { usageOf } from '../support/stand-ins/litany/workspace';
import { HOUR } from '../support/world';
import { expectInInspector as expectOnPage, openNotifyingWindow, test } from './support/fixtures';

test('the report groups the night, keeps words as text, and leads to the inspector by keyboard', async ({
  window,
  ws,
}) => {
  inToolCall(ws, 'birch');
  asked(ws, 'cedar').reply({ text: 'Postgres or SQLite?' });
  asked(ws, 'elm').reply({
    text: '<img src=x onerror=alert(1)> is fixed.',
    usage: usageOf(40_000),
  });
  await expect.poll(() => window.row('Tool call has no driver')).toBeDefined();
  await window.runCommand('Show Report');
  await expectOnPage(window, 'h1').toBe('1 agent needs you');
  await expectOnPage(window, '.agents :is(h2, .name, blockquote)').toBe(
    'Needs you 1\nbirch\nEnded on a question 1\ncedar\nPostgres or SQLite?\nFinished 1\nelm\n<img src=x onerror=alert(1)> is fixed.',
  );
  await expectOnPage(window, 'tbody th').toMatch(/^orchard\n/);
  const page = window.webview();
  expect(await page.locator('.alarm .track').getAttribute('aria-label')).toMatch(/^down /);
  expect(await page.locator('.track').last().getAttribute('aria-label')).toMatch(/^at work /);

  await page.locator('#filter').fill('SQLITE');
  await expectOnPage(window, '.name').toBe('cedar');
  await page.locator('#filter').fill('');
  await page.locator('.name').first().press('ArrowDown');
  await window.page.keyboard.press('Enter');
  await expectOnPage(window, 'h1').toMatch(/cedar/);
});

test('an alarm from before the period is shown, and a revival from the page is reported', async ({
  window,
  ws,
}) => {
  await window.runCommand('Show Report');
  await expectOnPage(window, 'h1').toBe('No agent was at work');
  answered(ws, 'elm', { ageMs: 20 * HOUR });
  inToolCall(ws, 'birch', { ageMs: 20 * HOUR });
  await expectOnPage(window, '.name').toBe('birch');

  await window.webview().locator('#period').selectOption('Last 24 hours');
  await expectOnPage(window, '.name').toBe('birch\nelm');
  await window.webview().getByRole('button', { name: 'Revive…' }).click();
  await window.inputBox.submit();
  await expectOnPage(window, '.agents.revived .note').toMatch(
    /It lay dead for 20 h.*You revived it/,
  );
  await expectOnPage(window, 'h1').toBe('Nothing needs you');
});

test('the summary on opening the editor leads to the report', async ({ editor, window, ws }) => {
  asked(ws, 'overnight', { ageMs: 8 * HOUR });
  await expect.poll(() => window.activityBadge()).toBe('1');
  const second = await openNotifyingWindow(editor);
  await second.clickToastButton('Since you were last here', 'Report');
  await expectOnPage(second, '.name').toBe('overnight');
});
