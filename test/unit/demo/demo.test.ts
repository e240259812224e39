import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { DemoSettings } from '../../../src/core/model/settings';
import { startDemo, stopDemo } from '../../../src/demo/demo';
import { standInProcesses } from '../../../src/demo/litany/processes';
import { bundleOf, standInBundle } from '../../support/bundle';
import { Workspace, type Agent } from '../../support/stand-ins/litany/workspace';
import { isMarked, lockHolder, outline } from './observe';
import { scratch } from './scratch';

function start(directory: string): Promise<DemoSettings> {
  onTestFinished(() => stopDemo(directory));
  const standIn = (harness: string) =>
    harness === 'litany'
      ? bundleOf('test/support/stand-ins/litany/quick.ts')
      : standInBundle(harness);
  return startDemo({ directory, standIn });
}

function agentsOf({ roots }: DemoSettings): Record<string, Agent> {
  const workspace = Workspace.open(roots[0]!);
  const agents = workspace.agentIds().map((id) => workspace.agent(id));
  return Object.fromEntries(agents.map((agent) => [agent.name(), agent]));
}

async function pids({ roots }: DemoSettings): Promise<number[]> {
  return (await standInProcesses(roots[0]!)).map(({ pid }) => pid);
}

test.runIf(process.platform === 'linux')(
  'one agent works, one dies, one is held, one was refused, and reviving works',
  { timeout: 180_000 },
  async () => {
    const demo = await start(join(scratch(), 'demo'));
    const agents = agentsOf(demo);
    const { backfill, cleanup, release, changelog, headline } = agents;
    const { 'flaky-tests': worker, 'deps-audit': refused } = agents;
    const patiently = { timeout: 60_000 };
    const revive = (agent: Agent): unknown =>
      execFileSync(demo.executables.litany, ['message', '--', demo.roots[0]!, agent.id, 'Go on.'], {
        stdio: 'pipe',
      });

    const firstTokens = worker!.transcript.newestUsage()!.input_total_tokens!;
    await expect.poll(() => lockHolder(backfill!)).not.toBeNull();
    expect(isMarked(cleanup!, 'held')).toBe(true);
    expect([changelog!.parent()?.id, headline!.parent()?.id]).toEqual([release!.id, release!.id]);
    expect(outline(release!)).toMatch(/mail model$/);
    expect(readFileSync(join(refused!.newestStepPath(), 'response.json'), 'utf8')).toContain('401');

    revive(refused!);
    await expect.poll(() => outline(refused!), patiently).toMatch(/mail mail model tool model$/);

    await expect.poll(() => lockHolder(backfill!), patiently).toBeNull();
    expect(backfill!.transcript.unansweredCalls()).toHaveLength(1);
    revive(backfill!);
    await expect.poll(() => outline(backfill!), patiently).toMatch(/tool mail model tool model$/);

    expect(lockHolder(worker!)).not.toBeNull();
    expect(worker!.transcript.newestUsage()!.input_total_tokens).toBeGreaterThan(firstTokens);
  },
);

test("the demo's engine stops an agent, keeps a hold, and sends a child's answer to its parent", async () => {
  const { roots, executables } = await start(join(scratch(), 'demo'));
  const { cleanup, release, changelog, 'flaky-tests': worker } = agentsOf({ roots, executables });
  const engine = (verb: string, args: string[], env = {}) =>
    execFileSync(executables.litany, [verb, '--', roots[0], ...args], {
      env: { PATH: process.env.PATH, ...env },
      stdio: 'pipe',
    });

  await expect.poll(() => lockHolder(worker)).not.toBeNull();
  engine('stop', [worker.id]);
  await expect.poll(() => lockHolder(worker)).toBeNull();
  expect(isMarked(worker, 'abandoned')).toBe(true);

  const held = outline(cleanup.deposit('Go on.'));
  engine('advance', [cleanup.id]);
  expect([outline(cleanup), isMarked(cleanup, 'held')]).toEqual([held, true]);

  const finished = outline(release);
  engine('message', [changelog.id, 'Once more.'], { LITANY_CONV_BRANCH: release.id });
  await expect.poll(() => outline(release)).toBe(`${finished} mail model`);

  expect(() => engine('stop', ['nobody'])).toThrow('no agent "nobody"');
  expect(() => engine('fork', [])).toThrow('Usage: litany');
});

test('starting again replaces a demo, and stopping one spares another', async () => {
  const directory = join(scratch(), 'demo');
  const other = await start(join(scratch(), 'demo'));
  const first = await start(directory);
  const [firstPids, firstId] = [await pids(first), agentsOf(first).backfill!.id];

  const second = await start(directory);
  expect(agentsOf(second).backfill!.id).not.toBe(firstId);
  expect((await pids(second)).filter((pid) => firstPids.includes(pid))).toEqual([]);

  await stopDemo(directory);
  expect([existsSync(directory), await pids(second)]).toEqual([false, []]);
  expect(await pids(other)).not.toEqual([]);
});

test('a demo that cannot be built says why and leaves nothing', async () => {
  const directory = join(scratch(), 'demo');
  await expect(
    startDemo({ directory, standIn: () => join(directory, 'absent.js') }),
  ).rejects.toThrow(/could not be built.*absent\.js/s);
  expect(existsSync(directory)).toBe(false);
});
