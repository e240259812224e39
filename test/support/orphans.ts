import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { ifReadable } from '../../src/system/files';
import { processTableFor } from '../../src/system/processes';
import { untilAsleep } from './asleep';

const processes = processTableFor(process.platform, {});

/**
 * Runs a shell script as a dead driver leaves its tool: in a session of its own, with no parent. It
 * resolves once the script prints its first line, which is the ids of any processes that it started.
 */
export async function orphan(
  cwd: string,
  script = 'echo; exec sleep 600',
  env: Record<string, string> = {},
) {
  const launcher = spawn('setsid', ['--fork', 'sh', '-c', `echo $$; ${script}`], {
    cwd,
    env: { PATH: '/usr/bin:/bin', ...env },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(launcher, 'exit');
  const lines = createInterface(launcher.stdout)[Symbol.asyncIterator]();
  const nextPids = async () => {
    const pids = ((await lines.next()).value.match(/\d+/g) ?? []).map(Number) as number[];
    for (const pid of pids) {
      const stamp = await processes.startStampOf(pid);
      onTestFinished(async () => {
        if ((await processes.startStampOf(pid)) === stamp)
          ifReadable(() => process.kill(pid, 'SIGKILL'));
      });
    }
    await Promise.all(pids.map(untilAsleep));
    return pids;
  };
  const [pid] = await nextPids();
  const children = await nextPids();
  await exited;
  await untilAsleep(pid);
  return { pid, children, nextPids };
}
