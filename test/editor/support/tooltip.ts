import type { Locator, Page } from 'playwright-core';
import { BRIEFLY } from './waiting';

export interface Tooltip {
  text: string;
  links: { text: string; href: string }[];
  /** Codicons drawn in it, which is how an unescaped `$(name)` would show. */
  icons: string[];
}

/** Rests the pointer on `target`, and leaves it there so that a screenshot shows the tooltip. */
export async function readTooltip(page: Page, target: Locator): Promise<Tooltip> {
  const tooltip = page.locator('.workbench-hover:visible');
  await page.mouse.move(0, 0);
  await tooltip.waitFor({ ...BRIEFLY, state: 'hidden' });
  await target.hover({ ...BRIEFLY, position: { x: 3, y: 6 } });
  await tooltip.filter({ hasNotText: /^\s*Loading\.\.\.\s*$/ }).waitFor(BRIEFLY);
  return tooltip.evaluate(
    (element: HTMLElement) => ({
      // Escaped Markdown turns each space into a no-break space.
      text: element.innerText.replaceAll('\u00a0', ' ').trim(),
      links: [...element.querySelectorAll('a')].map((link) => ({
        text: link.innerText,
        href: link.dataset.href ?? link.href,
      })),
      icons: [...element.querySelectorAll('.codicon')].flatMap(
        (icon) => /codicon-(\S+)/.exec(icon.className)?.[1] ?? [],
      ),
    }),
    undefined,
    BRIEFLY,
  );
}
