import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { scratch } from '../../support/world';

const OWN_MOUNTS = ['--map-root-user', '--mount'];

test.skipIf(spawnSync('unshare', [...OWN_MOUNTS, 'true']).status !== 0)(
  'a store on a read-only disk says so',
  () => {
    const [disk, outfile] = [scratch(), join(scratch(), 'store.cjs')];
    const contents = `import { Store } from './src/system/store';
      new Store(process.argv[2]).update(() => {}).catch((error) => console.log(error.message));`;
    buildSync({
      stdin: { contents, resolveDir: process.cwd() },
      bundle: true,
      platform: 'node',
      outfile,
    });
    const script = 'mount -t tmpfs -o ro none "$1" && exec "$2" "$3" "$1/state/foundling/a.json"';
    const args = [...OWN_MOUNTS, 'sh', '-c', script, 'sh', disk, process.execPath, outfile];
    const { stdout } = spawnSync('unshare', args, {
      env: { PATH: '/usr/bin:/bin' },
      encoding: 'utf8',
    });
    expect(stdout).toContain('read-only file system');
  },
);
