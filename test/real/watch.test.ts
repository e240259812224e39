import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import type { Agent } from '../../src/core/model/vocabulary';
import { suggestedMessage } from '../../src/core/wording/reviving';
import { stateDirectory } from '../../src/system/paths';
import { bundleOf } from '../support/bundle';
import * as claudeCode from '../support/real-claude';
import * as codexCli from '../support/real-codex';
import * as deepseek from '../support/real-dsh';
import { World } from '../support/world';

const MESSAGE = suggestedMessage({ orphan: 'tool-window', cause: 'died' } as Agent);
/** What a revived agent runs, so that its turn lasts until the test lets it end. */
const AWAIT_FILE = "sh -c 'until test -e go; do sleep 0.2; done'";
const IN_A_TOOL = { state: 'working', debt: { shape: 'tool-window' } };

/** Runs `watch --revive --json` in a process group of its own, as a terminal or a service does. */
async function startWatch({ env, home }: World) {
  const args = [bundleOf('src/cli/main.ts'), 'watch', '--revive', '--json'];
  const child = spawn(process.execPath, args, { env, cwd: home, detached: true });
  const exited = once(child, 'exit');
  const events: any[] = [];
  let errors = '';
  child.stderr.on('data', (chunk) => (errors += chunk));
  createInterface(child.stdout).on('line', (line) => events.push(JSON.parse(line)));
  onTestFailed(() => console.log(errors, JSON.stringify(events)));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  await expect.poll(() => events.map(({ event }) => event)).toContain('ready');
  return {
    eventsOf: (id: string) =>
      events.filter(({ agent }) => agent?.id === id).map((one) => one.event),
    async signalGroup(signal: NodeJS.Signals) {
      process.kill(-child.pid!, signal);
      expect(await exited).toEqual([0, null]);
    },
  };
}

/** Polls a home's only agent, so a revival under another id fails it. */
function onlyAgent(world: World, id: string) {
  const fleet = world.fleet();
  const agents = async () => (await fleet.settle(), fleet.agents());
  return (expected: object) => expect.poll(agents).toMatchObject([{ id, ...expected }]);
}

/** Kills an agent in a tool, and sees its revived turn outlive two watchers and then finish. */
async function killAndSeeRevived(
  world: World,
  watch: Awaited<ReturnType<typeof startWatch>>,
  { id, cwd, kill }: { id: string; cwd: string; kill: () => Promise<unknown> },
) {
  const becomes = onlyAgent(world, id);
  await becomes(IN_A_TOOL);
  await kill();
  await expect.poll(() => watch.eventsOf(id)).toContain('revived');
  await watch.signalGroup('SIGINT');
  const next = await startWatch(world);
  await becomes({ ...IN_A_TOOL, debt: { calls: [{ input: AWAIT_FILE }] } });
  writeFileSync(join(cwd, 'go'), '');
  await becomes({ state: 'resting', endedCleanly: true, attention: false });
  await next.signalGroup('SIGTERM');
  expect(next.eventsOf(id)).not.toContain('alarm');
}

function timesIn(request: string) {
  return request.split(JSON.stringify(MESSAGE).slice(1, -1)).length - 1;
}

test('a killed dsh session is revived through a new host', async () => {
  const world = new World().inRealTime();
  const dsh = await deepseek.realDsh(world.home, {
    'Work.': deepseek.ENDLESS_TOOL,
    [MESSAGE]: { tool: 'bash', input: { command: AWAIT_FILE, description: 'Wait' } },
  });
  Object.assign(world.env, dsh.env);
  const [watch, host] = await Promise.all([startWatch(world), dsh.startHost()]);
  const id = await host.begin('Work.');
  await killAndSeeRevived(world, watch, { id, cwd: dsh.cwd, kill: host.kill });
  expect(dsh.requests.map(timesIn)).toEqual([0, 1, 1]);
});

test('a killed Claude Code session is revived as a background job', async () => {
  const world = new World().inRealTime();
  const claude = await claudeCode.realClaude(world.home, {
    'Work.': claudeCode.ENDLESS_TOOL,
    [MESSAGE]: { tool: 'Bash', input: { command: AWAIT_FILE, description: 'Wait' } },
  });
  Object.assign(world.env, claude.env);
  writeFileSync(join(claude.home, 'settings.json'), '{"permissions":{"allow":["Bash"]}}');
  const watch = await startWatch(world);
  const { id } = claude.start('Work.', []);
  // The watcher itself must have seen the launch flags, before this test looks at the home.
  const flags = join(stateDirectory(world.env), 'claude-launch-flags.json');
  await expect.poll(() => existsSync(flags)).toBe(true);
  await killAndSeeRevived(world, watch, { id, cwd: claude.cwd, kill: claude.killAll });
  expect(claude.requests.map(({ messages }) => timesIn(JSON.stringify(messages)))).toEqual([
    0, 1, 1,
  ]);
});

test('what Claude Code leaves tells a kill from an exit, and shows a fork', async () => {
  const world = new World().inRealTime();
  const claude = await claudeCode.realClaude(world.home, { 'Work.': claudeCode.ENDLESS_TOOL });
  Object.assign(world.env, claude.env);
  const fleet = world.fleet();
  const agents = async () => (await fleet.settle(), fleet.agents());
  const [killed, closed] = [claude.start('Work.'), claude.start('Work.')];
  const cautions = async () => {
    await fleet.settle();
    const { sender } = fleet.source(claude.home);
    return Promise.all([killed, closed].map(({ id }) => sender.cautionsFor!(id)));
  };
  await expect.poll(agents).toMatchObject([IN_A_TOOL, IN_A_TOOL]);
  await expect.poll(() => claude.rowsOf(killed.id).at(-1).type).toBe('assistant');
  process.kill(closed.pid, 'SIGTERM');
  await Promise.all([killed.kill(), closed.exited]);
  expect(await cautions()).toEqual([[], ['maybe-closed']]);
  await claude.start('Try another way.', ['--resume', killed.id, '--fork-session']).exited;
  await expect.poll(cautions).toEqual([['superseded'], ['maybe-closed']]);
});

test('a killed Codex thread is revived by exec', async () => {
  const world = new World().inRealTime();
  const input = { ...codexCli.ENDLESS_TOOL.input, cmd: AWAIT_FILE };
  const codex = await codexCli.realCodex(world.home, {
    'Work.': codexCli.ENDLESS_TOOL,
    [MESSAGE]: { tool: 'exec_command', input },
  });
  Object.assign(world.env, codex.env);
  const [watch, { id }] = await Promise.all([startWatch(world), codex.exec('Work.')]);
  await killAndSeeRevived(world, watch, { id, cwd: codex.cwd, kill: codex.killAll });
  expect(codex.requests.map(({ message }) => message)).toEqual(['Work.', MESSAGE, MESSAGE]);
});

test('a Codex thread at its usage limit is resumed after the reset, and not before', async () => {
  const world = new World().inRealTime();
  let resetsAt = 0;
  const codex = await codexCli.realCodex(world.home, {
    'Use it up.': {
      status: 429,
      error: { type: 'usage_limit_reached' },
      /** The reset is set as the model answers, well after a first try would otherwise come. */
      get headers() {
        resetsAt ||= Math.ceil(Date.now() / 1000) + 15;
        return {
          'x-codex-primary-used-percent': '100',
          'x-codex-primary-window-minutes': '300',
          'x-codex-primary-reset-at': String(resetsAt),
        };
      },
    },
  });
  Object.assign(world.env, codex.env);
  const watch = await startWatch(world);
  const { id } = await codex.exec('Use it up.');
  await expect.poll(() => watch.eventsOf(id), { timeout: 90_000 }).toContain('revived');
  await onlyAgent(world, id)({ state: 'resting', endedCleanly: true });
  await watch.signalGroup('SIGTERM');
  expect(codex.requests.map(({ at }) => at >= resetsAt * 1000)).toEqual([false, true]);
});
