import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** Under the usual limit of 1,024 descriptors for a process. */
const EACH = 1000;

const SCRIPTS = {
  locks: `@files = map { open my $file, '>', "$ARGV[0]/$_" or die $!; flock $file, 2; $file } 1 .. ${EACH}`,
  descriptors: `@files = map { open my $file, '<', '/dev/null' or die $!; $file } 1 .. ${EACH}`,
};

/** Starts processes that hold `count` locks or descriptors between them, and returns the way to end them. */
export async function hoard(kind: keyof typeof SCRIPTS, count: number, folder: string) {
  const children = Array.from({ length: count / EACH }, (_, index) => {
    const own = join(folder, `${kind}-${index}`);
    mkdirSync(own, { recursive: true });
    return spawn('perl', ['-e', `$| = 1; ${SCRIPTS[kind]}; print "ready"; <STDIN>`, own], {
      env: { PATH: process.env.PATH },
      stdio: ['pipe', 'pipe', 'inherit'],
    });
  });
  const exits = children.map((child) => once(child, 'exit'));
  await Promise.race([
    Promise.all(children.map((child) => once(child.stdout, 'data'))),
    Promise.race(exits).then(() => Promise.reject(new Error(`The ${kind} could not be made.`))),
  ]);
  return async () => {
    for (const child of children) child.stdin.end();
    await Promise.all(exits);
  };
}
