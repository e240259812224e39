import { join } from 'node:path';
import { cached } from '../../scripts/editor/cache';
import { run } from '../../scripts/editor/programs';
import { installPackages } from './install-packages';

const VERSION = '0.1.0-rc.8';

/** Peers that npm takes minutes to resolve by itself. */
const PEERS = `anonymous-user-id atomic-write bash-local code-runtime compaction fs invariants
  output-retention sandbox scope session-telemetry session-title-llm shell spill
  subagent-in-process-driver timeout workflow`.split(/\s+/);

/** These are pinned, because with newer versions the host prints its address and then crashes. */
const CORDIS = {
  cordis: '4.0.1',
  cosmokit: '1.8.2',
  schemastery: '3.18.1',
  'cordis-plugin-group': '1.0.1',
  'cordis-plugin-hmr': '1.0.16',
  'cordis-plugin-include': '1.0.6',
  'cordis-plugin-loader': '1.0.2',
  'cordis-plugin-timer': '1.1.3',
};

/** Installs the real dsh once, with the Node 22 that it needs. */
export async function installDsh() {
  const folder = await cached(`dsh-${VERSION}-${process.arch}`, async (target) => {
    console.log(`Installing dsh ${VERSION} (once, about 400 MB)…`);
    const pins = {
      dsh: VERSION,
      ...Object.fromEntries(PEERS.map((name) => [`dsh-${name}`, VERSION])),
      ...CORDIS,
    };
    const dependencies = {
      ...Object.fromEntries(
        Object.entries(pins).map(([name, version]) => [`@deepseek-ai/${name}`, version]),
      ),
      node: '22',
    };
    await installPackages(target, dependencies, ['--legacy-peer-deps']);
    await run([process.execPath, 'installArchSpecificPackage.js'], {
      cwd: join(target, 'node_modules/node'),
    });
  });
  return {
    node: join(folder, 'node_modules/node/bin/node'),
    dsh: join(folder, 'node_modules/.bin/dsh'),
  };
}

export async function setup() {
  await installDsh();
}
