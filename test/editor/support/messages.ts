import type { Page } from 'playwright-core';
import { BRIEFLY, retry, type Match } from './waiting';

export interface Toast {
  text: string;
  severity: string;
  buttons: string[];
  links: string[];
}

export interface Dialog {
  text: string;
  detail: string;
  buttons: string[];
}

const TOASTS = '.notifications-toasts .notification-list-item:visible';
const DIALOG = '.monaco-dialog-box';

export function readToasts(page: Page): Promise<Toast[]> {
  return page.locator(TOASTS).evaluateAll((toasts) =>
    toasts.map((toast) => ({
      text: toast.querySelector('.notification-list-item-message')?.textContent ?? '',
      severity:
        /codicon-(\w+)/.exec(toast.querySelector('.notification-list-item-icon')!.className)?.[1] ??
        '',
      buttons: [...toast.querySelectorAll('.monaco-button')].map((it) => it.textContent ?? ''),
      links: [...toast.querySelectorAll('.notification-list-item-message a')].map(
        (link) => link.getAttribute('href') ?? '',
      ),
    })),
  );
}

export function clickToastButton(page: Page, text: Match, button: string): Promise<void> {
  return retry(`click "${button}" on the toast ${text}`, () =>
    page
      .locator(TOASTS, { hasText: text })
      .getByRole('button', { name: button, exact: true })
      .first()
      .click(BRIEFLY),
  );
}

export async function readDialog(page: Page): Promise<Dialog | undefined> {
  const [dialog] = await page.locator(DIALOG).evaluateAll((boxes) =>
    boxes.map((box) => {
      const [text = '', detail = ''] = [
        ...box.querySelectorAll('.dialog-message-text, .dialog-message-detail'),
      ].map((part) => (part as HTMLElement).innerText);
      const buttons = [...box.querySelectorAll('.dialog-buttons .monaco-button')];
      return { text, detail, buttons: buttons.map((button) => button.textContent ?? '') };
    }),
  );
  return dialog;
}

export function clickDialogButton(page: Page, button: string): Promise<void> {
  return page
    .locator(`${DIALOG} .dialog-buttons`)
    .getByRole('button', { name: button, exact: true })
    .click();
}
