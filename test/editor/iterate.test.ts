import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { SimulatedDeployment } from '../support/stand-ins/iterate/server';
import { test as base } from './support/fixtures';
import type { EditorWindow } from './support/window';

const TOKEN = 'token-51d0c7e9';

/** A `test` with a server of this API generation. Each test adds it, and it is removed afterwards. */
const testWith = (generation: 'A' | 'B') =>
  base.extend<{ server: SimulatedDeployment }>({
    server: async ({ window, task }, use) => {
      const server = await SimulatedDeployment.start(generation, TOKEN, Date.now);
      const ticking = setInterval(() => server.tick(), 100);
      await use(server);
      clearInterval(ticking);
      server.close();
      if (task.result?.state === 'fail') return;
      await window.runCommand('Remove iterate Deployment…');
      await window.quickPick.pick(server.address);
      await window.clickDialogButton('Remove');
    },
  });

const [test, testB] = [testWith('A'), testWith('B')];

const expectPrompt = (window: EditorWindow) =>
  expect.poll(async () => (await window.inputBox.read()).message);

/** Answers the open address box, and the token box after it. */
async function signIn(window: EditorWindow, address: string, token = TOKEN) {
  await window.inputBox.submit(address);
  await expectPrompt(window).toContain('bearer token');
  await window.inputBox.submit(token);
}

const acceptProjects = (window: EditorWindow) =>
  window.page.getByRole('button', { name: 'OK', exact: true }).click();

/** Adds the deployment with all its projects, and waits for its agent `refunds`. */
async function add(window: EditorWindow, server: SimulatedDeployment) {
  await window.clickInView('Add iterate Deployment…');
  await signIn(window, server.address);
  await acceptProjects(window);
  await expect.poll(() => window.row('refunds')).toBeDefined();
}

test('only the ticked projects are watched', async ({ window, server }) => {
  server.spawn('shop', 'refunds');
  server.spawn('attic', 'unwatched');
  await window.clickInView('Add iterate Deployment…');
  await signIn(window, server.address);
  await window.quickPick.pick('attic');
  await acceptProjects(window);
  await expect.poll(() => window.row('refunds')).toBeDefined();
  expect(await window.row('unwatched')).toBeUndefined();
});

testB('with every project ticked, a later one is watched too', async ({ window, server }) => {
  server.spawn('shop', 'refunds');
  await add(window, server);
  server.spawn('attic', 'later');
  await window.runCommand('Refresh Agents');
  await expect.poll(() => window.row('later')).toBeDefined();
});

testB('a wrong address or token is asked for again', async ({ window, server }) => {
  server.spawn('shop', 'refunds');
  const { host } = new URL(server.address);
  await window.clickInView('Add iterate Deployment…');
  await window.inputBox.fill('http://example.com');
  await expectPrompt(window).toContain('must use https');
  await signIn(window, `https://${host}`);
  await expectPrompt(window).toContain('does not speak https');
  expect((await window.inputBox.read()).value).toBe(`https://${host}`);
  await signIn(window, host, 'wrong');
  await expectPrompt(window).toContain('the token is wrong');
  await window.inputBox.submit(TOKEN);
  await acceptProjects(window);
  await expect.poll(() => window.row('refunds')).toBeDefined();
});

test('the address is stored in the settings, and the token in no file', async ({
  editor,
  window,
  server,
}) => {
  server.spawn('shop', 'refunds');
  await add(window, server);
  const profile = dirname(editor.home);
  expect(execFileSync('grep', ['-rlF', server.address, profile], { encoding: 'utf8' })).toContain(
    'settings.json',
  );
  expect(() => execFileSync('grep', ['-rlF', TOKEN, profile])).toThrow();
});

test('a held newborn counts down, and says why', async ({ window, server }) => {
  const agent = server.spawn('shop', 'refunds', { workerMs: Infinity });
  await add(window, server);
  agent.message('List the overdue refunds.');
  const left = async () =>
    Number(/^waiting · (\d+) s left$/.exec((await window.row('refunds'))!.description)?.[1]);
  await expect.poll(left).toBeGreaterThan(0);
  await expect.poll(left).toBeLessThan((await left()) - 1);
  expect(await window.row('refunds')).toMatchObject({ badge: '◆' });
  expect((await window.hover('refunds')).text).toMatch(/not released[^]*debounce 60 s/);
});

test('a held newborn is released, and answers', async ({ window, server }) => {
  const agent = server.spawn('shop', 'refunds', { workerMs: Infinity, reply: 'Two are overdue.' });
  await add(window, server);
  agent.message('List the overdue refunds.');
  await expect.poll(() => window.row('refunds')).toMatchObject({ badge: '◆' });
  await window.clickInlineAction('refunds', 'Release Agent', 'dialog');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('platform defaults');
  await window.clickDialogButton('Release');
  await expect.poll(() => window.row('refunds')).toMatchObject({ badge: '○' });
  expect(
    agent.events.some(({ payload }) => (payload.config as any)?.llmRequestDebounceMs === 250),
  ).toBe(true);
  await window.contextMenu('refunds', 'Open Driver Log');
  await expect.poll(async () => (await window.activeEditor())?.text).toContain('Two are overdue.');
});

test('the inspector shows an agent, and sends to it', async ({ window, server }) => {
  const agent = server.spawn('shop', 'refunds', { reply: 'Two are overdue.' });
  await add(window, server);
  agent.message('List the overdue refunds.');
  await window.clickRow('refunds');
  const page = window.webview();
  await page.locator('.model', { hasText: 'Two are overdue.' }).waitFor();
  await page.locator('#totals', { hasText: 'Model calls1' }).waitFor();
  await page.getByLabel('Message').fill('And next week?');
  await page.getByRole('button', { name: 'Send' }).click();
  await page.locator('#entries .mail', { hasText: 'And next week?' }).waitFor();
  await page.locator('#totals', { hasText: 'Model calls2' }).waitFor();
});

test('a lost connection shows on the rows and in the status bar', async ({ window, server }) => {
  const agent = server.spawn('shop', 'refunds', { reply: 'Two are overdue.' });
  await add(window, server);
  agent.message('List the overdue refunds.');
  await window.inspect('refunds');
  await window.inInspector('.model').filter({ hasText: 'Two are overdue.' }).waitFor();
  await expect.poll(() => window.row('refunds')).toMatchObject({ badge: '○' });
  expect(await window.statusItem('blind')).toBeUndefined();
  server.close();
  await expect.poll(() => window.row('refunds')).toMatchObject({ badge: '○?' });
  await expect.poll(async () => (await window.rows())[0].description).toContain('not connected');
  await expect
    .poll(async () => (await window.statusItem('blind'))?.text)
    .toBe(`Not watching ${new URL(server.address).host}`);
  expect((await window.hoverStatusItem('blind')).text).toContain('connection');
});
