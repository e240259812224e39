import { join } from 'node:path';
import { cached } from '../../scripts/editor/cache';
import { run } from '../../scripts/editor/programs';
import { installPackages } from './install-packages';

export const CLAUDE_VERSION = '2.1.358';

/** Installs the real Claude Code once, and returns the path of its program. */
export async function installClaude() {
  const folder = await cached(`claude-${CLAUDE_VERSION}-${process.arch}`, async (target) => {
    console.log(`Installing Claude Code ${CLAUDE_VERSION} (once, about 310 MB)…`);
    const dependencies = { '@anthropic-ai/claude-code': CLAUDE_VERSION };
    await installPackages(target, dependencies);
    // This puts the native program for this system in place of a stub.
    await run([process.execPath, 'install.cjs'], {
      cwd: join(target, 'node_modules/@anthropic-ai/claude-code'),
      env: { PATH: '/usr/bin:/bin', HOME: target },
    });
  });
  return join(folder, 'node_modules/.bin/claude');
}

export async function setup() {
  await installClaude();
}
