import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, cacheFolder } from './cache';
import { programNamedBy, run, type Command } from './programs';

/** Code 1.100, the oldest editor that the manifest allows. */
const VERSION = '4.100.3';
/** The terminal's addon. The version that code-server pins ships no binary, and needs a compiler. */
const PTY_VERSION = '1.2.0-beta.19';
const PACKAGE = 'node_modules/code-server';

/** How to run code-server, installing it on first use. */
export async function findCodeServer(): Promise<Command> {
  const chosen = programNamedBy('FOUNDLING_CODE_SERVER');
  if (chosen) return [chosen];
  try {
    const folder = await cached(
      `code-server-${VERSION}-pty-${PTY_VERSION}-spdlog-${process.arch}`,
      install,
    );
    return [process.execPath, join(folder, PACKAGE, 'out/node/entry.js')];
  } catch (cause) {
    throw new Error(
      `Could not install code-server ${VERSION}. Set FOUNDLING_CODE_SERVER to one you have.`,
      { cause },
    );
  }
}

async function install(folder: string): Promise<void> {
  console.log(`Installing code-server ${VERSION} in ${cacheFolder()} (once, about 300 MB)…`);
  const manifest = {
    private: true,
    dependencies: { 'code-server': VERSION },
    // This argon2 ships its binaries in the package; the one code-server pins downloads them.
    overrides: { argon2: '0.44.0' },
  };
  await writeFile(join(folder, 'package.json'), JSON.stringify(manifest));

  // Install scripts need a compiler and downloads, so the nested installs are done here instead.
  await npmInstall(folder);
  await npmInstall(join(folder, PACKAGE, 'lib/vscode'), `node-pty@${PTY_VERSION}`);
  await npmInstall(join(folder, PACKAGE, 'lib/vscode/extensions'));

  // The addon that writes the Output panel has no binary anywhere. All else works without it.
  await run(['npm', 'exec', '--call', 'node-gyp rebuild --jobs=max'], {
    cwd: join(folder, PACKAGE, 'lib/vscode/node_modules/@vscode/spdlog'),
  }).catch(() => console.warn('Its Output panel will be empty: building it needs a C++ compiler.'));
}

function npmInstall(cwd: string, ...args: string[]): Promise<void> {
  const flags = ['--omit=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  return run(['npm', 'install', ...flags, ...args], { cwd });
}
