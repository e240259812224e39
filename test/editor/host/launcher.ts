#!/usr/bin/env -S node --import tsx
// Stands where `runTests` expects the desktop executable, and runs the suite in code-server.
import { setTimeout as sleep } from 'node:timers/promises';
import { format, parseArgs } from 'node:util';
import { launchBrowser } from '../../../scripts/editor/browser';

/** code-server is installed without its native helpers, and complains of that at length. */
const NOISE = /@vscode\/(spdlog|ripgrep)|native-watchdog|additional builtin extensions/;

const { values } = parseArgs({ strict: false });

async function runSuite(): Promise<number> {
  const url = new URL(String(values.workbench));
  const payload = ['extensionDevelopmentPath', 'extensionTestsPath'].map((key) => [
    key,
    `vscode-remote://remote${encodeURI(String(values[key]))}`,
  ]);
  url.searchParams.set('payload', JSON.stringify(payload));

  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    let reportExit!: (code: number) => void;
    const exit = new Promise<number>((resolve) => (reportExit = resolve));
    await page.exposeFunction('codeAutomationExit', reportExit);
    await page.exposeFunction('codeAutomationLog', (_level: string, args: unknown[]) => {
      const line = format(...args);
      if (!NOISE.test(line)) console.log(line);
    });
    await page.goto(url.href, { waitUntil: 'commit', timeout: Number(values.timeout) });
    const code = await Promise.race([exit, sleep(Number(values.timeout), null, { ref: false })]);
    if (code !== 0) await page.screenshot({ path: String(values.screenshot) });
    if (code === null) throw new Error(`The suite did not end within ${values.timeout} ms.`);
    return code;
  } finally {
    await browser.close();
  }
}

runSuite().then(
  (code) => (process.exitCode = code),
  (error) => {
    console.error(error);
    process.exitCode = 1;
  },
);
