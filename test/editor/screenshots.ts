/** Takes the pictures in docs/images, from the demo in a real editor. */

import { launchEditor } from './support/editor';
import { retry } from './support/waiting';

async function main() {
  const editor = await launchEditor({
    env: { FOUNDLING_DEMO: '1' },
    settings: {
      'workbench.tips.enabled': false,
      'breadcrumbs.enabled': false,
      'editor.wordWrap': 'on',
      'editor.occurrencesHighlight': 'off',
      'window.commandCenter': false,
      'window.title': 'Foundling',
    },
    viewport: { width: 1200, height: 560 },
    scale: 1.5,
  });
  const window = await editor.openWindow();
  try {
    await window.openView();
    await retry(
      'see the death',
      () => window.clickRow({ label: 'Tool call has no driver', under: 'backfill' }),
      90_000,
    );
    await window.clickRow('Message has no driver');
    await window.clearToasts();
    for (const theme of ['dark', 'light', 'high-contrast'] as const) {
      await window.setTheme(theme);
      await window.hoverStatusItem('context');
      await window.screenshot(`docs/images/${theme}.png`);
    }
  } finally {
    await window.runCommand('Remove the Demo');
    await retry('see the demo gone', async () => {
      if (!(await window.welcomeText())) throw new Error('It is still there.');
    });
    await editor.close();
  }
}

void main();
