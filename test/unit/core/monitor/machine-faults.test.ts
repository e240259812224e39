/** A machine that misbehaves: one bad agent or source never hides the others. */

import { spawnSync } from 'node:child_process';
import fs, {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Git } from '../../../../src/system/git';
import { bundleOf } from '../../../support/bundle';
import { calling } from '../../../support/dsh';
import { answered, asked, inToolCall } from '../../../support/litany';
import { openFleet } from '../../../support/open-fleet';
import { Workspace, compactingAt } from '../../../support/stand-ins/litany/workspace';
import { HOUR, World, byName, holdLock } from '../../../support/world';

function watching(world: World) {
  const { mirror, close } = openFleet(world.home, { roots: [world.home] });
  onTestFinished(close);
  const shown = () =>
    [...mirror.agents()]
      .map(({ name, orphan, uncertain }) => `${name} ${uncertain ? '?' : orphan}`)
      .sort();
  return { mirror, shown };
}

test('a workspace is followed when it is recreated, moved, linked and collected', async () => {
  const world = new World();
  const first = world.workspace();
  asked(first, 'first');
  const { shown } = watching(world);
  await expect.poll(shown).toEqual(['first mail']);
  rmSync(first.path, { recursive: true });
  const agent = asked(world.workspace(), 'second');
  await expect.poll(shown).toEqual(['second mail']);
  agent.workspace.repository.git(['gc', '--quiet']);
  agent.reply();
  await expect.poll(shown).toEqual(['second null']);
  const moved = join(world.home, 'moved');
  renameSync(first.path, moved);
  symlinkSync(moved, join(world.home, 'link'));
  Workspace.open(moved).agent(agent.id, HOUR).mail('Again.');
  await expect.poll(shown).toEqual(['second mail']);
});

test('a collection and a compaction in the middle of a poll lose no agent and raise no alarm', async () => {
  const world = new World();
  const ws = world.workspace();
  const [compacting, bare] = [answered(ws, 'compacting'), answered(ws, 'bare')];
  compacting.mail('More.').reply();
  rmSync(bare.worktree, { recursive: true });
  await holdLock(compacting.inbox);
  const upheaval = `/usr/bin/git --git-dir '${ws.repository.path}' gc --quiet --prune=now; rm -f '${compacting.worktree}'/messages/00[234]*`;
  world.program('git', `case "$*" in *cat-file*) ${upheaval};; esac; exec /usr/bin/git "$@"`);
  expect(await world.verdicts()).toMatchObject({
    compacting: { attention: false },
    bare: { state: 'resting', attention: false },
  });
  expect(readdirSync(join(compacting.worktree, 'messages'))).toEqual([
    expect.stringMatching(/^001/),
  ]);
});

test.each([
  ['is missing', null, 'git was not found on PATH'],
  [
    'refuses the owner',
    'echo "fatal: detected dubious ownership in repository" >&2; exit 128',
    'dubious ownership',
  ],
])(
  'when git %s, the source says so and its agents are uncertain until it is back',
  async (_, body, problem) => {
    const world = new World();
    const ws = world.workspace();
    asked(ws, 'a');
    world.env.PATH = world.bin;
    const git = world.program('git', 'exec /usr/bin/git "$@"');
    const fleet = world.fleet();
    await fleet.settle();
    if (body) world.program('git', body);
    else rmSync(git);
    answered(ws, 'b');
    await fleet.settle();
    expect([fleet.sources()[0].problem, byName(fleet).a]).toMatchObject([
      expect.stringContaining(problem),
      { uncertain: true, orphan: null },
    ]);
    world.program('git', 'exec /usr/bin/git "$@"');
    await world.clock.sleep(5000);
    await fleet.settle();
    expect(byName(fleet)).toMatchObject({ a: { orphan: 'mail' }, b: { state: 'resting' } });
  },
);

test('a git that hangs is given up on and named, and holds up no other source meanwhile', async () => {
  const world = new World();
  const stuck = world.workspace({}, 'stuck');
  asked(world.workspace(), 'a');
  world.program(
    'git',
    'case "$*" in *stuck*) while [ -d "$HOME" ]; do sleep 0.1; done;; esac; exec /usr/bin/git "$@"',
  );
  const { shown } = watching(world);
  await expect.poll(shown).toEqual(['a mail']);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const fleet = world.fleet({ roots: [stuck.path] });
  const polled = fleet.settle();
  const read = new Git(stuck.repository.path, world.env).withObjects((objects) =>
    objects.read('HEAD'),
  );
  const refused = expect(read).rejects.toThrow('stopped answering');
  await vi.advanceTimersByTimeAsync(19_999);
  expect(fleet.sources()).toMatchObject([{ reading: true, problem: null }]);
  await vi.advanceTimersByTimeAsync(1);
  await Promise.all([polled, refused]);
  expect(fleet.sources()[0].problem).toMatch(/git did not finish within 20 s$/);
});

function refuseWatches() {
  vi.spyOn(fs, 'watch').mockImplementation(() => {
    throw Object.assign(new Error('System limit for number of file watchers reached'), {
      code: 'ENOSPC',
    });
  });
  syncBuiltinESMExports();
  const end = () => (vi.restoreAllMocks(), syncBuiltinESMExports());
  onTestFinished(end);
  return { end };
}

test('with no inotify watches left it polls, and says so', async () => {
  refuseWatches();
  const world = new World();
  const ws = world.workspace();
  answered(ws, 'a');
  const { mirror, shown } = watching(world);
  await expect
    .poll(() => mirror.sources[0]?.note)
    .toBe('Polling for changes, because the system has no file watches left.');
  asked(ws, 'b');
  await expect.poll(shown).toEqual(['a null', 'b mail']);
});

test('a watch that was refused is tried again', async () => {
  const refusal = refuseWatches();
  const world = new World();
  answered(world.workspace(), 'a');
  const fleet = world.fleet({}, { update: () => undefined, wake: () => undefined });
  const health = async () => (await fleet.settle(), fleet.source(world.roots[0]).poller.health());
  await expect.poll(health).toContain('no file watches left');
  refusal.end();
  await world.clock.sleep(5 * 60_000);
  await expect.poll(health).toBe('watching its refs');
  expect(world.logged.filter((line) => line.includes('cannot be watched'))).toHaveLength(1);
  expect(fleet.sources()[0].note).toBeNull();
});

test("nothing that a repository's config or hooks name is run", async () => {
  const world = new World();
  const ws = world.workspace({ workflow: compactingAt(10) });
  ws.config('side', compactingAt(20));
  const parent = inToolCall(ws, 'parent');
  rmSync(answered(ws, 'child', { parent, role: 'titler' }).worktree, { recursive: true });
  const { path, git } = {
    path: ws.repository.path,
    git: (...args: string[]) => ws.repository.git(args),
  };
  // A hold whose blob is missing makes a partial clone want to fetch it.
  parent.hold('{}');
  const blob = git('rev-parse', parent.markRef('held')).trim();
  rmSync(join(path, 'objects', blob.slice(0, 2), blob.slice(2)));
  const trap = world.program('traps/trap', 'touch "$HOME/ran"');
  mkdirSync(join(path, 'hooks'), { recursive: true });
  for (const hook of ['reference-transaction', 'post-index-change', 'pre-auto-gc'])
    copyFileSync(trap, join(path, 'hooks', hook));
  const programs = [
    'core.fsmonitor',
    'core.pager',
    'core.sshCommand',
    'core.alternateRefsCommand',
    'gpg.program',
    'pager.for-each-ref',
    'remote.origin.uploadpack',
    'trailer.Procedure.cmd',
  ];
  const settings = {
    ...Object.fromEntries(programs.map((name) => [name, trap])),
    'remote.origin.url': path,
    'remote.origin.promisor': 'true',
    'protocol.file.allow': 'always',
    'log.showSignature': 'true',
  };
  for (const [name, value] of Object.entries(settings)) git('config', name, value);

  const { mirror, close } = openFleet(world.home, { folders: [ws.path] });
  onTestFinished(close);
  await expect.poll(() => [...mirror.agents()].some(({ housekeeping }) => housekeeping)).toBe(true);
  expect(existsSync(join(world.home, 'ran'))).toBe(false);
  spawnSync('git', ['--git-dir', path, 'cat-file', '-p', blob], { env: world.env });
  expect(existsSync(join(world.home, 'ran')), 'an unguarded git springs the trap').toBe(true);
});

test('where WebAssembly is ruled out, plain logs are read and a compressed one gets a clear error', () => {
  const world = new World();
  const limited = ['-c', 'ulimit -v 4000000; exec "$@"', 'sh', process.execPath];
  const status = () => {
    const args = [...limited, bundleOf('src/cli/main.ts'), 'status', '--json'];
    const { stdout, status: code } = spawnSync('sh', args, { env: world.env, encoding: 'utf8' });
    return { code, ...JSON.parse(stdout) };
  };
  calling(world, 'plain', { frame: undefined });
  expect(status()).toMatchObject({ code: 1, agents: [{ orphan: 'tool-window' }] });
  calling(world, 'compressed');
  expect(status()).toMatchObject({
    code: 1,
    sources: [{ problem: expect.stringMatching(/zstd decoder cannot run.*ulimit -v/) }],
  });
});
