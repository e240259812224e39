import { expect } from 'vitest';
import type { EditorWindow } from './window';

/** Opens the page of a waiting agent from its banner's button, and returns it once it has loaded. */
export async function openAnswerPage(window: EditorWindow, banner: string) {
  await window.clickInlineAction(banner, 'Answer Agent…', 'webview');
  // The row's tooltip would cover the page's first options.
  await window.page.mouse.move(0, 0);
  if (await window.page.locator('.workbench-hover').isVisible())
    await window.page.keyboard.press('Escape');
  const page = window.webview();
  await page.getByRole('heading', { name: banner }).waitFor();
  return page;
}

/** Answers the one question that is waiting with one of its options, as a person would. */
export async function answerQuestion(window: EditorWindow, option: string) {
  const page = await openAnswerPage(window, 'Question awaits you');
  await page.getByRole('radio', { name: option }).check();
  await page.getByRole('button', { name: 'Send Answer' }).click();
  await expect
    .poll(async () => (await window.toastTexts()).join('\n'))
    .toContain('Its record has your answer.');
}
