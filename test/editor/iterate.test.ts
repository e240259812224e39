import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SimulatedDeployment } from '../support/stand-ins/iterate/server';
import { launchEditor } from './support/editor';

const TOKEN = 'token-51d0c7e9';

test('a deployment is added, and a held newborn is released and answers', async () => {
  const server = await SimulatedDeployment.start('A', TOKEN, Date.now);
  const ticking = setInterval(() => server.tick(), 100);
  onTestFinished(() => (clearInterval(ticking), server.close()));
  const agent = server.spawn('shop', 'refunds', { workerMs: Infinity, reply: 'Two are overdue.' });
  server.spawn('attic', 'unwatched');
  const editor = await launchEditor();
  const window = await editor.openWindow();
  await window.openView();

  await window.clickInView('Add iterate Deployment…');
  await window.inputBox.fill('http://example.com');
  await expect.poll(async () => (await window.inputBox.read()).message).toContain('must use https');
  await window.inputBox.submit(server.address);
  await expect.poll(async () => (await window.inputBox.read()).message).toContain('bearer token');
  await window.inputBox.submit(TOKEN);
  await window.quickPick.pick('attic');
  await window.page.getByRole('button', { name: 'OK', exact: true }).click();
  await expect.poll(() => window.row('refunds')).toBeDefined();
  expect(await window.row('unwatched')).toBeUndefined();

  agent.message('List the overdue refunds.');
  const left = async () =>
    Number(/^waiting · (\d+) s left$/.exec((await window.row('refunds'))!.description)?.[1]);
  await expect.poll(left).toBeGreaterThan(0);
  await expect.poll(left).toBeLessThan((await left()) - 1);
  expect(await window.row('refunds')).toMatchObject({ badge: '◆' });
  expect((await window.hover('refunds')).text).toMatch(/not released[^]*debounce 60 s/);

  await window.clickInlineAction('refunds', 'Release Agent', 'dialog');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('platform defaults');
  await window.clickDialogButton('Release');
  await expect.poll(() => window.row('refunds')).toMatchObject({ badge: '○' });
  expect(
    agent.events.some(({ payload }) => (payload.config as any)?.llmRequestDebounceMs === 250),
  ).toBe(true);
  await window.contextMenu('refunds', 'Open Driver Log');
  await expect.poll(async () => (await window.activeEditor())?.text).toContain('Two are overdue.');

  await window.clickRow('refunds');
  const page = window.webview();
  await page.locator('.model', { hasText: 'Two are overdue.' }).waitFor();
  await page.locator('#totals', { hasText: 'Model calls1' }).waitFor();
  await page.getByLabel('Message').fill('And next week?');
  await page.getByRole('button', { name: 'Send' }).click();
  await page.locator('#entries .mail', { hasText: 'And next week?' }).waitFor();

  await page.locator('#totals', { hasText: 'Model calls2' }).waitFor();
  expect(await window.statusItem('blind')).toBeUndefined();
  server.close();
  await expect.poll(() => window.row('refunds')).toMatchObject({ badge: '○?' });
  expect((await window.rows())[0].description).toContain('not connected');
  expect((await window.statusItem('blind'))?.text).toBe(
    `Not watching ${new URL(server.address).host}`,
  );
  expect((await window.hoverStatusItem('blind')).text).toContain('connection');
  const profile = dirname(editor.home);
  expect(execFileSync('grep', ['-rlF', server.address, profile], { encoding: 'utf8' })).toContain(
    'settings.json',
  );
  expect(() => execFileSync('grep', ['-rlF', TOKEN, profile])).toThrow();
});

test('a wrong address or token is asked for again, and with every project ticked a later one is watched too', async () => {
  const server = await SimulatedDeployment.start('B', TOKEN, Date.now);
  onTestFinished(() => server.close());
  server.spawn('shop', 'first');
  const editor = await launchEditor();
  onTestFinished(() => editor.close());
  const window = await editor.openWindow();
  await window.openView();
  await window.clickInView('Add iterate Deployment…');
  const { host } = new URL(server.address);
  const prompted = (text: string) =>
    expect.poll(async () => (await window.inputBox.read()).message).toContain(text);
  await window.inputBox.submit(`https://${host}`);
  await prompted('bearer token');
  await window.inputBox.submit(TOKEN);
  await prompted('does not speak https');
  expect((await window.inputBox.read()).value).toBe(`https://${host}`);
  await window.inputBox.submit(host);
  await prompted('bearer token');
  await window.inputBox.submit('wrong');
  await prompted('the token is wrong');
  await window.inputBox.submit(TOKEN);
  await window.page.getByRole('button', { name: 'OK', exact: true }).click();
  await expect.poll(() => window.row('first')).toBeDefined();
  server.spawn('attic', 'later');
  await window.runCommand('Refresh Agents');
  await expect.poll(() => window.row('later')).toBeDefined();
});
