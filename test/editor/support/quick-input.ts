import type { Locator, Page } from 'playwright-core';
import { BRIEFLY, clickAtOnce, labelled, retry, type Match } from './waiting';

export interface QuickPickItem {
  label: string;
  description: string;
  detail: string;
  /** Codicons drawn in its text. */
  icons: string[];
  index: number;
}

export interface InputBoxState {
  title: string;
  /** The prompt, or the validation message that has replaced it. */
  message: string;
  value: string;
  placeholder: string;
}

const WIDGET = '.quick-input-widget:visible';
const FIELD = '.quick-input-box input';
const ITEMS = '.quick-input-list:visible .monaco-list-row';

export class QuickPick {
  private readonly widget: Locator;

  constructor(private readonly page: Page) {
    this.widget = page.locator(WIDGET);
  }

  /** The items on screen right now; none when no list is open. */
  async items(): Promise<QuickPickItem[]> {
    const items = await this.widget.locator(ITEMS).evaluateAll((rows) =>
      rows.map((row) => ({
        label: row.querySelector('.label-name')?.textContent?.trim() ?? '',
        description: row.querySelector('.label-description')?.textContent?.trim() ?? '',
        detail: row.querySelector<HTMLElement>('.quick-input-list-label-meta')?.checkVisibility()
          ? (row.querySelector('.quick-input-list-label-meta')?.textContent?.trim() ?? '')
          : '',
        icons: [...row.querySelectorAll('.monaco-highlighted-label .codicon')].flatMap(
          (icon) => /codicon-(\S+)/.exec(icon.className)?.[1] ?? [],
        ),
        index: Number(row.getAttribute('data-index')),
      })),
    );
    return items.sort((a, b) => a.index - b.index);
  }

  filter(text: string): Promise<void> {
    return this.widget.locator(FIELD).fill(text);
  }

  pick(label: Match): Promise<void> {
    return retry(`pick ${label}`, () => this.click(label));
  }

  cancel(): Promise<void> {
    return this.widget.locator(FIELD).press('Escape');
  }

  /** Clicks the exact title, with or without its category: Enter might run a similar command. */
  runCommand(title: string): Promise<void> {
    const exactly = new RegExp(`^([^:]+: )?${title.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`);
    return retry(`run "${title}" from the palette`, async () => {
      if (await this.widget.isVisible()) await this.page.keyboard.press('Escape');
      await this.page.keyboard.press('F1');
      await this.widget.locator(FIELD).fill(`>${title}`, BRIEFLY);
      await retry('find it', () => this.click(exactly), BRIEFLY.timeout);
    });
  }

  private async click(match: Match): Promise<void> {
    const { index, label } = labelled(await this.items(), match);
    const item = this.widget.locator(`${ITEMS}[data-index="${index}"]`, { hasText: label });
    await clickAtOnce(item.locator('.label-name').first());
  }
}

/** Every method but `isOpen` waits for the box to appear. */
export class InputBox {
  private readonly box: Locator;

  constructor(page: Page) {
    this.box = page.locator(WIDGET, { has: page.locator('.quick-input-message:visible') });
  }

  isOpen(): Promise<boolean> {
    return this.box.isVisible();
  }

  read(): Promise<InputBoxState> {
    return this.box.evaluate((box, selector) => {
      const field = box.querySelector<HTMLInputElement>(selector)!;
      return {
        title: box.querySelector('.quick-input-title')?.textContent?.trim() ?? '',
        message: box.querySelector('.quick-input-message')?.textContent?.trim() ?? '',
        value: field.value,
        placeholder: field.placeholder,
      };
    }, FIELD);
  }

  fill(text: string): Promise<void> {
    return this.box.locator(FIELD).fill(text);
  }

  /** Presses Enter, after replacing the text if one is given. */
  async submit(text?: string): Promise<void> {
    if (text !== undefined) await this.fill(text);
    await this.box.locator(FIELD).press('Enter');
  }

  cancel(): Promise<void> {
    return this.box.locator(FIELD).press('Escape');
  }
}
