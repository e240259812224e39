// Renders media/icon.svg as a PNG, which the Marketplace requires: npx tsx scripts/render-icon.ts
import { readFileSync } from 'node:fs';
import { launchBrowser } from './editor/browser';

async function main(): Promise<void> {
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ viewport: { width: 256, height: 256 } });
    await page.setContent(`<body style="margin: 0">${readFileSync('media/icon.svg', 'utf8')}`);
    await page.screenshot({ path: 'media/icon.png', omitBackground: true });
  } finally {
    await browser.close();
  }
}

void main();
