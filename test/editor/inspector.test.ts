import { join } from 'node:path';
import { describe, expect, onTestFinished } from 'vitest';
import { mailOf } from '../support/drivers';
import { answered, asked } from '../support/litany';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { usageOf, type Workspace } from '../support/stand-ins/litany/workspace';
import { holdLock, scratch } from '../support/world';
import { expectInInspector, test } from './support/fixtures';
import type { EditorWindow } from './support/window';

describe('a litany orphan', () => {
  async function inspectOrphan(window: EditorWindow, ws: Workspace) {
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
    await expect.poll(() => window.row('Tool call has no driver')).toBeDefined();
    await window.inspect('birch');
    return agent;
  }

  test('shows its verdict and evidence, and leaves the keyboard in the tree', async ({
    window,
    ws,
  }) => {
    await inspectOrphan(window, ws);
    await expectInInspector(window, '#verdict').toMatch(
      /sleep 9.*nothing is driving it.*A message revives it/,
    );
    await expectInInspector(window, '#evidence').toMatch(
      /Drivernone.*003-tool\.json.*Lockinbox\/.*response\.json/,
    );
    expect(await window.page.evaluate("!!document.activeElement.closest('.part.sidebar')")).toBe(
      true,
    );
  });

  test('shows its transcript, with the unanswered call and the queued mail', async ({
    window,
    ws,
  }) => {
    await inspectOrphan(window, ws);
    await expectInInspector(window, '.markdown strong').toBe('bold');
    await expectInInspector(window, 'details:not([open]) summary').toMatch(/Thinking\nbashmake/);
    await expectInInspector(window, '.call .result').toBe('built');
    await expectInInspector(window, '.unanswered summary').toBe('bashno resultsleep 9');
    await expectInInspector(window, '#pending').toMatch(/queued.*Any news\?/);
  });

  test("shows its chart and its descendants' tokens", async ({ window, ws }) => {
    await inspectOrphan(window, ws);
    await expectInInspector(window, '.legend').toBe('promptwindowcompacts');
    await expectInInspector(window, '#spend').toMatch(/This agentWith 1 descendant.*Costno price/s);
  });

  test('is revived from the composer, and the page follows', async ({ window, ws }) => {
    const agent = await inspectOrphan(window, ws);
    await window.inInspector('#draft').fill('First line.\nSecond line.');
    await window.inInspector('#draft').press('Control+Enter');
    await expectInInspector(window, '#outcome').toBe('Revived birch.');
    await expectInInspector(window, '#entries').toMatch(/Second line\.[^]*Nothing else is left/);
    await expectInInspector(window, '.legend').toContain('restart');
    expect(mailOf(agent).at(-1)).toBe('First line.\nSecond line.');
    expect(await window.inInspector('#draft').inputValue()).toBe('');
    expect(await window.toasts()).toEqual([]);
  });

  test('is dismissed by its button', async ({ window, ws }) => {
    await inspectOrphan(window, ws);
    await window.webview().getByRole('button', { name: 'Dismiss' }).press('Enter');
    await expect.poll(async () => (await window.row('birch'))?.description).toContain('dismissed');
  });
});

describe('a long transcript', () => {
  async function inspectLong(window: EditorWindow, ws: Workspace) {
    const agent = answered(ws, 'long');
    const entries = Array.from({ length: 120 }, (_, index) => [
      `messages/${index + 9881}-big.json`,
      JSON.stringify([{ type: 'text', text: `Entry ${index}.` }]),
    ]);
    agent.commit('grow', Object.fromEntries(entries));
    await window.clickRow('long');
    await expectInInspector(window, 'article:last-child').toContain('Entry 119.');
  }

  test('opens on its newest entries, loads older ones and marks its gaps', async ({
    window,
    ws,
  }) => {
    await inspectLong(window, ws);
    expect(await window.inInspector('#entries article').count()).toBe(50);
    for (const count of [100, 123]) {
      await window.inInspector('#older').click();
      await expect.poll(() => window.inInspector('#entries article').count()).toBe(count);
    }
    await expectInInspector(window, '.gap').toBe('9,878 entries compacted');
    expect(await window.inInspector('#older').isVisible()).toBe(false);
  });
});

test('one tab shows each agent in turn', async ({ window, ws }) => {
  for (const name of ['ash', 'birch']) answered(ws, name);
  await window.inspect('ash');
  await window.inspect('birch');
  await expect.poll(() => window.tabs()).toEqual(['birch']);
});

test('hostile transcript text stays text', async ({ window, ws }) => {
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
  await expectInInspector(window, 'h1').toContain('<b>hostile</b>');
  await expectInInspector(window, '.mail').toMatch(
    /<script>document\.title[^]*\[run\]\(command:[^]*\nred <style>/,
  );
  expect(
    await window.inInspector(':is(aside, main) :is(script, img, style, b, iframe)').count(),
  ).toBe(0);
  const links = await window
    .inInspector('a')
    .evaluateAll((anchors) => anchors.map((anchor) => anchor.getAttribute('href')));
  expect(new Set(links)).toEqual(new Set(['http://127.0.0.1:9/b.png']));
  expect(await window.inInspector('meta[http-equiv]').getAttribute('content')).toMatch(
    /^default-src 'none'; script-src 'nonce-\w+';/,
  );
});

test('a dsh session, with the reply that was streaming', async ({ window, watch }) => {
  const folder = scratch();
  const log = SessionWriter.create(join(folder, 'dsh'), { cwd: folder })
    .prompt('Count the *pears*.')
    .title('Pears')
    .header('initial');
  log
    .reply({ calls: [{ id: 'c', name: 'bash', input: { command: 'wc -l' } }], tokens: 9000 })
    .result('c', '41')
    .nextStep();
  await watch([folder]);
  await window.clickRow('Pears');
  await expectInInspector(window, '.mail em').toBe('pears');
  await expectInInspector(window, '.call .result').toBe('41');
  await expectInInspector(window, '#spend').toMatch(/Output90\s*Cache read9,000/);
  log.event('assistant/chunk', { chunk: { type: 'text-delta', text: 'There are forty' } });
  await expectInInspector(window, '#pending').toMatch(/cut off.*There are forty/);
});

test('no click is lost while the rows are being redrawn', async ({ window, watch }) => {
  const folder = scratch();
  const logs = ['left', 'right'].map((name) =>
    SessionWriter.create(join(folder, 'busy'), { cwd: folder, version: 3 })
      .prompt('Go.')
      .title(name)
      .header('initial'),
  );
  await Promise.all(logs.map(({ lockPath }) => holdLock(lockPath)));
  await watch([folder]);
  let tokens = 0;
  const writing = setInterval(() => {
    tokens = (tokens + 2000) % 90_000;
    for (const log of logs) log.reply({ text: 'More.', tokens });
  }, 100);
  onTestFinished(() => clearInterval(writing));
  for (let click = 0; click < 40; click++) {
    const name = click % 2 === 0 ? 'left' : 'right';
    await window.clickRow(name);
    await expectInInspector(window, 'h1').toContain(name);
  }
  expect(await window.toasts()).toEqual([]);
});
