/** A machine that is short of descriptors, room or time. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Git } from '../../../src/system/git';
import { GitObjects } from '../../../src/system/git-objects';
import { InterruptedError, run, startProgram } from '../../../src/system/programs';
import { bundleOf } from '../../support/bundle';
import { answered, asked } from '../../support/litany';
import { inShell } from '../../support/shell';
import { World } from '../../support/world';

test('a git that cannot be started is a fault of its source, and no crash', async () => {
  const world = new World();
  for (let n = 0; n < 8; n++) asked(world.workspace({}, `root/${n}`), 'a');
  const { code, stdout, stderr } = await inShell(
    world,
    'ulimit -n 32; exec "$@" status --json --root root',
  );
  expect([code, JSON.parse(stdout).sources.length]).toEqual([2, 8]);
  expect(stderr).toContain('git could not be started: too many open files (EMFILE)');
});

const HANG = 'while [ -d "$HOME" ]; do sleep 1; done';

test('readers that run commands do not deadlock, however many there are', async () => {
  const world = new World();
  const git = new Git(world.workspace().repository.path, world.env);
  const [tip] = await git.lines(['rev-list', '--all', '-1']);
  const reading = () =>
    git.withObjects(async (objects) => {
      const before = await objects.read(tip);
      return [before?.id, ...(await git.lines(['rev-parse', tip]))];
    });
  expect(await Promise.all(Array.from({ length: 120 }, reading))).toEqual(
    Array(120).fill([tip, tip]),
  );
});

test('gits that hang make room, and a wait for a turn is not counted as a hang', async () => {
  const world = new World();
  const { repository } = world.workspace();
  world.program('git', `case "$*" in *stuck*) ${HANG};; esac; exec /usr/bin/git "$@"`);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  let givenUp = 0;
  const hang = (count: number) =>
    Array.from({ length: count }, () =>
      new Git('stuck', world.env).lines(['stuck']).catch(() => givenUp++),
    );
  const healthy = () => new Git(repository.path, world.env).lines(['rev-parse', '--git-dir']);

  const hung = hang(12);
  const behindAFew = healthy();
  await vi.advanceTimersByTimeAsync(1000);
  expect([await behindAFew, givenUp]).toEqual([[repository.path], 0]);

  hung.push(...hang(36));
  const behindTheCeiling = healthy();
  await vi.advanceTimersByTimeAsync(19_000);
  expect([await behindTheCeiling, givenUp]).toEqual([[repository.path], 8]);
  await vi.advanceTimersByTimeAsync(30_000);
  await Promise.all(hung);
});

test('a program that prints without end is cut short', async () => {
  const running = run('/usr/bin/yes', [], { env: {}, timeoutMs: 50_000 });
  await expect(running).rejects.toThrow('printed more than the limit of 64 MB');
  await expect(running).rejects.toBeInstanceOf(InterruptedError);
});

test('a stall of our thread does not use up the time of a program or a reader', async () => {
  const world = new World();
  const { repository } = world.workspace();
  const [tip] = repository.git(['rev-list', '--all', '-1']).split('\n');
  const reader = new GitObjects(
    () =>
      startProgram('/usr/bin/git', [`--git-dir=${repository.path}`, 'cat-file', '--batch'], {
        env: world.env,
      }),
    2000,
  );
  onTestFinished(() => reader.close());
  await reader.read(tip);
  const finished = run('/bin/cat', [], { env: {}, timeoutMs: 2000, input: 'done' });
  // From here the loop goes to its timers before it reads the pipes, as it does after a stop.
  await setImmediate();
  const read = reader.read(tip);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
  expect([(await finished).stdout, (await read)?.id]).toEqual(['done', tip]);
});

test.each([
  ['a full device', 'exec "$@" status --json --root orchard >/dev/full', 'no space left'],
  ['a descriptor not open for writing', 'exec "$@" status --root orchard 1</dev/null', 'bad file'],
  ['a file that fills up', 'ulimit -f 1; exec "$@" status --json --root orchard >out', 'too large'],
])('output to %s is an error', async (_, script, reason) => {
  const world = new World();
  answered(world.workspace(), 'a');
  const { code, stderr } = await inShell(world, script);
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(`output cannot be written: .*${reason}`),
  ]);
});

test('a reader that has stopped is no error', async () => {
  const world = new World();
  const { path } = world.workspace();
  const child = spawn(process.execPath, [bundleOf('src/cli/main.ts'), 'status', '--root', path], {
    env: world.env,
  });
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
});
