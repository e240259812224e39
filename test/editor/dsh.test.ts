import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { installStandIn } from '../../src/demo/install';
import { standInBundle } from '../support/bundle';
import { ENDLESS_TOOL, realDsh } from '../support/real-dsh';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { scratch } from '../support/world';
import { expectToasts, test, type Watch } from './support/fixtures';
import type { EditorWindow } from './support/window';

describe('the real dsh', () => {
  const NAME = 'Scripted task';
  const BANNER = 'Tool call has no driver';
  const HOST = 'Host started by Foundling';

  async function startSession(window: EditorWindow, watch: Watch) {
    const dsh = await realDsh(scratch(), { 'Work.': ENDLESS_TOOL });
    const host = await dsh.startHost();
    await host.begin('Work.');
    await watch([dsh.home], { 'foundling.environment': dsh.env });
    await expect
      .poll(() => window.row(NAME))
      .toMatchObject({ badge: '●', description: 'working · 5%', ancestors: ['project', '.dsh'] });
    return { dsh, host };
  }

  async function killAndRevive(window: EditorWindow, watch: Watch) {
    const { dsh, host } = await startSession(window, watch);
    await host.kill();
    await window.clickInlineAction(BANNER, 'Revive Agent…');
    await window.inputBox.submit();
    await expect.poll(() => window.row(NAME)).toMatchObject({ badge: '○' });
    return dsh;
  }

  test("a killed host's session gets a banner that opens its log", async ({ window, watch }) => {
    const { host } = await startSession(window, watch);
    await host.kill();
    await window.clickRow(BANNER);
    await expect.poll(async () => (await window.activeEditor())?.text).toContain('→ bash');
  });

  test('a revived session says that it was resumed, and its request history shows what changed', async ({
    window,
    watch,
  }) => {
    await killAndRevive(window, watch);
    expect((await window.hover(NAME)).text).toContain('Resumed 1 time');
    await window.contextMenu(NAME, 'Show Request History');
    await expect
      .poll(async () => (await window.quickPick.items())[0])
      .toMatchObject({ label: '2. resume', detail: expect.stringContaining('system prompt') });
    await window.quickPick.pick('2. resume');
    await expect
      .poll(async () => (await window.activeEditor())?.title)
      .toBe(`${NAME}: header 1 ↔ 2`);
    await expect
      .poll(() => window.page.locator('.monaco-diff-editor:focus-within .line-insert').count())
      .toBeGreaterThan(0);
  });

  test('a request is shown whole', async ({ window, watch }) => {
    await startSession(window, watch);
    await window.contextMenu(NAME, 'Show Request…');
    await window.quickPick.pick('Turn 1, step 1');
    await expect.poll(async () => (await window.activeEditor())?.text).toContain('"messages": [');
  });

  test('the host that a revival started has a log, and can be stopped', async ({
    window,
    watch,
  }) => {
    const dsh = await killAndRevive(window, watch);
    await window.clickInlineAction(HOST, 'Open Host Log', 'editor');
    await expect
      .poll(async () => (await window.activeEditor())?.text)
      .toContain('dsh web: http://127.0.0.1');
    await window.runCommand('Stop Host…');
    await window.clickDialogButton('Stop Host');
    await expect.poll(dsh.pids).toEqual([]);
    await expect.poll(() => window.row(HOST)).toBeUndefined();
  });
});

describe("a session's actions", () => {
  async function watchSession(watch: Watch) {
    const folder = scratch();
    const log = SessionWriter.create(join(folder, 'dsh'), { cwd: folder });
    log.prompt('Count.').title('Pears').header('initial').reply({ text: 'Done.' }).end();
    await watch([folder]);
  }

  const firstItem = async (window: EditorWindow) => (await window.quickPick.items())[0]?.label;

  test('are offered by More Actions in the palette', async ({ window, watch }) => {
    await watchSession(watch);
    await expect.poll(() => window.row('Pears')).toBeDefined();
    await window.runCommand('More Actions…');
    await window.quickPick.pick('Pears');
    await window.quickPick.pick('Show Request History');
    await expect.poll(() => firstItem(window)).toBe('1. initial');
  });

  test("are in the row's menu, which then needs no More Actions", async ({ window, watch }) => {
    await watchSession(watch);
    const items = await window.contextMenuItems('Pears');
    expect(items).toEqual(expect.arrayContaining(['Show Request History', 'Show Request…']));
    expect(items).not.toContain('More Actions…');
  });

  test('are buttons in the inspector', async ({ window, watch }) => {
    await watchSession(watch);
    await window.inspect('Pears');
    await window.webview().getByRole('button', { name: 'Show Request History' }).press('Enter');
    await expect.poll(() => firstItem(window)).toBe('1. initial');
  });
});

describe('a turn that the window drives', () => {
  /** Revives a session that only this window can drive, until it asks for permission. */
  async function reviveUntilAsked(window: EditorWindow, watch: Watch) {
    const folder = scratch();
    const home = join(folder, 'dsh');
    const session = (title: string) =>
      SessionWriter.create(home, { cwd: folder, version: 3 }).prompt('Work.').title(title);
    session('Newer');
    await watch([home], {
      'foundling.notifications': true,
      'foundling.executables.dsh': installStandIn(join(folder, 'bin'), standInBundle('dsh'), 'dsh'),
    });
    await window.clickInlineAction({ label: /no driver/, under: 'Newer' }, 'Revive Agent…');
    await window.inputBox.submit();
    await expect
      .poll(async () => (await window.dialog())?.text)
      .toContain('only while the window runs');
    await window.clickDialogButton('Send');
    await expect.poll(() => window.row('Newer')).toMatchObject({ badge: '!◆' });
    return session;
  }

  test('alarms if the window reloads', async ({ window, watch }) => {
    await reviveUntilAsked(window, watch);
    await window.reload();
    await expectToasts(window).toMatch(/Newer: .* has no driver/);
  });

  test('asks for permission once', async ({ window, watch }) => {
    const session = await reviveUntilAsked(window, watch);
    // A later alarm proves that the request has had its chance to be told a second time.
    session('Later');
    await expectToasts(window).toMatch(/^Later: Message has no driver/m);
    expect((await window.toastTexts()).join()).not.toContain('awaits approval');
    await window.clickToastButton('asks for permission', 'Allow once');
    await expect.poll(() => window.row('Newer')).toMatchObject({ badge: '○' });
  });
});
