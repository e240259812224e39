/** Takes the pictures in docs/images, from the demo in a real editor. */

import { launchEditor } from './support/editor';
import { retry } from './support/waiting';

async function main() {
  const editor = await launchEditor({
    env: { FOUNDLING_DEMO: '1' },
    settings: {
      'workbench.tips.enabled': false,
      'breadcrumbs.enabled': false,
      'foundling.notifications': false,
      'editor.occurrencesHighlight': 'off',
      'window.commandCenter': false,
      'window.title': 'Foundling',
    },
    viewport: { width: 1280, height: 780 },
    scale: 1.25,
  });
  const window = await editor.openWindow();
  try {
    await window.openView();
    await retry(
      'see the death',
      () => window.clickRow({ label: 'Tool call has no driver', under: 'backfill' }),
      90_000,
    );
    await window.clickRow('backfill');
    await window.webview().locator('.legend').waitFor();
    for (const theme of ['dark', 'light', 'high-contrast'] as const) {
      await window.setTheme(theme);
      await window.clearToasts();
      await window.page.mouse.move(0, 0);
      await window.page.waitForTimeout(1000);
      await window.screenshot(`docs/images/${theme}.png`);
    }
    await window.setTheme('dark');
    await window.page.setViewportSize({ width: 1280, height: 1100 });
    await window.runCommand('View: Close All Editors');
    await window.runCommand('Show Report');
    await window.webview().locator('.agents.revived').waitFor();
    await window.clearToasts();
    await window.screenshot('docs/images/report.png');
  } finally {
    await window.runCommand('Remove the Demo');
    await retry('see the demo gone', async () => {
      if (!(await window.welcomeText())) throw new Error('It is still there.');
    });
    await editor.close();
  }
}

void main();
