import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { BrowserContext } from 'playwright-core';
import { launchBrowser } from '../../../scripts/editor/browser';
import { startCodeServer, type CodeServer } from '../../../scripts/editor/code-server';
import { Profile, type Settings } from '../../../scripts/editor/profile';
import { PATIENCE_MS, STARTUP_MS } from './waiting';
import { EditorWindow } from './window';

export interface EditorOptions {
  settings?: Settings;
  /** Added to the extension host's environment. */
  env?: NodeJS.ProcessEnv;
  /** What windows open: an empty scratch folder unless given, and nothing for `null`. */
  folder?: string | null;
  /** `false` opens it in Restricted Mode. */
  trusted?: boolean;
  vsix?: string;
  viewport?: { width: number; height: number };
  /** Device pixels per CSS pixel, for sharper screenshots. */
  scale?: number;
}

const STEADY_SETTINGS: Settings = {
  'editor.minimap.enabled': false,
  'workbench.hover.delay': 200,
  'workbench.reduceMotion': 'on',
  'workbench.tree.enableStickyScroll': false,
};

export const openEditors = new Set<Editor>();

/** A real VS Code with the packaged extension installed, in a scratch profile and home. */
export async function launchEditor(options: EditorOptions = {}): Promise<Editor> {
  const { settings, env, trusted, viewport = { width: 1280, height: 800 }, scale } = options;
  const vsix = resolve(options.vsix ?? resolve(__dirname, '../../../foundling.vsix'));
  if (!existsSync(vsix)) throw new Error(`${vsix} is missing. Run "npm run package" first.`);

  const browser = await launchBrowser();
  const profile = new Profile({ ...STEADY_SETTINGS, ...settings });
  try {
    const context = await browser.newContext({ viewport, deviceScaleFactor: scale, locale: 'en' });
    context.setDefaultTimeout(PATIENCE_MS);
    const server = await startCodeServer(profile, { vsix, env, trusted });
    const { folder = profile.folder } = options;
    return new Editor(profile, server, context, folder);
  } catch (error) {
    await browser.close();
    profile.remove();
    throw error;
  }
}

export class Editor {
  private readonly opened: EditorWindow[] = [];
  private readonly changedSettings = new Set<string>();

  constructor(
    private readonly profile: Profile,
    private readonly server: CodeServer,
    private readonly context: BrowserContext,
    readonly folder: string | null,
  ) {
    openEditors.add(this);
  }

  /** The extension's HOME, below which its default roots lie. */
  get home(): string {
    return this.profile.home;
  }

  /** The folder in which the extension stores its files. */
  get storage(): string {
    return resolve(this.profile.root, 'data/User/globalStorage/foundling.foundling');
  }

  get windows(): EditorWindow[] {
    return this.opened.filter(({ page }) => !page.isClosed());
  }

  /** Each window has an extension host of its own, and shares the settings and storage. */
  async openWindow(folder = this.folder): Promise<EditorWindow> {
    const page = await this.context.newPage();
    const window = new EditorWindow(page, (changes) => this.changeSettings(changes));
    this.opened.push(window);
    await page.goto(this.server.urlFor(folder).href, { timeout: STARTUP_MS });
    await window.ready();
    return window;
  }

  /** Edits settings.json; `undefined` removes a setting. Windows follow a moment later. */
  changeSettings(changes: Settings): void {
    for (const name of Object.keys(changes)) this.changedSettings.add(name);
    this.profile.changeSettings(changes);
  }

  /** Removes every setting that has been changed, and then applies these. */
  resetSettings(settings: Settings): void {
    const removed = [...this.changedSettings].map((name) => [name, undefined]);
    this.changeSettings({ ...Object.fromEntries(removed), ...settings });
  }

  async close(): Promise<void> {
    if (!openEditors.delete(this)) return;
    await Promise.all([this.context.browser()?.close(), this.server.group.stop()]);
    await this.profile.removeWithDemo();
  }
}
