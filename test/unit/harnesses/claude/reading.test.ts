import fs, { cpSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { buildClaudeHome } from '../../../../src/demo/claude';
import { BASH, ClaudeWorld } from '../../../support/claude';
import { World } from '../../../support/world';

async function sourcesOf(world: World, settings = {}) {
  const fleet = world.fleet(settings);
  await fleet.settle();
  return fleet
    .sources()
    .map(({ harness, location, label }) => [harness, relative(world.home, location), label]);
}

test('the default home is found, and a machine without one shows no source', async () => {
  const world = new ClaudeWorld();
  expect(await sourcesOf(world)).toEqual([['claude', '.claude', 'Claude Code']]);
  world.env.CLAUDE_CONFIG_DIR = '~/config';
  expect(await sourcesOf(world)).toEqual([]);
  mkdirSync(join(world.home, 'config/projects'), { recursive: true });
  expect(await sourcesOf(world)).toEqual([['claude', 'config', 'Claude Code']]);
});

test.each(['backup/old', 'backup', 'backup/old/projects'])(
  'a home is found from the root %s, by no other harness',
  async (root) => {
    const world = new ClaudeWorld();
    await world.hold(world.session('a'));
    cpSync(world.claude, join(world.home, 'backup/old'), { recursive: true });
    const settings = { roots: [join(world.home, root)], defaultRoots: false };
    expect(await sourcesOf(world, settings)).toEqual([['claude', 'backup/old', 'old']]);
  },
);

test("a project's settings folder is no home, nor is any folder of projects", async () => {
  const world = new ClaudeWorld();
  const name = basename(world.session('a').path);
  for (const path of [
    '.claude/settings.json',
    `projects/site/${name}`,
    'projects/-tmp/notes.jsonl',
  ]) {
    mkdirSync(dirname(join(world.project, path)), { recursive: true });
    writeFileSync(join(world.project, path), '{}\n');
  }
  const settings = { roots: [world.project], folders: [world.project], defaultRoots: false };
  expect(await sourcesOf(world, settings)).toEqual([[null, 'shop', 'shop']]);
});

test('watching and inspecting open only what the rules need, and write nothing in the home', async () => {
  const world = new ClaudeWorld();
  const session = world.session('a', { fields: { sessionKind: 'bg' } }).reply({ calls: [BASH] });
  const child = session.subagent('child', 'c1').prompt('Work.');
  const holder = await world.hold(session);
  world.job(session, { state: 'crashed' });
  const others = [
    `sessions/${holder.pid}.key`,
    `sessions/${holder.pid}.abc.key`,
    '.credentials.json',
    'settings.json',
    'daemon.lock',
  ];
  for (const name of others) writeFileSync(join(world.claude, name), '{}');
  writeFileSync(join(dirname(session.path), 'agent-a1b2c3d.jsonl'), '{}\n');
  const snapshot = () =>
    readdirSync(world.claude, { recursive: true, encoding: 'utf8' }).map((name) => [
      name,
      lstatSync(join(world.claude, name)).ctimeMs,
    ]);
  const before = snapshot();
  const spies = [vi.spyOn(fs, 'openSync'), vi.spyOn(fs, 'readFileSync')];
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });

  const { fleet } = await world.watch();
  await holder.kill();
  await fleet.settle();
  const { history, sender } = fleet.source(world.claude);
  for (const { id } of fleet.agents())
    await Promise.all([history.log(id), history.inspect(id), history.usage(id)]);
  sender.warningFor!(session.id);
  const opened = new Set(spies.flatMap(({ mock }) => mock.calls.map(([path]) => String(path))));
  expect([...opened].filter((path) => path.startsWith(world.claude)).sort()).toEqual(
    [
      session.path,
      child.path,
      child.path.replace('.jsonl', '.meta.json'),
      holder.path,
      join(world.claude, 'jobs', session.id.slice(0, 8), 'state.json'),
      join(world.claude, 'daemon.lock'),
    ].sort(),
  );
  expect([...opened].filter((path) => path.endsWith('/environ'))).toEqual([]);
  expect(snapshot()).toEqual(before);
});

test('the inspector shows one entry and one point for each reply', async () => {
  const world = new ClaudeWorld();
  const { id, path } = world
    .session('a', { model: 'big[1m]' })
    .reply({ thinking: 'Hm.', text: 'Testing.', calls: [BASH], tokens: 1234 })
    .result('c1', 'ok')
    .row('attachment', { attachment: { type: 'queued_command', prompt: 'Also this.' } })
    .compact('So far.')
    .note('cost-state')
    .reply({ text: 'Done.', tokens: 500 })
    .failure('server_error', 'Down.')
    .event('queue-operation', { operation: 'enqueue', content: 'Later.' });
  const { fleet } = await world.watch();
  const { history } = fleet.source(world.claude);
  const { entries, queued, evidence } = await history.inspect(id);
  expect(
    entries.map(({ kind, from, blocks }) => [kind, from, ...blocks.map((block) => block.kind)]),
  ).toEqual([
    ['mail', 'user', 'text'],
    ['model', 'big[1m]', 'thinking', 'text', 'call'],
    ['result', 'tool', 'result'],
    ['mail', 'user', 'text'],
    ['gap', 'Earlier messages compacted', 'text'],
    ['model', 'big[1m]', 'text'],
    ['context', 'error', 'text'],
  ]);
  expect(queued).toMatchObject([{ blocks: [{ text: 'Later.' }] }]);
  expect(evidence).toContainEqual(['Log', path]);
  expect(await history.usage(id)).toMatchObject([
    { tokens: 1234, marks: [] },
    { tokens: 500, marks: ['compaction', 'restart'] },
  ]);
  expect(await history.log(id)).toMatchObject({
    text: expect.stringContaining('→ Bash make test'),
  });
});

test('an answer about a window serves every fleet, for that model and version only', async () => {
  const world = new ClaudeWorld();
  const response = { maxTokens: 200_000, autoCompactThreshold: 167_000 };
  const answer = JSON.stringify({ type: 'control_response', response: { response } });
  world.program(
    'claude',
    `[ "$1" = --version ] && echo 2.1.400 && exit; ls -A > "$HOME/found"; echo '${answer}'`,
  );
  const { id } = world.session('asked').reply({ text: 'Hi.', tokens: 166_999 });
  world.session('due').reply({ text: 'Hi.', tokens: 167_000 });
  world.session('installed', { fields: { version: '2.1.400' } }).reply({ text: 'Hi.' });
  world.session('older', { fields: { version: '2.1.200' } }).reply({ text: 'Hi.' });
  world.session('long', { model: 'demo-sonnet-5[1m]' }).reply({ text: 'Hi.' });
  const [poll, { fleet }] = [await world.watch(), await world.watch()];
  const unknown = {
    context: { window: null },
    actions: expect.arrayContaining([expect.objectContaining({ id: 'context-window' })]),
  };
  expect((await poll(1000)).asked).toMatchObject(unknown);

  await fleet
    .source(world.claude)
    .actions!.run({ action: 'context-window', agent: id }, () => fleet.launchFor(world.claude));
  expect(await poll(1000)).toMatchObject({
    asked: {
      context: { percent: 83, compactAt: 83, due: false, note: expect.stringContaining('2.1.400') },
      actions: [{ id: 'terminal' }],
    },
    due: { context: { percent: 83, due: true } },
    installed: { context: { window: 200_000, note: undefined } },
    older: unknown,
    long: unknown,
  });
  expect(fs.readFileSync(join(world.home, 'found'), 'utf8')).toBe('');
});

test('the demo home has only finished sessions', async () => {
  const world = new ClaudeWorld();
  rmSync(world.claude, { recursive: true });
  buildClaudeHome(world.claude, world.project);
  const agents = Object.values(await world.verdicts());
  expect(agents).toMatchObject(
    Array(4).fill({ state: 'resting', attention: false, hidden: false }),
  );
  expect(agents.filter(({ parent }) => parent)).toMatchObject([{ name: 'Find the callers' }]);
});
