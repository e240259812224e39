import assert from 'node:assert';
import { inspect } from 'node:util';
import type { Locator, Page } from 'playwright-core';
import { readTooltip, type Tooltip } from './tooltip';
import { BRIEFLY, clickAtOnce, matches, retry, type Match } from './waiting';

export interface Row {
  label: string;
  description: string;
  /** 1 at the top. */
  level: number;
  /** The file decoration's badge, or ''. */
  badge: string;
  /** The label's CSS colour, such as `rgb(97, 97, 97)`. */
  colour: string;
  /** The codicon's name, or ''. */
  icon: string;
  /** `undefined` for a row that cannot have children. */
  expanded: boolean | undefined;
  selected: boolean;
  ariaLabel: string;
  /** The labels of its visible ancestors, nearest first. */
  ancestors: string[];
  index: number;
}

/** A row's label; with `under`, only a row below that one, as banners share their labels. */
export type RowQuery = Match | { label: Match; under: Match };

const LIST = '.part.sidebar .customview-tree .monaco-list-rows';
const ROWS = '.part.sidebar .monaco-list-rows > .monaco-list-row';

const PICKER = '.quick-input-list:visible';

/** What a command can open. */
const SURFACES = {
  inputBox: '.quick-input-message:visible',
  dialog: '.monaco-dialog-box',
  toast: '.notifications-toasts .notification-list-item:visible',
  editor: '.editor-instance .view-lines',
  webview: 'iframe.webview.ready:visible',
};
type Surface = keyof typeof SURFACES;

/** The middle of a long label can be off screen, or under an inline action. */
const AT_START = { ...BRIEFLY, position: { x: 3, y: 6 } };

/** The tree in the sidebar. Only the rows on screen exist. */
export class Tree {
  constructor(protected readonly page: Page) {}

  async rows(): Promise<Row[]> {
    const rows = await this.page.locator(ROWS).evaluateAll((elements) =>
      elements.map((row) => {
        const label = row.querySelector('.monaco-icon-label')!;
        const name = row.querySelector('.label-name')!;
        const icon = row.querySelector('.custom-view-tree-node-item-icon');
        const expanded = row.getAttribute('aria-expanded');
        return {
          label: name.textContent ?? '',
          description: row.querySelector('.label-description')?.textContent ?? '',
          level: Number(row.getAttribute('aria-level')),
          badge: /^"(.*?)"/.exec(getComputedStyle(label, '::after').content)?.[1] ?? '',
          colour: getComputedStyle(name).color,
          icon: /codicon-(\S+)/.exec(icon?.className ?? '')?.[1] ?? '',
          expanded: expanded === null ? undefined : expanded === 'true',
          selected: row.classList.contains('selected'),
          ariaLabel: row.getAttribute('aria-label') ?? '',
          index: Number(row.getAttribute('data-index')),
        };
      }),
    );
    const path: string[] = [];
    return rows
      .sort((a, b) => a.index - b.index)
      .map((row) => {
        path.length = row.level - 1;
        const ancestors = path.filter(Boolean).reverse();
        path.push(row.label);
        return { ...row, ancestors };
      });
  }

  /** The first such row right now, for use with `expect.poll`. */
  async row(query: RowQuery): Promise<Row | undefined> {
    const { label, under } =
      typeof query === 'string' || query instanceof RegExp ? { label: query, under: null } : query;
    return (await this.rows()).find(
      (row) =>
        matches(row.label, label) &&
        (under === null || row.ancestors.some((ancestor) => matches(ancestor, under))),
    );
  }

  async labels(): Promise<string[]> {
    return (await this.rows()).map(({ label }) => label);
  }

  async selectedLabel(): Promise<string | undefined> {
    return (await this.rows()).find((row) => row.selected)?.label;
  }

  /** The height of all the rows, including those scrolled out of sight. */
  listHeight(): Promise<number> {
    return this.page.locator(LIST).evaluate((list: HTMLElement) => list.offsetHeight);
  }

  /** Turns the wheel up and down in every frame while `act` runs, which the mouse is too slow for. */
  async whileScrolling(act: () => Promise<void>): Promise<void> {
    const timer = await this.page.locator(LIST).evaluate((rows) => {
      let frame = 0;
      return window.setInterval(() => {
        const wheelDeltaY = frame++ % 40 < 20 ? -240 : 240;
        const event = new WheelEvent('wheel', { bubbles: true });
        rows.dispatchEvent(Object.defineProperty(event, 'wheelDeltaY', { value: wheelDeltaY }));
      }, 16);
    });
    try {
      await act();
    } finally {
      await this.page.evaluate((id) => clearInterval(id), timer);
    }
  }

  treeHasFocus(): Promise<boolean> {
    return this.page.locator('.part.sidebar .monaco-list:focus').isVisible();
  }

  clickRow(query: RowQuery): Promise<void> {
    return this.withRow('click', query, async (row) => {
      await row.locator('.label-name').click(AT_START);
      // A new alarm can move the rows in the instant of the click.
      await retry(
        'see it selected',
        async () => assert.ok((await this.row(query))?.selected),
        BRIEFLY.timeout,
      );
    });
  }

  setExpanded(query: RowQuery, expanded: boolean): Promise<void> {
    return this.withRow(expanded ? 'expand' : 'collapse', query, async (row) => {
      const state = await row.getAttribute('aria-expanded', BRIEFLY);
      if (state === String(expanded)) return;
      assert.ok(state !== null, 'it has no children');
      await clickAtOnce(row.locator('.monaco-tl-twistie'));
      await row.and(this.page.locator(`[aria-expanded=${expanded}]`)).waitFor(BRIEFLY);
    });
  }

  /** Clicks one of a row's buttons, and waits for what it `opens`. */
  clickInlineAction(query: RowQuery, title: string, opens: Surface = 'inputBox'): Promise<void> {
    return this.withRow(`click "${title}" on`, query, async (row) => {
      await row.hover(BRIEFLY);
      // The name ends with the command's keybinding, if it has one.
      await clickAtOnce(row.getByRole('button', { name: title }));
      await this.waitForSurface(opens);
    });
  }

  /** Chooses from a row's menu. Pass `opens` for a command that a row also has as a button. */
  contextMenu(query: RowQuery, item: string, opens?: Surface): Promise<void> {
    return this.withRow(`choose "${item}" on`, query, async (row) => {
      const menu = await this.openMenu(row);
      // A menu ignores the mouse for its first 100 ms. The page's timers fire in order.
      await this.page.evaluate(() => new Promise((done) => setTimeout(done, 150)));
      // One event, since a menu that closes between a press and its release drops the choice.
      await menu.getByText(item, { exact: true }).dispatchEvent('mouseup', {}, BRIEFLY);
      await menu.waitFor({ ...BRIEFLY, state: 'hidden' });
      if (opens) await this.waitForSurface(opens);
    });
  }

  contextMenuItems(query: RowQuery): Promise<string[]> {
    return this.withRow('read the menu of', query, async (row) => {
      const menu = await this.openMenu(row);
      const items = await menu.locator('.action-label:not(.separator)').allTextContents();
      await this.closeMenu();
      return items;
    });
  }

  hover(query: RowQuery): Promise<Tooltip> {
    return this.withRow('hover over', query, async (row) => {
      const tooltip = await readTooltip(this.page, row.locator('.label-name'));
      assert.ok(await row.isVisible(), 'it moved away');
      return tooltip;
    });
  }

  /** Throws if a picker opens instead, as it does when a redraw cost the command its row. */
  private async waitForSurface(surface: Surface): Promise<void> {
    const picker = this.page.locator(PICKER);
    await this.page.locator(SURFACES[surface]).or(picker).first().waitFor();
    if (!(await picker.isVisible())) return;
    await this.page.keyboard.press('Escape');
    throw new Error('the command asked for its target');
  }

  private async openMenu(row: Locator): Promise<Locator> {
    await this.closeMenu();
    await row.locator('.label-name').click({ ...AT_START, button: 'right' });
    const menu = this.page.locator('.monaco-menu');
    await menu.waitFor(BRIEFLY);
    // The rows can move as the click lands, and then the menu is another row's.
    assert.ok(await row.and(this.page.locator('.focused')).isVisible(), 'the menu is not its own');
    return menu;
  }

  private async closeMenu(): Promise<void> {
    if (await this.page.locator('.monaco-menu').isVisible()) {
      await this.page.keyboard.press('Escape');
    }
  }

  private withRow<T>(verb: string, query: RowQuery, act: (row: Locator) => Promise<T>): Promise<T> {
    return retry(`${verb} the row ${inspect(query)}`, async () => {
      // A tooltip under a resting pointer would take the click.
      await this.page.mouse.move(0, 0);
      // One whose row has moved away stays open all the same.
      if (await this.page.locator('.workbench-hover').isVisible())
        await this.page.keyboard.press('Escape');
      const row = await this.row(query);
      if (!row) throw new Error(`the rows are ${inspect((await this.rows()).map((r) => r.label))}`);
      // The label is checked again, in case the rows have been reordered since they were read.
      const name = this.page.getByText(row.label, { exact: true });
      return act(this.page.locator(`${ROWS}[data-index="${row.index}"]`, { has: name }));
    });
  }
}
