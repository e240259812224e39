import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../../scripts/editor/cache';
import { run } from '../../scripts/editor/programs';

const VERSION = '0.177.3';

/** Installs the real Codex once, and returns the path of its launcher. */
export async function installCodex() {
  const folder = await cached(`codex-${VERSION}-${process.arch}`, async (target) => {
    console.log(`Installing Codex ${VERSION} (once, about 400 MB)…`);
    const dependencies = { '@openai/codex': VERSION };
    await writeFile(join(target, 'package.json'), JSON.stringify({ private: true, dependencies }));
    await run(['npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: target });
  });
  return join(folder, 'node_modules/.bin/codex');
}

export async function setup() {
  await installCodex();
}
