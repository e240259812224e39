/** Files that are not what they should be: each is named, and hides no other. */

import { execFileSync, spawnSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { unreadable } from '../../../support/agents';
import { bundleOf } from '../../../support/bundle';
import { dshHome, prompted } from '../../../support/dsh';
import { answered, asked, inToolCall } from '../../../support/litany';
import { compactingAt, usageOf } from '../../../support/stand-ins/litany/workspace';
import { World, byName, holdLock } from '../../../support/world';

/** `status --json` while `paths` are closed, as a user to whom they can be: nothing is closed to root. */
function statusWithClosed(world: World, paths: string[], roots = world.roots) {
  const cli = join(world.home, 'cli.js');
  copyFileSync(bundleOf('src/cli/main.ts'), cli);
  chmodSync(world.home, 0o755);
  for (const path of paths) chmodSync(path, 0);
  const { stdout, status } = spawnSync(
    process.execPath,
    [cli, 'status', '--json', ...roots.flatMap((root) => ['--root', root])],
    {
      ...(process.getuid!() === 0 && { uid: 65534, gid: 65534 }),
      cwd: world.home,
      env: world.env,
      encoding: 'utf8',
    },
  );
  for (const path of paths) chmodSync(path, 0o755);
  const { sources, agents } = JSON.parse(stdout);
  return {
    status,
    words: Object.fromEntries(agents.map(({ name, words }: any) => [name, words])),
    troubles: Object.fromEntries(
      sources.map(({ location, problem, gap, note }: any) => [
        basename(location),
        problem ?? gap ?? note,
      ]),
    ),
  };
}

/** One agent for each kind of file that a verdict rests on, and one that is left alone. */
function filesAtStake(world: World) {
  const ws = world.workspace();
  answered(ws, 'fine');
  const { path: log, id } = prompted(world, 'log').end();
  world.roots.push(dshHome(world));
  return {
    entry: join(answered(ws, 'entry').worktree, 'messages/002-demo-large-2.json'),
    response: join(answered(ws, 'response').steps, '001/response.json'),
    mail: join(answered(ws, 'mail').deposit('Hello?').inbox, 'user-001.md'),
    [id]: log,
  };
}

test.each([
  ['pipe', (path: string) => execFileSync('mkfifo', [path]), 'it is not a regular file'],
  ['link loop', (path: string) => symlinkSync(basename(path), path), 'ELOOP'],
  ['link to nothing', (path: string) => symlinkSync('nowhere', path), 'it is a link to nothing'],
])('a %s in place of any file is named, until it is mended', async (_, plant, fault) => {
  const world = new World();
  const files = Object.entries(filesAtStake(world)).map(([name, path]) => {
    const bytes = readFileSync(path);
    rmSync(path);
    plant(path);
    return { name, path, bytes };
  });
  const fleet = world.fleet();
  await fleet.settle();
  expect(byName(fleet)).toMatchObject({
    fine: { attention: false },
    ...Object.fromEntries(
      files.map(({ name, path }) => [
        name,
        unreadable(`${basename(path)} cannot be read: ${fault}`),
      ]),
    ),
  });

  for (const { path, bytes } of files) {
    rmSync(path);
    writeFileSync(path, bytes);
  }
  await world.clock.sleep(10_000);
  await fleet.settle();
  expect(fleet.agents().map(({ cause }) => cause)).toEqual(Array(5).fill(null));
});

test('a file or folder of an agent that is closed to the user is named', () => {
  const world = new World();
  const files = filesAtStake(world);
  const ws = world.workspace({}, 'more');
  const session = prompted(world, 'session').end();
  const closed = {
    ...files,
    inbox: answered(ws, 'inbox').inbox,
    steps: answered(ws, 'steps').steps,
    'driver.log': asked(ws, 'driver.log').log('boom').logPath,
    [session.id]: dirname(session.path),
  };
  const denied = expect.stringContaining('permission denied');
  expect(statusWithClosed(world, Object.values(closed)).words).toEqual({
    fine: null,
    ...Object.fromEntries(Object.keys(closed).map((name) => [name, denied])),
  });
});

test('a closed folder that may hold agents is named, wherever it is', () => {
  const world = new World();
  const filed = (name: string) => world.workspace({}, `.local/share/litany/workspaces/${name}`);
  const [whole, repository, branches, marks] = ['whole', 'repository', 'branches', 'marks'].map(
    filed,
  );
  answered(filed('open'), 'fine');
  answered(branches, 'unlisted');
  inToolCall(marks, 'held').hold('{}');
  prompted(world, 'session').end();
  const project = dirname(dirname(prompted(world, 'unseen', { cwd: '/srv/x' }).path));
  const beside = world.workspace({}, '.local/share/lernie/beside');
  const yog = join(world.home, '.local/share/yog');
  mkdirSync(yog);
  const closed = [
    whole.path,
    repository.repository.path,
    join(branches.repository.path, 'refs/heads/agents'),
    join(marks.repository.path, 'refs/litany'),
    project,
    beside.path,
    yog,
  ];
  const denied = expect.stringContaining('permission denied');
  expect(statusWithClosed(world, closed, [])).toEqual({
    status: 1,
    words: { fine: null, session: null },
    troubles: {
      open: null,
      whole: denied,
      repository: denied,
      branches: denied,
      marks: denied,
      '.dsh': denied,
      beside: denied,
      yog: denied,
    },
  });
});

test('an unreadable response hides no orphan, and under a driver or after newer mail is no fault', async () => {
  const world = new World();
  const ws = world.workspace();
  const [dead, driven, later] = [
    inToolCall(ws, 'dead'),
    inToolCall(ws, 'driven'),
    answered(ws, 'later'),
  ];
  for (const { steps } of [dead, driven, later]) {
    rmSync(join(steps, '001/response.json'));
    mkdirSync(join(steps, '001/response.json'));
  }
  ws.agent(later.id).mail('Again.');
  await holdLock(driven.inbox);
  const agents = await world.verdicts();
  expect(agents).toMatchObject({
    dead: { orphan: 'tool-window', ...unreadable('response.json') },
    driven: { attention: false },
    later: { orphan: 'mail', cause: 'died' },
  });
  expect(agents.dead.fault?.messageWontHelp).toBeUndefined();
});

test('an older entry that is mended in place, and one that is JSON but no entry', async () => {
  const world = new World();
  const agent = inToolCall(world.workspace(), 'a').toolResult('t1', 'ok');
  const entry = join(agent.worktree, 'messages/002-demo-large-2.json');
  const bytes = readFileSync(entry);
  writeFileSync(entry, 'null');
  const fleet = world.fleet();
  await fleet.settle();
  expect(byName(fleet).a).toMatchObject(unreadable('it is not an entry'));
  writeFileSync(entry, bytes);
  await world.clock.sleep(10_000);
  await fleet.settle();
  expect(byName(fleet).a).toMatchObject({ orphan: 'reply', cause: 'died' });
});

test.each(['', '{"type":"sess', '\0'.repeat(4096)])(
  'a dsh log with no header left is named, not hidden (%#)',
  async (text) => {
    const world = new World();
    const { id, path } = prompted(world, 'a', { frame: undefined });
    writeFileSync(path, text);
    expect((await world.verdicts())[id]).toMatchObject({
      hidden: false,
      ...unreadable('no whole session header'),
    });
  },
);

test.each(['session', 'project'])(
  'a copy of a dsh %s folder takes neither its lock nor its place',
  async (kind) => {
    const world = new World();
    const { path, lockPath } = prompted(world, 'a', { version: 4 });
    const original = kind === 'session' ? dirname(path) : dirname(dirname(path));
    await holdLock(lockPath);
    const fleet = world.fleet();
    const shown = async () => (
      await fleet.settle(),
      fleet.agents().map(({ state, log }) => [state, log])
    );
    await shown();
    cpSync(original, `${original}.bak`, { recursive: true });
    expect(await shown()).toEqual([['streaming', path]]);
    expect((await world.verdicts()).a).toMatchObject({ state: 'streaming', log: path });
    rmSync(original, { recursive: true });
    expect(await shown()).toEqual([['stopped', path.replace(original, `${original}.bak`)]]);
  },
);

test('an entry over 64 MB is refused', async () => {
  const world = new World();
  const huge = join(asked(world.workspace(), 'huge').worktree, 'messages/002-big.json');
  writeFileSync(huge, '');
  truncateSync(huge, 65 * 2 ** 20);
  expect((await world.verdicts()).huge).toMatchObject(unreadable('limit of 64 MB'));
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
