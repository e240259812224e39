import fs, { mkdirSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Agent } from '../../../../src/core/model/vocabulary';
import { Journal } from '../../../../src/core/revive/journal';
import { findLeftovers } from '../../../../src/core/revive/leftovers';
import { revive } from '../../../../src/core/revive/send';
import { fileNameFor } from '../../../../src/system/claim';
import { BASH, ClaudeWorld } from '../../../support/claude';
import { calling } from '../../../support/dsh';
import { answered, asked, inToolCall } from '../../../support/litany';
import { fillJournal } from '../../../support/past-sends';
import { HOUR, NO_PROMPTS, World, idleProcess } from '../../../support/world';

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
  const tool = await idleProcess('cd "$1"', inToolCall(ws, 'fresh', { ageMs: 0 }).worktree);
  await idleProcess('cd "$1"', inToolCall(ws, 'old').worktree);
  await idleProcess('cd "$1"', answered(ws, 'done', { ageMs: 0 }).worktree);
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
  const tools = await Promise.all(agents.map(({ worktree }) => idleProcess('cd "$1"', worktree)));
  const verdicts = await world.verdicts();
  await expect
    .poll(() => pidsOf(world, ...agents.map((agent) => verdicts[agent.name()])))
    .toEqual([[tools[0].pid], [], [], []]);
});

test("one dsh session's process is not blamed on another in the same folder", async () => {
  const world = new World();
  const [mine] = ['mine', 'other'].map((title) => calling(world, title));
  const tool = await idleProcess('cd "$1"; export DSH_SESSION_ID="$2"', world.home, mine.id);
  const verdicts = await world.verdicts();
  for (const { debt } of Object.values(verdicts))
    Object.assign(debt!, { since: world.machine.processes.startTimeOf(tool.pid)! - 100 });
  await expect.poll(() => pidsOf(world, verdicts.mine, verdicts.other)).toEqual([[tool.pid], []]);
});

test("a harness's own processes, and another agent's driver, are no leftovers", async () => {
  const world = new ClaudeWorld();
  const { id } = world.session('dead').reply({ calls: [BASH] });
  const own = [
    ['/usr/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe', 'daemon', 'run'],
    ['/opt/share/claude/versions/2.1.358', '--bg-pty-host'],
    ['claude bg-spare', '--bg-spare'],
    ['node', '/usr/bin/codex', 'exec'],
    ['/opt/vendor/bin/codex', 'app-server'],
    ['node', '/usr/bin/dsh', 'web'],
  ];
  const tools = [['cat', '/usr/bin/claude'], ['codex-linux-sandbox'], ['/srv/claude/build']];
  const driver = await world.hold(world.session('alive'));
  const fleet = world.fleet();
  await fleet.settle();
  const dead = fleet.agent({ source: world.claude, id })!;
  const listed = [...tools, ...own].map((argv, index) => ({ pid: -1 - index, argv }));
  Object.assign(world.machine.processes, {
    list: async () => [...listed, { pid: driver.pid, argv: ['my-agent'] }],
    cwdOf: () => world.project,
    startTimeOf: () => (dead.debt as any).since,
  });
  const [found] = await findLeftovers([dead], fleet);
  expect(found.map(({ pid }) => pid)).toEqual([-1, -2, -3]);
});

test('status shows a leftover process, before a revival and after it, until it ends', async () => {
  const world = new World();
  const agent = running(world, 'sleep 600');
  const tool = await idleProcess('cd "$1"', agent.worktree);
  const status = (...flags: string[]) => world.cli('status', '--root', world.roots[0], ...flags);
  const leftovers = async () => JSON.parse((await status('--json')).out).agents[0].leftovers;
  await expect.poll(leftovers).toEqual([{ pid: tool.pid, command: 'sleep 600' }]);

  world.program('litany', 'exit 0');
  const { fleet } = await world.watch();
  const request = { source: world.roots[0], id: agent.id, text: 'Go on.', startedAt: 0 };
  await revive(fleet, request, NO_PROMPTS);
  agent.toolResult('t1', 'Unknown.', true).reply();
  expect((await status()).out).toContain(`could run twice: process ${tool.pid} (sleep 600)`);
  await tool.kill();
  expect(await leftovers()).toEqual([]);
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
