/** Drivers whose descriptors we cannot list, while other locks come and go. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { foreignLocks } from '../support/foreign-locks';
import { holdLock, scratch } from '../support/world';

const CHURN = `
  use Fcntl ':flock';
  $| = 1;
  my @files = map { open my $file, '>', "$ARGV[0]/$_" or die $!; $file } 1 .. 500;
  print "ready\\n";
  while (1) { flock $_, LOCK_EX for @files; flock $_, LOCK_UN for @files }`;

async function churn() {
  const child = spawn('perl', ['-e', CHURN, scratch()], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  onTestFinished(async () => void (child.kill('SIGKILL'), await exited));
  await once(child.stdout, 'data');
}

test('among 2,000 churning locks no holder is reported free, and a death is confirmed', async () => {
  const { paths, ask } = foreignLocks(30);
  const drivers = await Promise.all(paths.map((path) => holdLock(path)));
  await Promise.all([churn(), churn(), churn(), churn()]);
  for (let poll = 0; poll < 100; poll++)
    expect(await ask(poll % 2 ? paths : [])).not.toContain('free');
  await drivers[0].kill();
  await expect.poll(() => ask(paths)).toEqual(['free', ...Array(29).fill('held')]);
});
