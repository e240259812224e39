import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { findProgram, programNamedBy, run, type Command } from './programs';

const USUAL_BROWSERS = [
  'chromium',
  'google-chrome',
  'google-chrome-stable',
  'chromium-browser',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
];

/** The path of Chromium or Chrome, installing one where there is none. */
export async function findBrowser(): Promise<string> {
  const present = programNamedBy('FOUNDLING_BROWSER') ?? installedBrowser();
  if (present) return present;

  const errors: string[] = [];
  for (const install of [installWithApt, downloadWithPlaywright]) {
    await install().catch((error: unknown) => errors.push(String(error)));
    const installed = installedBrowser();
    if (installed) return installed;
  }
  const advice = 'Install Chromium or Chrome, or set FOUNDLING_BROWSER to its path.';
  throw new Error([`No browser was found or could be installed. ${advice}`, ...errors].join('\n'));
}

function installedBrowser(): string | undefined {
  return findProgram([...USUAL_BROWSERS, chromium.executablePath()]);
}

async function installWithApt(): Promise<void> {
  if (!findProgram(['apt-get'])) throw new Error('There is no apt-get.');
  const aptGet = asRoot(['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get']);
  console.log('Installing Chromium with apt-get…');
  await run([...aptGet, 'update']);
  // A bare machine has no font with the state badges.
  await run([
    ...aptGet,
    'install',
    '-y',
    '--no-install-recommends',
    'chromium',
    'fonts-dejavu-core',
  ]);
}

function asRoot(command: Command): Command {
  if (process.getuid?.() === 0) return command;
  if (spawnSync('sudo', ['-n', 'true']).status === 0) return ['sudo', '-n', ...command];
  throw new Error('apt-get needs root, or sudo without a password.');
}

async function downloadWithPlaywright(): Promise<void> {
  console.log('Downloading Chromium with Playwright…');
  const cli = join(dirname(require.resolve('playwright-core/package.json')), 'cli.js');
  await run([process.execPath, cli, 'install', '--no-shell', 'chromium']);
}
