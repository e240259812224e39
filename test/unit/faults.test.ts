/** A machine that misbehaves: one bad agent or source never hides the others. */

import { spawnSync } from 'node:child_process';
import fs, {
  appendFileSync,
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/core/settings';
import { Workspace, compactingAt, usageOf } from '../../src/demo/litany/workspace';
import { Git } from '../../src/system/git';
import { FleetClient } from '../../src/worker/client';
import { bundleOf } from '../support/bundle';
import { answered, asked, inToolCall } from '../support/litany';
import { openFleet } from '../support/open-fleet';
import { HOUR, World, byName, holdLock } from '../support/world';

const unreadable = (text: string) => ({
  cause: 'unreadable',
  attention: true,
  words: { text: expect.stringContaining(text) },
});

function watching(world: World) {
  const { mirror, close } = openFleet(world.home, { roots: [world.home] });
  onTestFinished(close);
  const shown = () =>
    [...mirror.agents()]
      .map(({ name, orphan, uncertain }) => `${name} ${uncertain ? '?' : orphan}`)
      .sort();
  return { mirror, shown };
}

test('a link loop and an entry over 64 MB are each named', async () => {
  const world = new World();
  const ws = world.workspace();
  answered(ws, 'fine');
  const entryOf = (name: string) => join(asked(ws, name).worktree, 'messages/002-big.json');
  symlinkSync('002-big.json', entryOf('loop'));
  const huge = entryOf('huge');
  writeFileSync(huge, '');
  truncateSync(huge, 65 * 2 ** 20);
  expect(await world.verdicts()).toMatchObject({
    fine: { attention: false },
    loop: unreadable('ELOOP'),
    huge: unreadable('limit of 64 MB'),
  });
});

test('a permission error is named', () => {
  const world = new World();
  const ws = world.workspace();
  answered(ws, 'fine');
  const closed = [
    join(answered(ws, 'entry').worktree, 'messages/002-demo-large-2.json'),
    answered(ws, 'inbox').inbox,
  ];
  const cli = join(world.home, 'cli.js');
  copyFileSync(bundleOf('src/cli/main.ts'), cli);
  chmodSync(world.home, 0o755);
  for (const path of closed) chmodSync(path, 0);
  // Nothing is closed to root.
  const user = process.getuid!() === 0 ? { uid: 65534, gid: 65534 } : {};
  const { stdout } = spawnSync(process.execPath, [cli, 'status', '--json', '--root', ws.path], {
    ...user,
    cwd: world.home,
    env: world.env,
    encoding: 'utf8',
  });
  for (const path of closed) chmodSync(path, 0o755);
  const agents = Object.fromEntries(
    JSON.parse(stdout).agents.map((agent: any) => [agent.name, agent.words]),
  );
  expect(agents).toEqual({
    fine: null,
    entry: expect.stringContaining('permission denied'),
    inbox: expect.stringContaining('permission denied'),
  });
});

test('a byte-order mark, CRLF, colour codes and invalid UTF-8 change no verdict', async () => {
  const saved = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const world = new World();
  const agent = asked(world.workspace({ workflow: saved(compactingAt(75)) }), 'a');
  agent
    .commit('save', { name: saved('prunier\n') })
    .entry(
      'big',
      'json',
      saved(JSON.stringify({ content: 'Done.', usage: usageOf(150_000) }, null, 2)),
    );
  agent.step().finish();
  writeFileSync(
    join(agent.steps, '001/response.json'),
    saved('{"type":"finish","reason":"stop"}\n{"type":"end"}\n'),
  );
  writeFileSync(
    join(agent.inbox, 'child-001.md'),
    saved('---\nfrom: child\nfrom_name: Émile\nepitaph: stopped\n---\nBye.'),
  );
  appendFileSync(
    agent.logPath,
    Buffer.from('\x1b[2mlitany: notice: x\x1b[0m\r\n\x1b[31mbad \xff byte\x1b[0m\r\n', 'latin1'),
  );
  expect((await world.verdicts()).prunier).toMatchObject({
    state: 'resting',
    debt: { senders: ['Émile'], fromStopped: true },
    words: { text: 'bad \ufffd byte' },
    context: { compactAt: 75, due: true },
  });
});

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

test('a collection and a compaction in the middle of a look lose no agent and raise no alarm', async () => {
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

test('a git that hangs is given up on, and holds up no other source meanwhile', async () => {
  const world = new World();
  const stuck = world.workspace({}, 'stuck');
  asked(world.workspace(), 'a');
  world.program(
    'git',
    'case "$*" in *stuck*) while [ -d "$HOME" ]; do sleep 0.1; done;; esac; exec /usr/bin/git "$@"',
  );
  const { mirror, shown } = watching(world);
  await expect.poll(shown).toEqual(['a mail']);
  expect(mirror.sources.find(({ label }) => label === 'stuck')).toSatisfy(
    ({ reading, problem }: any) => reading || problem !== null,
  );
  const git = new Git(stuck.repository.path, world.env, 50);
  await expect(git.lines(['for-each-ref'])).rejects.toThrow('did not finish');
  await expect(git.withObjects((objects) => objects.read('HEAD'))).rejects.toThrow(
    'stopped answering',
  );
});

test('with no inotify watches left it polls, and says so', async () => {
  vi.spyOn(fs, 'watch').mockImplementation(() => {
    throw Object.assign(new Error('System limit for number of file watchers reached'), {
      code: 'ENOSPC',
    });
  });
  syncBuiltinESMExports();
  onTestFinished(() => (vi.restoreAllMocks(), syncBuiltinESMExports()));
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

test('a crashed worker is restarted, and the view is stale meanwhile', async () => {
  const world = new World();
  const ws = world.workspace();
  const gone = asked(ws, 'gone');
  asked(ws, 'kept');
  const [script, trigger] = [join(world.home, 'worker.js'), join(world.home, 'crash')];
  writeFileSync(
    script,
    `require(${JSON.stringify(bundleOf('src/worker/main.ts'))});
    setInterval(() => { if (require('fs').existsSync(${JSON.stringify(trigger)})) throw new Error('out of memory'); }, 10);`,
  );
  const errors: string[] = [];
  const client = new FleetClient(
    script,
    { ...DEFAULT_SETTINGS, roots: [ws.path], defaultRoots: false },
    {} as never,
    (error) => errors.push(error),
  );
  onTestFinished(() => client.dispose());
  const { mirror } = client;
  await expect.poll(() => mirror.needy.size).toBe(2);
  writeFileSync(trigger, '');
  await expect.poll(() => mirror.stale).toBe('out of memory');
  expect([...mirror.agents()]).toHaveLength(2);
  ws.repository.git(['update-ref', '-d', `refs/heads/${gone.branch}`]);
  rmSync(trigger);
  await expect
    .poll(() => [mirror.stale, [...mirror.agents()].map(({ name }) => name), mirror.needy.size])
    .toEqual([null, ['kept'], 1]);
  expect(errors[0]).toContain('out of memory');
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
