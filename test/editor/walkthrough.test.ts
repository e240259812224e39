import { expect, onTestFinished } from 'vitest';
import { inToolCall } from '../support/litany';
import { launchEditor } from './support/editor';
import { createWorkspace, expectToasts, installEngine, test } from './support/fixtures';

const widthOf = (picture: HTMLImageElement) => picture.naturalWidth;

test('each step of the walkthrough has a picture, and is ticked off once it is done', async ({
  window,
  watch,
  editor,
}) => {
  const step = (id: string) => window.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const done = () => window.page.locator('.getting-started-step .codicon.complete').count();
  const press = async (id: string, button: string) => {
    if ((await step(id).getAttribute('aria-expanded')) !== 'true')
      await step(id).locator('.step-title').click();
    const picture = window.page.locator(`.getting-started-media img`);
    await expect.poll(() => picture.evaluate(widthOf)).toBeGreaterThan(0);
    await step(id).getByRole('button', { name: button, exact: true }).click();
  };

  installEngine(editor);
  const ws = createWorkspace();
  inToolCall(ws, 'birch');
  await watch([ws.path]);
  await expect.poll(() => window.activityBadge()).toBe('1');
  // The first step is done before the editor has loaded any walkthrough.
  await window.runCommand('Get Started');
  await expect.poll(done).toBe(1);
  await press('find', 'Show Agents');

  await press('alarm', 'Go to the Next Alarm');
  await window.inInspector('h1').filter({ hasText: 'birch' }).waitFor();
  await window.runCommand('View: Close Editor');
  await expect.poll(done).toBe(2);

  await press('revive', 'Revive Agent…');
  await window.quickPick.pick('birch');
  await window.inputBox.submit();
  await expectToasts(window).toContain('Revived');
  await expect.poll(done).toBe(3);

  await press('keepAlive', 'Keep Alive…');
  await window.quickPick.pick('birch');
  await window.clickDialogButton('Keep Alive');
  await expect.poll(done).toBe(4);
});

test('Revive All ticks off the step on reviving too', async () => {
  const ws = createWorkspace();
  for (const name of ['birch', 'elm']) inToolCall(ws, name);
  // Ticks last, so this takes an editor that has none.
  const editor = await launchEditor({
    settings: { 'foundling.roots': [ws.path], 'foundling.notifications': false },
  });
  onTestFinished(() => editor.close());
  installEngine(editor);
  const window = await editor.openWindow();
  await window.openView();
  await expect.poll(() => window.activityBadge()).toBe('2');
  await window.runCommand('Get Started');
  const step = window.page.locator('.getting-started-step[data-step-id$="#revive"]');
  await step.waitFor();
  const isTicked = async () => (await step.locator('.codicon.complete').count()) > 0;
  expect(await isTicked()).toBe(false);

  await window.runCommand('Revive All…');
  await expect.poll(() => window.quickPick.items()).toHaveLength(2);
  await window.page.keyboard.press('Enter');
  await window.inputBox.submit();
  await expectToasts(window).toContain('Revived 2 of 2 agents.');
  await expect.poll(isTicked).toBe(true);
});

test('the manual opens from the package, and its links lead to its pages', async ({ window }) => {
  await window.runCommand('Open Manual');
  const title = () => window.webview().locator('h1').first().innerText();
  const index = await title();
  expect(await window.tabs()).toEqual(['Preview README.md']);
  await window.webview().locator('a[data-href$=".md"]').first().click();
  await expect.poll(() => title().catch(() => index)).not.toBe(index);
});
