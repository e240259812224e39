/** Takes the pictures of the manual and the walkthrough, from the demo in a real editor. */

import assert from 'node:assert';
import { join } from 'node:path';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import { RolloutWriter } from '../../src/demo/codex-writer';
import { minutes } from '../../src/demo/minutes';
import { launchEditor } from './support/editor';
import { retry } from './support/waiting';
import type { EditorWindow } from './support/window';

type Theme = Parameters<EditorWindow['setTheme']>[0];

const THEMES: Theme[] = ['dark', 'light', 'high-contrast'];
const KILLED = 'Migrate orders';
const WIDE = { width: 1280, height: 780 };
/** A walkthrough shrinks its picture to about half the editor, so these come from a small window. */
const SMALL = { width: 760, height: 640 };

/** The demo's Claude Code and Codex are at rest, so each gets a session that needs a person. */
function addAlarms(demo: string) {
  const bash = (id: string, command: string) => [{ id, name: 'Bash', input: { command } }];
  const cwd = join(demo, 'projects/storefront');
  ClaudeWriter.create(join(demo, 'Claude Code'), { cwd, ageMs: minutes(12) })
    .prompt('Move the orders table to the new schema on staging, and check the totals.')
    .title(KILLED)
    .reply({ text: 'I will count the rows first.', calls: bash('a', 'bin/count orders') })
    .result('a', '1,304,112 rows')
    .reply({ calls: bash('b', 'npm run migrate -- --dry-run'), tokens: 31_400 })
    .result('b', '3 migrations would run')
    .reply({
      text: 'The dry run is clean: **3** migrations, and none locks the table.',
      calls: bash('c', 'npm run migrate'),
      tokens: 58_900,
    });
  new RolloutWriter(join(demo, 'Codex'), {
    cwd: join(demo, 'projects/orders-api'),
    ageMs: minutes(25),
    stepMs: 4000,
  })
    .title('Add refunds')
    .prompt('Add an endpoint for refunds.')
    .run('npm test', '215 passed\n', 24_000)
    .end({ message: "You've hit your usage limit.", codex_error_info: 'usage_limit_exceeded' });
}

type Clip = { x: number; y: number; width: number; height: number };

async function inThemes(window: EditorWindow, themes: Theme[], prefix: string, clip?: Clip) {
  await window.page.mouse.move(0, 0);
  for (const theme of themes) {
    await window.setTheme(theme);
    // A webview follows the theme a moment later.
    await window.page.waitForTimeout(400);
    await window.page.screenshot({ path: `${prefix}${theme}.png`, clip });
  }
}

async function takeAlarm(window: EditorWindow) {
  // The editor's status bar is left out.
  const step = (name: string, clip: Clip = { x: 0, y: 0, ...SMALL, height: SMALL.height - 23 }) =>
    inThemes(window, [...THEMES, 'high-contrast-light'], `media/walkthrough/${name}-`, clip);
  await retry('see the alarms', async () => assert.equal(await window.activityBadge(), '2'));
  await window.page.setViewportSize(SMALL);
  await step('find', { x: 48, y: 35, width: 300, height: 231 });

  await window.inspect(KILLED);
  await window.webview().locator('.legend').waitFor();
  await step('alarm');

  await window.clickInlineAction(KILLED, 'Revive Agent…');
  await step('revive');
  await window.inputBox.cancel();

  await window.contextMenu(KILLED, 'Keep Alive…', 'dialog');
  await step('keep-alive');
  await window.clickDialogButton('Cancel');

  await window.page.setViewportSize(WIDE);
  await window.clickRow(KILLED);
  await inThemes(window, THEMES, 'docs/images/');
}

async function takeReport(window: EditorWindow) {
  await window.setTheme('dark');
  await window.page.setViewportSize({ ...WIDE, height: 1100 });
  // The report is read once, so it is opened again until Keep Alive has revived the demo's agent.
  const showRevival = async () => {
    await window.runCommand('View: Close All Editors');
    await window.runCommand('Show Report');
    await window.webview().locator('.agents.revived').waitFor({ timeout: 6000 });
  };
  await retry('see Keep Alive at work', showRevival, 120_000);
  await window.clearToasts();
  await window.screenshot('docs/images/report.png');
}

async function main() {
  const editor = await launchEditor({
    settings: {
      'workbench.tips.enabled': false,
      'foundling.notifications': false,
      'foundling.contextWindows': { 'demo-sonnet-*': 200_000 },
      'foundling.harnesses': ['claude', 'codex'],
      'window.commandCenter': false,
      'window.title': 'Foundling',
    },
    viewport: WIDE,
    scale: 1.25,
  });
  try {
    const window = await editor.openWindow();
    await window.openView();
    await window.clickInView('Try the Demo');
    try {
      await retry('see the demo', async () => assert.ok(await window.row('storefront')));
      addAlarms(join(editor.storage, 'demo'));
      await takeAlarm(window);
      editor.changeSettings({ 'foundling.harnesses': undefined });
      await takeReport(window);
    } catch (error) {
      await window.screenshot('.cache/failures/screenshots.png');
      throw error;
    } finally {
      // Its drivers would outlive the editor.
      await window.page.keyboard.press('Escape');
      await window.runCommand('Remove the Demo');
      await retry('see the demo gone', async () => assert.ok(await window.welcomeText()));
    }
  } finally {
    await editor.close();
  }
}

void main();
