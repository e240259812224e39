import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { installStandIn } from '../../src/demo/install';
import { endStandIns } from '../../src/demo/litany/processes';
import { standInBundle } from '../support/bundle';
import { mailOf } from '../support/drivers';
import { answered, asked } from '../support/litany';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { Workspace, compactingAt, usageOf } from '../support/stand-ins/litany/workspace';
import { holdLock } from '../support/world';
import { launchEditor } from './support/editor';
import type { EditorWindow } from './support/window';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'foundling-test-')));
const ws = Workspace.create(join(folder, 'orchard'), { workflow: compactingAt(75) });
let window: EditorWindow;

const within = (selector: string) => window.webview().locator(selector);
const textOf = (selector: string) =>
  expect.poll(async () => (await within(selector).allTextContents()).join('\n'));

beforeAll(async () => {
  const engine = installStandIn(join(folder, 'bin'), standInBundle());
  const editor = await launchEditor({
    settings: {
      'foundling.roots': [folder],
      'foundling.executables.litany': engine,
      'foundling.notifications': false,
    },
    viewport: { width: 1280, height: 1100 },
  });
  window = await editor.openWindow();
  await window.openView();
});

afterAll(async () => {
  await endStandIns(ws.path);
  rmSync(folder, { recursive: true, maxRetries: 5 });
});

test('a litany orphan: verdict, evidence, chart and transcript, live, with a composer', async () => {
  const agent = asked(ws, 'birch');
  agent.reply({
    thinking: 'Hmm.',
    text: 'It is **bold**.',
    calls: [{ id: 'a' }, { id: 'b', input: { command: 'sleep 9' } }],
    usage: usageOf(40_000),
  });
  agent.toolResult('a', 'built').startTool('b').deposit('Any news?');
  answered(ws, 'helper', { parent: agent }).reply({
    text: 'Done.',
    usage: { input_tokens: 900, output_tokens: 100 },
  });
  await window.clickRow('Tool call has no driver');
  await window.clickRow('birch');
  await textOf('#verdict').toMatch(/sleep 9.*nothing is driving it.*A message revives it/);
  await textOf('#evidence').toMatch(/Drivernone.*003-tool\.json.*Lockinbox\/.*response\.json/);
  await textOf('.markdown strong').toBe('bold');
  await textOf('details:not([open]) summary').toMatch(/Thinking\nbashmake/);
  await textOf('.call .result').toBe('built');
  await textOf('.unanswered summary').toBe('bashno resultsleep 9');
  await textOf('#pending').toMatch(/queued.*Any news\?/);
  await textOf('.legend').toBe('promptwindowcompacts');
  await textOf('#totals').toContain('By 1 descendant1,000');
  expect(await window.page.evaluate("!!document.activeElement.closest('.part.sidebar')")).toBe(
    true,
  );

  await within('#draft').fill('First line.\nSecond line.');
  await within('#draft').press('Control+Enter');
  await textOf('#outcome').toBe('Revived birch.');
  await textOf('#entries').toMatch(/Second line\.[^]*Nothing else is left/);
  await textOf('.legend').toContain('restart');
  expect(mailOf(agent).at(-1)).toBe('First line.\nSecond line.');
  expect(await within('#draft').inputValue()).toBe('');
  expect(await window.toasts()).toEqual([]);
});

test('a long transcript opens on its newest entries, loads older ones, marks its gaps and can be searched', async () => {
  const agent = answered(ws, 'long');
  const entries = Array.from({ length: 120 }, (_, index) => [
    `messages/${index + 9881}-big.json`,
    JSON.stringify([{ type: 'text', text: `Entry ${index}.` }]),
  ]);
  agent.commit('grow', Object.fromEntries(entries));
  await window.clickRow('long');
  await textOf('article:last-child').toContain('Entry 119.');
  expect(await within('#entries article').count()).toBe(50);
  for (const count of [100, 123]) {
    await within('#older').click();
    await expect.poll(() => within('#entries article').count()).toBe(count);
  }
  await textOf('.gap').toBe('9,878 entries compacted');
  expect(await within('#older').isVisible()).toBe(false);
  expect(
    await window.page
      .locator('.tab')
      .filter({ hasText: /long|birch$/ })
      .count(),
  ).toBe(1);

  await within('#scroller').press('Control+f');
  await window.page
    .locator('.simple-find-part textarea, .simple-find-part input')
    .first()
    .fill('Entry 77');
  await window.page.keyboard.press('Enter');
  await expect
    .poll(() => within('body').evaluate(() => String((globalThis as any).getSelection())))
    .toBe('Entry 77');
  await window.page.keyboard.press('Escape');
});

test('hostile transcript text stays text', async () => {
  const hostile = [
    '<script>document.title = "ran"</script><img src="http://127.0.0.1:9/a.png" onerror="document.title = 1">',
    '![pixel](http://127.0.0.1:9/b.png) [run](command:workbench.action.reloadWindow) [js](javascript:alert(1))',
    '\x1b[31mred\x1b[0m <style>body { display: none }</style>',
  ].join('\n\n');
  const agent = asked(ws, '<b>hostile</b>', { goal: hostile }).log(hostile);
  agent.reply({
    text: hostile,
    thinking: hostile,
    calls: [{ id: 'a', name: '<i>tool</i>', input: { command: hostile } }],
  });
  agent.toolResult('a', hostile);
  await window.clickRow('<b>hostile</b>');
  await textOf('h1').toContain('<b>hostile</b>');
  await textOf('.mail').toMatch(/<script>document\.title[^]*\[run\]\(command:[^]*\nred <style>/);
  expect(await within(':is(aside, main) :is(script, img, style, b, iframe)').count()).toBe(0);
  const links = await within('a').evaluateAll((anchors) =>
    anchors.map((anchor) => anchor.getAttribute('href')),
  );
  expect(new Set(links)).toEqual(new Set(['http://127.0.0.1:9/b.png']));
  expect(await within('meta[http-equiv]').getAttribute('content')).toMatch(
    /^default-src 'none'; script-src 'nonce-\w+';/,
  );
});

test('a dsh session, with the reply that was streaming', async () => {
  const log = SessionWriter.create(join(folder, 'dsh'), { cwd: folder })
    .prompt('Count the *pears*.')
    .title('Pears')
    .header('initial');
  log
    .reply({ calls: [{ id: 'c', name: 'bash', input: { command: 'wc -l' } }], tokens: 9000 })
    .result('c', '41')
    .nextStep();
  await window.clickRow('Pears');
  await textOf('.mail em').toBe('pears');
  await textOf('.call .result').toBe('41');
  await textOf('#totals').toContain('Tokens used9,090');
  log.event('assistant/chunk', { chunk: { type: 'text-delta', text: 'There are forty' } });
  await textOf('#pending').toMatch(/cut off.*There are forty/);
});

test('no click is lost while the rows are being redrawn', async () => {
  const logs = ['left', 'right'].map((name) =>
    SessionWriter.create(join(folder, 'busy'), { cwd: folder, version: 3 })
      .prompt('Go.')
      .title(name)
      .header('initial'),
  );
  await Promise.all(logs.map(({ lockPath }) => holdLock(lockPath)));
  let tokens = 0;
  const writing = setInterval(() => {
    tokens = (tokens + 2000) % 90_000;
    for (const log of logs) log.reply({ text: 'More.', tokens });
  }, 100);
  onTestFinished(() => clearInterval(writing));
  for (let click = 0; click < 40; click++) {
    const name = click % 2 === 0 ? 'left' : 'right';
    await window.clickRow(name);
    await textOf('h1').toContain(name);
  }
  expect(await window.toasts()).toEqual([]);
});
