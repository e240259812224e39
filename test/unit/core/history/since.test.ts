import { chmodSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { BASH, ClaudeWorld } from '../../../support/claude';
import * as codex from '../../../support/codex';
import * as dsh from '../../../support/dsh';
import { answered, inToolCall } from '../../../support/litany';
import { recordOpens } from '../../../support/opens';
import { HOUR, World, holdLock } from '../../../support/world';

const OLD = { ageMs: 50 * HOUR };

/** Dates a log, or all that is in a folder, 50 hours back. */
function age(path: string) {
  const inside = statSync(path).isDirectory() ? readdirSync(path, { recursive: true }) : [];
  const then = new Date(Date.now() - OLD.ageMs);
  for (const name of ['', ...inside]) utimesSync(join(path, String(name)), then, then);
}

/** The verdicts of a look at the last 12 hours, each checked against that of a look at everything. */
async function recentVerdicts(world: World) {
  const recent = await world.verdicts({ since: Date.now() - 12 * HOUR });
  const all = await world.verdicts();
  for (const [name, agent] of Object.entries(recent)) expect(agent).toEqual(all[name]);
  return recent;
}

test('report --since opens no file of an older agent, in any harness', async () => {
  const world = new ClaudeWorld();
  const ws = world.workspace();
  const write = (name: string, options: { ageMs: number }) => [
    world.session(`claude ${name}`, options).reply({ text: 'Done.' }).path,
    codex.prompted(world, name, options).title(`codex ${name}`).answer('Done.', 900).end().path,
    dirname(
      dsh.prompted(world, `dsh ${name}`, options).reply({ text: 'Done.', tokens: 9 }).end()
        .lockPath,
    ),
    answered(ws, `litany-${name}`, options).worktree,
  ];
  const old = write('old', OLD);
  for (const path of [...old, join(ws.path, 'repo.git/refs')]) age(path);
  const recent = write('new', { ageMs: HOUR });
  const roots = [world.claude, codex.codexHome(world), dsh.dshHome(world), ws.path];
  const opened = recordOpens();

  const { out } = await world.cli(
    'report',
    '--since',
    '12h',
    '--json',
    ...roots.flatMap((root) => ['--root', root]),
  );
  const { agents } = JSON.parse(out);
  expect(agents.map(({ name }: any) => name).sort()).toEqual([
    'claude new',
    'codex new',
    'dsh new',
    'litany-new',
  ]);
  for (const path of recent) expect(opened()).toContain(path);
  for (const path of old) expect(opened()).not.toContain(path);
});

test('a Claude Code session and its subagent are seen in one long call', async () => {
  const world = new ClaudeWorld();
  const parent = world
    .session('parent', OLD)
    .reply({ calls: [{ id: 'spawn', name: 'Agent', input: {} }] });
  parent
    .subagent('child', 'spawn')
    .prompt('Work.')
    .reply({ calls: [BASH] });
  world.session('other', OLD).reply({ text: 'Done.' });
  age(world.claude);
  await world.hold(parent, { startedAt: Date.now() - 60 * HOUR });
  const verdicts = await recentVerdicts(world);
  expect(Object.keys(verdicts).sort()).toEqual(['child', 'parent']);
  expect(verdicts.child).toMatchObject({ driver: { kind: 'alive' }, attention: false });
});

test('an old log stays unread when its mode changes, and is read once it is written', async () => {
  const world = new ClaudeWorld();
  const { path } = world.session('old', OLD).reply({ text: 'Done.' });
  age(world.claude);
  const fleet = world.fleet({ since: Date.now() - 12 * HOUR });
  await fleet.settle();
  chmodSync(path, 0o600);
  await fleet.settle();
  expect(fleet.agents()).toEqual([]);
  utimesSync(path, new Date(), new Date());
  await fleet.settle();
  expect(fleet.agents()).toMatchObject([{ name: 'old' }]);
});

test("a recent subagent is judged with its old parent's log", async () => {
  const world = new ClaudeWorld();
  const parent = world
    .session('parent', OLD)
    .reply({ calls: [{ id: 'spawn', name: 'Agent', input: {} }] });
  parent
    .subagent('child', 'spawn')
    .prompt('Work.')
    .reply({ calls: [BASH] });
  age(parent.path);
  const root = dsh.calling(world, 'dsh root', OLD);
  age(dirname(root.lockPath));
  dsh.calling(world, 'dsh child', dsh.childOf(root));
  const verdicts = await recentVerdicts(world);
  expect(verdicts.child).toMatchObject({ parent: parent.id, cause: 'died' });
  expect(verdicts['dsh child']).toMatchObject({ parent: root.id, cause: 'died' });
});

test('a Codex thread and a dsh session that hold their locks are seen in one long call', async () => {
  const world = new World();
  const thread = codex.rollout(world, OLD);
  await codex.holdAsCodex(world, thread);
  codex.workNow(thread).prompt('thread').call('c1', { cmd: 'make' });
  age(thread.path);
  const session = dsh.calling(world, 'session', OLD);
  writeFileSync(session.lockPath, '');
  age(dirname(session.lockPath));
  await holdLock(session.lockPath);
  const verdicts = await recentVerdicts(world);
  expect([verdicts.thread.state, verdicts.session.state]).toEqual(['working', 'working']);
});

test("a Codex fork has its old base's goal, and the base is not listed", async () => {
  const world = new World();
  const base = codex.prompted(world, 'base', OLD).answer('Done.', 900).end();
  age(base.path);
  const history_base = { thread_id: base.id, end_byte_offset: statSync(base.path).size };
  codex.rollout(world, { header: { history_base } }).title('fork');
  const verdicts = await recentVerdicts(world);
  expect(Object.keys(verdicts)).toEqual(['fork']);
  expect(verdicts.fork.goal).toBe('base');
});

test('in litany the driven, the mailed and the ancestors are read, and no others', async () => {
  const world = new World();
  const ws = world.workspace(OLD);
  const [parent, mailed] = [answered(ws, 'parent'), answered(ws, 'mailed')];
  const driven = inToolCall(ws, 'driven');
  inToolCall(ws, 'long-dead');
  age(ws.path);
  await holdLock(driven.inbox);
  mailed.backdate(HOUR).deposit('Any news?');
  inToolCall(ws, 'child', { parent, ageMs: HOUR });
  const verdicts = await recentVerdicts(world);
  expect(Object.keys(verdicts).sort()).toEqual(['child', 'driven', 'mailed', 'parent']);
  expect(verdicts.child).toMatchObject({ parent: parent.id, cause: 'died' });
});

test('a lock or a registry entry that a dead driver left has no old log read', async () => {
  const world = new ClaudeWorld();
  const session = world.session('claude', OLD).reply({ calls: [BASH] });
  await (await world.hold(session)).kill();
  const thread = codex.calling(world, 'codex', OLD);
  const locked = dsh.calling(world, 'dsh', OLD);
  for (const lock of [codex.lockPathOf(world, thread), locked.lockPath]) writeFileSync(lock, '');
  age(world.home);
  expect(await recentVerdicts(world)).toEqual({});
  expect(Object.keys(await world.verdicts())).toHaveLength(3);
});
