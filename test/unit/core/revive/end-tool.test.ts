import { expect, onTestFinished, test, vi } from 'vitest';
import { isCleared } from '../../../../src/core/model/outcome';
import { endTool } from '../../../../src/core/revive/end-tool';
import { findLeftovers } from '../../../../src/core/revive/leftovers';
import { endingReport } from '../../../../src/core/wording/leftovers';
import { isRunning } from '../../../../src/system/processes';
import { inToolCall } from '../../../support/litany';
import { orphan } from '../../../support/orphans';
import { World } from '../../../support/world';

/** An agent whose driver has died, leaving `script` running as its tool. */
async function leftRunning(script?: string) {
  const world = new World();
  // Real processes take a moment to exit, so each of the clock's sleeps lasts a tenth of its time.
  world.clock.sleep = async (milliseconds) => {
    world.clock.time += milliseconds;
    await new Promise((resolve) => setTimeout(resolve, milliseconds / 10));
  };
  const birch = inToolCall(world.workspace(), 'birch');
  const tool = await orphan(birch.worktree, script, { LITANY_CONV_BRANCH: birch.id });
  const fleet = world.fleet();
  await fleet.settle();
  const [agent] = fleet.agents();
  const [named] = await findLeftovers([agent], fleet);
  const cli = (verb: string, ...flags: string[]) =>
    world.cli(verb, 'birch', '--root', world.roots[0], ...flags);
  return { world, birch, tool, fleet, agent, named, cli };
}

/** Has every signal to `pid` fail with `code`, or with null do nothing. */
function shield(pid: number, code: string | null) {
  const kill = process.kill.bind(process);
  const spy = vi.spyOn(process, 'kill').mockImplementation((target, signal) => {
    if (target !== pid || signal === 0) return kill(target, signal);
    if (code) throw Object.assign(new Error(code), { code });
    return true;
  });
  onTestFinished(() => spy.mockRestore());
}

test('the tool ends with its children, even one that has lost its parent, marker and folder', async () => {
  const { tool, fleet, agent, named } = await leftRunning(
    'sleep 600 & near=$!; far=$(cd /; env -i sleep 600 >/dev/null & echo $!); echo $near $far; wait',
  );
  const pids = [tool.pid, ...tool.children];
  expect(named.map(({ pid }) => pid).sort()).toEqual(pids.toSorted());
  expect(named.at(-1)!.pid).toBe(tool.children[0]);
  const ending = await endTool(fleet, agent, named);
  expect([isCleared(ending), pids.filter(isRunning)]).toEqual([true, []]);
});

test('a tool that ignores SIGTERM is killed, and the report says so', async () => {
  const { tool, fleet, agent, named } = await leftRunning('trap "" TERM; echo; exec sleep 600');
  expect(endingReport(await endTool(fleet, agent, named))).toMatch(
    new RegExp(`^Killed process ${tool.pid} .*did not exit when asked`),
  );
  expect(isRunning(tool.pid)).toBe(false);
});

test.each([
  ['is that of an earlier process', '1'],
  ['is unknown', undefined],
])('a process is not signalled if its confirmed start %s', async (_, stamp) => {
  const { tool, fleet, agent, named } = await leftRunning();
  const ending = await endTool(fleet, agent, [{ ...named[0], stamp }]);
  expect([isRunning(tool.pid), isCleared(ending)]).toEqual([true, false]);
});

test('the start is checked again before SIGKILL', async () => {
  const { world, tool, fleet, agent, named } = await leftRunning(
    'trap "" TERM; echo; exec sleep 600',
  );
  const { processes } = world.machine;
  const stampOf = processes.startStampOf.bind(processes);
  processes.startStampOf = async (pid) =>
    world.logged.some((line) => line.includes('SIGTERM')) ? '1' : stampOf(pid);
  await endTool(fleet, agent, named);
  expect(isRunning(tool.pid)).toBe(true);
});

test('nothing is ended in a workspace that is not trusted', async () => {
  const { world, tool, agent, named } = await leftRunning();
  await expect(endTool(world.fleet({ trusted: false }), agent, named)).rejects.toThrow(/trust/);
  expect(isRunning(tool.pid)).toBe(true);
});

const FORKS_ON_TERM = `trap 'sleep 601 & echo $!; sleep 0.05; exit' TERM; sleep 600 & echo $!; wait`;

test.each([
  ['y', 0, false],
  ['n', 1, true],
])(
  'a child that begins after the question is named in another: %s',
  async (answer, code, stays) => {
    const { world, tool, cli } = await leftRunning(FORKS_ON_TERM);
    const answers = ['Yes ', answer];
    world.ask = async () => answers.shift()!;
    const result = await cli('end-tool');
    const [child] = await tool.nextPids();
    expect(result.err).toMatch(new RegExp(`more process.* meanwhile[^]*${child}: sleep 601`));
    expect([result.code, isRunning(child)]).toEqual([code, stays]);
  },
);

test('end-tool names the process, and with no terminal ends it only if given --yes', async () => {
  const { tool, cli } = await leftRunning();
  const declined = await cli('end-tool');
  expect(declined.err).toMatch(new RegExp(`${tool.pid}: sleep 600[^]*add --yes`));
  expect([declined.code, isRunning(tool.pid)]).toEqual([1, true]);
  expect(await cli('end-tool', '--yes')).toMatchObject({
    code: 0,
    out: `Ended process ${tool.pid} (sleep 600).`,
  });
  expect(await cli('end-tool')).toMatchObject({ code: 0, out: expect.stringMatching(/^No left/) });
});

test('revive --end-tool sends only once the tool has gone', async () => {
  const { world, tool, cli } = await leftRunning();
  world.program(
    'litany',
    `grep -qs ') S' /proc/${tool.pid}/stat && echo 'too soon' >&2; echo 'engine ran' >&2; exit 1`,
  );
  const { out, err } = await cli('revive', '--end-tool', '--yes');
  expect(out).toContain(`Ended process ${tool.pid}`);
  expect(err).toContain('engine ran');
  expect(err).not.toContain('too soon');
});

test.each([
  ['EPERM', 'not permitted to end'],
  [null, 'Still running after SIGKILL'],
])('revive --end-tool sends nothing if signals meet %s', async (code, sentence) => {
  const { world, tool, cli } = await leftRunning();
  shield(tool.pid, code);
  world.program('litany', 'echo "engine ran" >&2; exit 1');
  const result = await cli('revive', '--end-tool', '--yes', '--json');
  expect(result.code).toBe(1);
  expect(JSON.parse(result.out)).toMatchObject({ reason: 'tool-running', delivery: 'none' });
  expect(result.out).toContain(sentence);
  expect(result.out + result.err).not.toContain('engine ran');
});
