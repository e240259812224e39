import fs, { mkdirSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isProven, type Agent } from '../../../../src/core/model/vocabulary';
import { Journal } from '../../../../src/core/revive/journal';
import { findLeftovers } from '../../../../src/core/revive/leftovers';
import { revive } from '../../../../src/core/revive/send';
import { fileNameFor } from '../../../../src/system/claim';
import { BASH, ClaudeWorld } from '../../../support/claude';
import { calling } from '../../../support/dsh';
import { answered, asked, inToolCall } from '../../../support/litany';
import { orphan } from '../../../support/orphans';
import { fillJournal } from '../../../support/past-sends';
import { HOUR, NO_PROMPTS, World, byName, idleProcess } from '../../../support/world';

async function pidsOf(world: World, ...agents: Agent[]) {
  const leftovers = await findLeftovers(agents, world.fleet());
  return leftovers.map((found) => found.map(({ pid }) => pid));
}

/** An agent that was cut off `ageMs` ago while it ran `command`. */
function running(world: World, command: string, ageMs = HOUR) {
  const agent = asked(world.workspace({ ageMs }, command), command);
  agent.reply({ calls: [{ id: 't1', input: { command } }] });
  return agent;
}

test('a process that began with the call is found, and others are not', async () => {
  const world = new World();
  const ws = world.workspace();
  const tool = await orphan(inToolCall(ws, 'fresh', { ageMs: 0 }).worktree);
  await orphan(inToolCall(ws, 'old').worktree);
  await orphan(answered(ws, 'done', { ageMs: 0 }).worktree);
  const { old, done, fresh } = await world.verdicts();
  // The call's moment is taken from the tool itself, so that a slow machine cannot come between them.
  Object.assign(fresh.debt!, { since: world.machine.processes.startTimeOf(tool.pid)! - 100 });
  expect(await pidsOf(world, fresh, old, done)).toEqual([[tool.pid], [], []]);
});

test('a command matches by whole words, and only in a process that is no older than the call', async () => {
  const world = new World();
  const agents = [
    running(world, 'sleep 600'),
    running(world, 'leep'),
    running(world, 'sleep 60'),
    running(world, 'sleep', -HOUR),
  ];
  const tools = await Promise.all(agents.map(({ worktree }) => orphan(worktree)));
  const verdicts = await world.verdicts();
  await expect
    .poll(() => pidsOf(world, ...agents.map((agent) => verdicts[agent.name()])))
    .toEqual([[tools[0].pid], [], [], []]);
});

test("one dsh session's process is not blamed on another in the same folder", async () => {
  const world = new World();
  const [mine] = ['mine', 'other'].map((title) => calling(world, title));
  const tool = await orphan(world.home, undefined, { DSH_SESSION_ID: mine.id });
  const verdicts = await world.verdicts();
  for (const { debt } of Object.values(verdicts))
    Object.assign(debt!, { since: world.machine.processes.startTimeOf(tool.pid)! - 100 });
  await expect.poll(() => pidsOf(world, verdicts.mine, verdicts.other)).toEqual([[tool.pid], []]);
});

/** A Claude Code session that died in a call of `sleep 600`, and ways to put processes beside it. */
function diedInCall() {
  const world = new ClaudeWorld();
  const session = world
    .session('dead')
    .reply({ calls: [{ ...BASH, input: { command: 'sleep 600' } }] });
  const marker = { CLAUDE_CODE_SESSION_ID: session.id };
  const start = async (script?: string, env: Record<string, string> = marker) => {
    const started = await orphan(world.project, script, env);
    for (const pid of [started.pid, ...started.children]) world.visible.add(pid);
    return started;
  };
  /** Whether each leftover may be ended, by id. */
  const found = async (settings = {}) => {
    const fleet = world.fleet(settings);
    await fleet.settle();
    const [leftovers] = await findLeftovers([byName(fleet).dead], fleet);
    return Object.fromEntries(leftovers.map((one) => [one.pid, isProven(one)]));
  };
  return { world, marker, start, found };
}

const WITH_CHILD = 'sleep 600 & echo $!; wait';

test("only the agent's marker lets a process be ended, and another's rules it out", async () => {
  const { start, found } = diedInCall();
  const [own, alike] = [await start(), await start(undefined, {})];
  await start(undefined, { CLAUDE_CODE_SESSION_ID: 'another' });
  await expect.poll(found).toEqual({ [own.pid]: true, [alike.pid]: false });
});

test("what a root started later is not proven to be its subagent's, though they share a marker", async () => {
  const { world, start } = diedInCall();
  const [tool, server] = [await start(), await start('echo; exec sleep 500')];
  const { dead } = await world.verdicts();
  Object.assign(dead.debt!, { since: Date.now() - HOUR });
  const subagent = { ...dead, id: `${dead.id}/a1` };
  const proofs = async () =>
    (await findLeftovers([dead, subagent], world.fleet())).map((found) =>
      Object.fromEntries(found.map((one) => [one.pid, isProven(one)])),
    );
  await expect.poll(proofs).toEqual([
    { [tool.pid]: true, [server.pid]: true },
    { [tool.pid]: true, [server.pid]: false },
  ]);
});

test('a live driver and its tool are no leftovers, whatever their marker', async () => {
  const { world, start, found } = diedInCall();
  const driver = await start(WITH_CHILD);
  expect(Object.keys(await found())).toHaveLength(2);
  await world.hold(world.session('alive'), {}, driver);
  expect(await found()).toEqual({});
});

test.each([
  ['/usr/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe', 'daemon', true],
  ['/opt/share/claude/versions/2.1.358', 'host', true],
  ['claude bg-spare', 'spare', true],
  ['node', 'codex', true],
  ['/opt/vendor/bin/codex', 'app-server', true],
  ['node', 'dsh', true],
  ['litany', 'advance', true],
  ['litany', 'tool', false],
  ['codex-linux-sandbox', 'run', false],
  ['/srv/claude/build', 'all', false],
])('"%s %s" is a harness\'s own, and spared with its child: %s', async (name, script, isOwn) => {
  const { world, start, found } = diedInCall();
  writeFileSync(join(world.project, script), WITH_CHILD);
  await start(`exec bash -c 'exec -a "${name}" sh ${script}'`);
  expect(Object.keys(await found({ harnesses: ['claude'] }))).toHaveLength(isOwn ? 0 : 2);
});

test("a terminal's shell and its commands are no leftovers, whatever their marker", async () => {
  const { world, start, found } = diedInCall();
  const inShell = 'sleep 600 & echo $$ $!; wait';
  const terminal = await start(`exec script -qec '${inShell}' /dev/null`);
  world.visible.delete(terminal.pid);
  expect(terminal.children).toHaveLength(2);
  expect(await found()).toEqual({});
});

test("Foundling's own children are no leftovers, and a marker that it has too proves nothing", async () => {
  const { world, marker, start, found } = diedInCall();
  world.visible.add((await idleProcess('cd "$1"', world.project)).pid);
  const tool = await start();
  Object.assign(world.env, marker);
  await expect.poll(found).toEqual({ [tool.pid]: false });
});

test('the tool of an agent that may still have a driver cannot be ended', async () => {
  const { world, start } = diedInCall();
  const { pid } = await start();
  const { dead } = await world.verdicts();
  dead.driver = { kind: 'unknown', why: 'It cannot be seen.' };
  const [found] = await findLeftovers([dead], world.fleet());
  expect(found.map((one) => [one.pid, isProven(one)])).toEqual([[pid, false]]);
});

test('a wrapper that began before the call was recorded is found, and named for the call', async () => {
  const { world, start } = diedInCall();
  const { pid } = await start(`: ${'set-up '.repeat(200)}; eval 'sleep 600' & echo $!; wait`);
  const { dead } = await world.verdicts();
  Object.assign(dead.debt!, { since: Date.now() + HOUR });
  const [[first]] = await findLeftovers([dead], world.fleet());
  expect([first.pid, first.command, isProven(first)]).toEqual([pid, 'sh … sleep 600', true]);
});

test('a server that an earlier call started is no leftover, nor is its new worker', async () => {
  const { world, start, found } = diedInCall();
  const server = await start('sleep 500 & echo $!; wait');
  const { processes } = world.machine;
  const startTimeOf = processes.startTimeOf.bind(processes);
  expect(Object.keys(await found())).toHaveLength(2);
  processes.startTimeOf = (pid) => (pid === server.pid ? 1 : startTimeOf(pid));
  expect(await found()).toEqual({});
});

test('status shows a leftover process, before a revival and after it, until it ends', async () => {
  const world = new World();
  const agent = running(world, 'sleep 600');
  const tool = await orphan(agent.worktree);
  const status = (...flags: string[]) => world.cli('status', '--root', world.roots[0], ...flags);
  const leftovers = async () => JSON.parse((await status('--json')).out).agents[0].leftovers;
  await expect.poll(leftovers).toEqual([{ pid: tool.pid, command: 'sleep 600' }]);

  world.program('litany', 'exit 0');
  const { fleet } = await world.watch();
  const request = { source: world.roots[0], id: agent.id, text: 'Go on.', startedAt: 0 };
  await revive(fleet, request, NO_PROMPTS);
  agent.toolResult('t1', 'Unknown.', true).reply();
  expect((await status()).out).toContain(`could run twice: process ${tool.pid} (sleep 600)`);
  process.kill(tool.pid);
  await expect.poll(leftovers).toEqual([]);
});

test("one agent's leftovers are found without listing the journal", async () => {
  const world = new World();
  inToolCall(world.workspace(), 'birch');
  fillJournal(world.env, 3, 10);
  const { birch } = await world.verdicts();
  const readdir = vi.spyOn(fs, 'readdirSync');
  syncBuiltinESMExports();
  onTestFinished(() => (readdir.mockRestore(), syncBuiltinESMExports()));
  await pidsOf(world, birch);
  const listed = readdir.mock.calls.map(([folder]) => folder);
  expect(listed).toContain('/proc');
  expect(listed).not.toContain(new Journal(world.env).directory);
});

test('a journalled leftover is found among many agents as it is for one', async () => {
  const world = new World();
  const ws = world.workspace();
  const { pid } = await orphan(answered(ws, 'revived').worktree);
  answered(ws, 'other');
  const { revived, other } = await world.verdicts();
  const startedAt = world.machine.processes.startTimeOf(pid);
  new Journal(world.env).begin(revived.key, {
    at: Date.now(),
    digest: null,
    reply: null,
    attached: false,
    leftovers: [{ pid, command: 'sleep 600', startedAt }],
  });
  expect(await pidsOf(world, revived)).toEqual([[pid]]);
  const crowd = Array(1000).fill(other);
  expect(await pidsOf(world, revived, ...crowd)).toEqual([[pid], ...crowd.map(() => [])]);
});

test('a journal that cannot be read, and processes that cannot be listed, are logged once', async () => {
  const world = new World();
  inToolCall(world.workspace(), 'birch');
  const { birch } = await world.verdicts();
  const path = join(new Journal(world.env).directory, `${fileNameFor(birch.key)}.jsonl`);
  mkdirSync(path, { recursive: true });
  world.machine.processes.list = () => Promise.reject(new Error('ps listed no processes'));
  for (let times = 0; times < 2; times++) expect(await pidsOf(world, birch)).toEqual([[]]);
  expect(world.logged.filter((line) => line.startsWith('warn'))).toEqual([
    'warn: Leftover processes cannot be searched for: ps listed no processes.',
    expect.stringMatching(`Could not read the attempts on ${birch.key}: .*not a regular file`),
  ]);
});
