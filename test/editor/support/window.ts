import assert from 'node:assert';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import type { Settings } from '../../../scripts/editor/profile';
import {
  clickDialogButton,
  clickToastButton,
  readDialog,
  readToasts,
  type Dialog,
  type Toast,
} from './messages';
import { InputBox, QuickPick } from './quick-input';
import {
  readActiveEditor,
  readStatusItem,
  visibleText,
  type ActiveEditor,
  type StatusItem,
} from './readers';
import { readTooltip, type Tooltip } from './tooltip';
import { Tree } from './tree';
import { BRIEFLY, retry, STARTUP_MS, type Match } from './waiting';

const THEMES = {
  light: { name: 'Default Light Modern', className: 'vs' },
  dark: { name: 'Default Dark Modern', className: 'vs-dark' },
  'high-contrast': { name: 'Default High Contrast', className: 'hc-black' },
  'high-contrast-light': { name: 'Default High Contrast Light', className: 'hc-light' },
};

/**
 * One editor window. Gestures wait for their target. Readers answer at once with what is on
 * screen, so assert on them with `expect.poll`.
 */
export class EditorWindow extends Tree {
  readonly quickPick: QuickPick;
  readonly inputBox: InputBox;
  readonly sidebar: Locator;
  /** What the workbench has logged as errors. */
  readonly consoleErrors: string[] = [];
  private readonly activityItem: Locator;

  constructor(
    override readonly page: Page,
    private readonly changeSettings: (changes: Settings) => void,
  ) {
    super(page);
    this.quickPick = new QuickPick(page);
    this.inputBox = new InputBox(page);
    this.sidebar = page.locator('.part.sidebar');
    this.activityItem = page.locator('.activitybar .action-item:has(a[aria-label^="Foundling"])');
    page.on('console', (message) => {
      if (message.type() === 'error') this.consoleErrors.push(message.text());
    });
  }

  /** Shows the view and waits for rows or welcome text, which without a `when` shows early. */
  openView(): Promise<void> {
    const content = this.sidebar.locator(
      '.customview-tree .monaco-list-row:visible, .pane-body.welcome .welcome-view-content p',
    );
    const attempt = async (): Promise<void> => {
      // A click on the container that is showing would close it.
      if ((await this.activityItem.getAttribute('aria-selected', BRIEFLY)) !== 'true') {
        await this.activityItem.click(BRIEFLY);
      }
      await this.sidebar.locator('.title-label', { hasText: 'Foundling' }).waitFor(BRIEFLY);
      await content.first().waitFor(BRIEFLY);
    };
    return retry('open the Foundling view', attempt, STARTUP_MS);
  }

  viewTitle(): Promise<string> {
    return this.sidebar.locator('.title-label').innerText();
  }

  /** The count on the activity-bar icon, or ''. */
  activityBadge(): Promise<string> {
    return visibleText(this.activityItem.locator('.badge-content'));
  }

  welcomeText(): Promise<string> {
    return visibleText(this.sidebar.locator('.welcome-view-content'));
  }

  /** The text that the view shows above its rows. */
  viewMessage(): Promise<string> {
    return visibleText(this.sidebar.locator('.tree-explorer-viewlet-tree-view > .message'));
  }

  /** Clicks a button or link of the welcome text, or an action in the view's title bar. */
  async clickInView(title: string): Promise<void> {
    const name = { name: title, exact: true };
    await this.sidebar.hover();
    await this.sidebar
      .getByRole('button', name)
      .or(this.sidebar.getByRole('link', name))
      .first()
      .click();
  }

  runCommand(title: string): Promise<void> {
    return this.quickPick.runCommand(title);
  }

  /** `id` is the one given to `createStatusBarItem`. */
  statusItem(id: string): Promise<StatusItem | undefined> {
    return readStatusItem(this.status(id));
  }

  /** Starts noting each text that the item shows, however briefly, and returns a way to read them. */
  async recordStatusItem(id: string): Promise<() => Promise<string[]>> {
    const texts = await this.status(id).evaluateHandle((item) => {
      const seen = [item.textContent];
      const options = { childList: true, characterData: true, subtree: true };
      new MutationObserver(() => seen.push(item.textContent)).observe(item, options);
      return seen;
    });
    return async () => [...new Set((await texts.jsonValue()).map((text) => text?.trim() ?? ''))];
  }

  clickStatusItem(id: string): Promise<void> {
    return this.status(id).click();
  }

  hoverStatusItem(id: string): Promise<Tooltip> {
    return retry(`hover over the status item ${id}`, () => readTooltip(this.page, this.status(id)));
  }

  toasts(): Promise<Toast[]> {
    return readToasts(this.page);
  }

  async toastTexts(): Promise<string[]> {
    return (await this.toasts()).map(({ text }) => text);
  }

  /** `text` may be a part of the message. */
  clickToastButton(text: Match, button: string): Promise<void> {
    return clickToastButton(this.page, text, button);
  }

  clearToasts(): Promise<void> {
    return this.runCommand('Notifications: Clear All Notifications');
  }

  dialog(): Promise<Dialog | undefined> {
    return readDialog(this.page);
  }

  clickDialogButton(button: string): Promise<void> {
    return clickDialogButton(this.page, button);
  }

  tabs(): Promise<string[]> {
    return this.page.locator('.tabs-container .tab .label-name').allTextContents();
  }

  activeEditor(): Promise<ActiveEditor | undefined> {
    return readActiveEditor(this.page);
  }

  /** The document inside the webview that is showing. */
  webview(): FrameLocator {
    return this.page.frameLocator('iframe.webview.ready:visible').frameLocator('#active-frame');
  }

  /** An element of the inspector's page. */
  inInspector(selector: string): Locator {
    return this.webview().locator(selector);
  }

  /** Shows an agent in the inspector, by a click on its row. */
  async inspect(name: string): Promise<void> {
    await this.clickRow(name);
    await this.inInspector('h1').filter({ hasText: name }).waitFor();
  }

  /** A theme is a setting, so every window of this editor follows. */
  async setTheme(theme: keyof typeof THEMES): Promise<void> {
    const { name, className } = THEMES[theme];
    await retry(`switch to the ${theme} theme`, () => {
      this.changeSettings({ 'workbench.colorTheme': name });
      return this.page.locator(`.monaco-workbench.${className}`).waitFor(BRIEFLY);
    });
  }

  /** Closes whatever is open over or beside the view, and turns its filter off. */
  async clearScreen(): Promise<void> {
    await this.page.bringToFront();
    await this.page.keyboard.press('Escape');
    await this.openView();
    if (/filtered/i.test(await this.viewTitle())) await this.runCommand('Show All Agents');
    if ((await this.tabs()).length > 0) await this.runCommand('View: Close All Editors');
    if ((await this.toasts()).length > 0) await this.clearToasts();
    const leftOver = async () => [...(await this.tabs()), ...(await this.toastTexts())];
    await retry(
      'see a clear screen',
      async () => assert.deepEqual(await leftOver(), []),
      BRIEFLY.timeout,
    );
  }

  /** Restarts the window and its extension host. */
  async reload(): Promise<void> {
    await Promise.all([
      this.page.waitForEvent('load', { timeout: STARTUP_MS }),
      this.runCommand('Developer: Reload Window'),
    ]);
    await this.ready();
  }

  /** Reloads the window, and returns a way to hold back the server's messages while `act` runs. */
  async interceptConnection(): Promise<(act: () => Promise<void>) => Promise<void>> {
    let held: (() => void)[] | null = null;
    await this.page.routeWebSocket(/./, (socket) => {
      socket.connectToServer().onMessage((message) => {
        if (held) held.push(() => socket.send(message));
        else socket.send(message);
      });
    });
    await this.reload();
    return async (act) => {
      const waiting: (() => void)[] = (held = []);
      try {
        await act();
      } finally {
        held = null;
        for (const send of waiting) send();
      }
    };
  }

  /** Waits for the workbench to list the extension, which may not have activated yet. */
  ready(): Promise<void> {
    return this.activityItem.waitFor({ timeout: STARTUP_MS });
  }

  async screenshot(path: string): Promise<void> {
    await this.page.screenshot({ path });
  }

  async close(): Promise<void> {
    if (this.page.isClosed()) return;
    // Leaving the page ends its extension host, which would otherwise wait for a reconnection.
    await this.page.goto('about:blank');
    await this.page.close();
  }

  private status(id: string): Locator {
    return this.page.locator(`.statusbar-item[id="foundling.foundling.${id}"]:visible`);
  }
}
