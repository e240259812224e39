import { join } from 'node:path';
import { cached } from '../../scripts/editor/cache';
import { installPackages } from './install-packages';

const VERSION = '0.177.3';

/** Installs the real Codex once, and returns the path of its launcher. */
export async function installCodex() {
  const folder = await cached(`codex-${VERSION}-${process.arch}`, async (target) => {
    console.log(`Installing Codex ${VERSION} (once, about 400 MB)…`);
    const dependencies = { '@openai/codex': VERSION };
    await installPackages(target, dependencies);
  });
  return join(folder, 'node_modules/.bin/codex');
}

export async function setup() {
  await installCodex();
}
