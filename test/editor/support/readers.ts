import type { Locator, Page } from 'playwright-core';

export interface StatusItem {
  text: string;
  icons: string[];
  ariaLabel: string;
  /** Which of the two permitted background colours it has. */
  kind: 'plain' | 'warning' | 'error';
}

export interface ActiveEditor {
  title: string;
  /** The lines on screen, with long ones wrapped as they are shown. */
  text: string;
  /** From 1; `undefined` when the tab is not a text editor. */
  cursorLine: number | undefined;
  /** The text on screen at the cursor. */
  cursorText: string | undefined;
}

export async function readStatusItem(item: Locator): Promise<StatusItem | undefined> {
  const [found] = await item.evaluateAll((elements) =>
    elements.map((element) => ({
      text: element.textContent?.replaceAll('\u00a0', ' ').trim() ?? '',
      icons: [...element.querySelectorAll('.codicon')].flatMap(
        (icon) => /codicon-(\S+)/.exec(icon.className)?.[1] ?? [],
      ),
      ariaLabel: element.getAttribute('aria-label') ?? '',
      kind: (/(warning|error)-kind/.exec(element.className)?.[1] ?? 'plain') as StatusItem['kind'],
    })),
  );
  return found;
}

export async function readActiveEditor(page: Page): Promise<ActiveEditor | undefined> {
  const [editor] = await page.locator('.editor-group-container.active').evaluateAll((groups) =>
    groups.flatMap((group) => {
      const title = group.querySelector('.tab.active .label-name')?.textContent;
      if (!title) return [];
      // Lines are recycled, so their order on screen is not their order in the document.
      const lines = [...group.querySelectorAll<HTMLElement>('.view-lines > .view-line')]
        .map((line) => ({
          top: line.offsetTop,
          text: line.textContent?.replaceAll('\u00a0', ' ') ?? '',
        }))
        .sort((a, b) => a.top - b.top);
      const cursor = group.querySelector<HTMLElement>('.cursors-layer > .cursor');
      const cursorTop = parseFloat(cursor?.style.top ?? '');
      const position = document.getElementById('status.editor.selection')?.textContent ?? '';
      const line = /Ln (\d+)/.exec(position)?.[1];
      return {
        title,
        text: lines.map(({ text }) => text).join('\n'),
        cursorLine: line === undefined ? undefined : Number(line),
        cursorText: lines.findLast(({ top }) => top <= cursorTop)?.text,
      };
    }),
  );
  return editor;
}

/** The text of what is on screen right now, without waiting for it to appear. */
export async function visibleText(locator: Locator): Promise<string> {
  return (await locator.filter({ visible: true }).allInnerTexts()).join('\n').trim();
}
