/** A `test` that shares one editor within a file, and gives each test a clear screen and its own agents. */

import assert from 'node:assert';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as base, expect, onTestFinished } from 'vitest';
import type { Settings } from '../../../scripts/editor/profile';
import { installStandIn } from '../../../src/demo/install';
import { endStandIns } from '../../../src/demo/litany/processes';
import { standInBundle } from '../../support/bundle';
import { Workspace, compactingAt } from '../../support/stand-ins/litany/workspace';
import { scratch } from '../../support/world';
import { launchEditor, type Editor } from './editor';
import { BRIEFLY, retry } from './waiting';
import type { EditorWindow } from './window';

export const VIEWPORT = { width: 1280, height: 1200 };

const SETTINGS: Settings = {
  'foundling.roots': [],
  'foundling.notifications': false,
  'terminal.integrated.gpuAcceleration': 'off',
};

export type Watch = (roots: string[], settings?: Settings) => Promise<void>;

interface Fixtures {
  editor: Editor;
  /** Its view is open and empty, and nothing else is on screen. */
  window: EditorWindow;
  /** Watches these folders, with any other settings, and waits for their first rows. */
  watch: Watch;
  /** The stand-in litany, installed where the extension looks for it. */
  engine: string;
  /** An empty litany workspace named orchard, which is being watched and has an engine. */
  ws: Workspace;
}

let shared: Editor | undefined;

export const test = base.extend<Fixtures>({
  editor: async ({ task }, use) => {
    shared ??= await launchEditor({ settings: SETTINGS, viewport: VIEWPORT });
    await use(shared);
    // A failed test can leave anything behind, so the next one gets a new editor.
    if (task.result?.state !== 'fail') return;
    await shared.close();
    shared = undefined;
  },

  window: async ({ editor }, use) => {
    const [window = await editor.openWindow(), ...others] = editor.windows;
    for (const other of others) await other.close();
    await window.page.setViewportSize(VIEWPORT);
    await retry('empty the window', async () => {
      editor.resetSettings(SETTINGS);
      await window.clearScreen();
      await briefly(async () => assert.match(await window.welcomeText(), /No agents yet/));
      // The last test's agents can have caused a notification in the meantime.
      await window.clearScreen();
    });
    window.consoleErrors.length = 0;
    await use(window);
  },

  watch: async ({ editor, window }, use) => {
    await use((roots, settings) =>
      // A new window can miss a change to its settings, so it is written until it shows.
      retry('see the roots watched', () => {
        editor.changeSettings({ 'foundling.roots': roots, ...settings });
        return briefly(async () => assert.notDeepEqual(await window.rows(), []));
      }),
    );
  },

  engine: async ({ editor }, use) => {
    await use(installEngine(editor));
  },

  ws: async ({ editor, watch }, use) => {
    installEngine(editor);
    const ws = createWorkspace();
    await watch([ws.path]);
    await use(ws);
  },
});

export function installEngine({ home }: Editor): string {
  return installStandIn(join(home, '.cargo/bin'), standInBundle());
}

function briefly(check: () => Promise<void>): Promise<void> {
  return retry('see the settings take effect', check, BRIEFLY.timeout);
}

/** A litany workspace that compacts at 75%. Its drivers end with the test. */
export function createWorkspace(name = 'orchard', folder = scratch()): Workspace {
  const ws = Workspace.create(join(folder, name), { workflow: compactingAt(75) });
  onTestFinished(() => endStandIns(ws.path));
  return ws;
}

/** Opens another window, on a folder whose settings turn notifications on. */
export function openNotifyingWindow(editor: Editor): Promise<EditorWindow> {
  const folder = scratch();
  mkdirSync(join(folder, '.vscode'));
  writeFileSync(join(folder, '.vscode/settings.json'), '{"foundling.notifications": true}');
  return editor.openWindow(folder);
}

/** Polls the texts of a window's notifications, one to a line. */
export function expectToasts(window: EditorWindow) {
  return expect.poll(async () => (await window.toastTexts()).join('\n'));
}

/** Polls the texts of the inspector's matching elements, one to a line. */
export function expectInInspector(window: EditorWindow, selector: string) {
  return expect.poll(async () => (await window.inInspector(selector).allTextContents()).join('\n'));
}
