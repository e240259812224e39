import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { RequestError } from '@agentclientprotocol/sdk';

/** Locks a file until this process ends. Node cannot call flock, so a child holds the lock. */
export async function lock(path: string): Promise<void> {
  const script =
    'open(my $f, "<", $ARGV[0]) or exit 1; flock($f, 6) or exit 1; $| = 1; print "held"; <STDIN>';
  const holder = spawn('perl', ['-e', script, path], { stdio: ['pipe', 'pipe', 'inherit'] });
  const held = await Promise.race([
    once(holder.stdout, 'data').then(() => true),
    once(holder, 'exit').then(() => false),
  ]);
  if (!held) throw new RequestError(-32000, 'SessionAlreadyOwnedError');
}
