/** Runs one project's tests where only loopback can be reached, if such a namespace can be made. */

import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

const LOOPBACK_UP = 'PATH="$PATH:/usr/sbin:/sbin" sh -c "ip link set lo up || ifconfig lo up"';

/** The words to put before a command. Anyone but root is root just long enough to bring loopback up. */
function namespaceCommand() {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const [asRoot, asUser] =
    uid === 0 ? [[], ''] : [['--map-root-user'], `unshare --map-user=${uid} --map-group=${gid}`];
  return ['unshare', '--net', ...asRoot, 'sh', '-c', `${LOOPBACK_UP} && exec ${asUser} "$@"`, 'sh'];
}

function run([program, ...args]: string[], stdio: 'inherit' | 'ignore') {
  return spawnSync(program, args, { stdio }).status ?? 1;
}

async function main([project, ...args]: string[]) {
  // The project's set-up downloads what it needs, which it could not do from inside.
  const { default: config } = (await import(resolve('vitest.config.mts'))) as any;
  const { test } = config.test.projects.find(({ test }: any) => test.name === project);
  for (const path of test.globalSetup) await (await import(resolve(path))).setup();

  const isolate = run([...namespaceCommand(), 'true'], 'ignore') === 0 ? namespaceCommand() : [];
  if (isolate.length === 0)
    console.warn('No network namespace can be made here, so the tests run on the usual network.');
  process.exitCode = run([...isolate, 'vitest', 'run', '--project', project, ...args], 'inherit');
}

void main(process.argv.slice(2));
