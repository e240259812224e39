import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runAction } from '../../src/core/revive/actions';
import { revive } from '../../src/core/revive/send';
import { rawFrame } from '../support/frames';
import { ENDLESS_TOOL, realCodex, turnContextsIn, type Script } from '../support/real-codex';
import { NO_PROMPTS, World } from '../support/world';

const RESETS_AT = Math.floor(Date.now() / 1000) + 7200;
const shell = (cmd: string, more = {}) => ({
  tool: 'exec_command',
  input: { cmd, login: false, yield_time_ms: 30_000, ...more },
});
const collaborate = (tool: string, input: object) => ({ tool, namespace: 'collaboration', input });

const SCRIPT: Script = {
  'Work.': ENDLESS_TOOL,
  'Look.': shell('true'),
  'Write outside.': shell('touch "$HOME/outside"'),
  'Escalate.': shell('true', { sandbox_permissions: 'require_escalated', justification: 'Test' }),
  'Ask.': {
    tool: 'request_user_input',
    input: {
      questions: [
        {
          id: 'which',
          header: 'Which',
          question: 'Which one?',
          options: ['This', 'That'].map((label) => ({ label, description: label })),
        },
      ],
    },
  },
  'Fail.': { status: 500, error: { message: 'Down.' } },
  'Use it up.': {
    status: 429,
    error: { type: 'usage_limit_reached' },
    headers: {
      'x-codex-primary-used-percent': '100',
      'x-codex-primary-window-minutes': '300',
      'x-codex-primary-reset-at': String(RESETS_AT),
    },
  },
  'Delegate.': [
    collaborate('spawn_agent', { task_name: 'helper', message: 'Work.' }),
    collaborate('wait_agent', { timeout_ms: 120_000 }),
  ],
  'Delegate the old way.': [
    { tool: 'spawn_agent', namespace: 'multi_agent_v1', input: { message: 'Work.' } },
    ENDLESS_TOOL,
  ],
  'Sender: /root/helper': { text: 'It has finished.' },
  'Task name: /root/helper': { text: 'Finished.' },
  '/root/helper': [
    collaborate('followup_task', { target: '/root/helper', message: 'Finish.' }),
    collaborate('wait_agent', { timeout_ms: 120_000 }),
  ],
};

const WIDE_OPEN = `model = "gpt-5.4"
model_reasoning_effort = "high"
sandbox_mode = "danger-full-access"
approval_policy = "never"
sandbox_workspace_write = { network_access = true, writable_roots = ["/"] }`;

const RUNNING_TOOL = { state: 'working', debt: { shape: 'tool-window' }, attention: false };
const DIED_IN_TOOL = { state: 'stopped', orphan: 'tool-window', cause: 'died', attention: true };
const RESTING = { state: 'resting', attention: false };

async function setUp() {
  const world = new World().inRealTime();
  const codex = await realCodex(world.home, SCRIPT);
  Object.assign(world.env, codex.env);
  const fleet = world.fleet({ graceSeconds: 0.5 });
  const source = codex.home;
  const seen = (which: string | ((agent: any) => boolean)) =>
    expect.poll(async () => {
      await fleet.settle();
      return fleet.agents().find(typeof which === 'string' ? ({ id }) => id === which : which);
    });
  const agent = (id: string) => fleet.agent({ source, id })!;
  const send = (id: string, text: string, more = {}) =>
    revive(fleet, { source, id, text, startedAt: Date.now(), ...more }, NO_PROMPTS);
  const stop = (id: string) => runAction(fleet, source, { action: 'stop', agent: id });
  const kill = async (id: string) => {
    await seen(id).toMatchObject(RUNNING_TOOL);
    process.kill((agent(id).driver as any).pid, 'SIGKILL');
    await seen(id).toMatchObject(DIED_IN_TOOL);
  };
  return { world, codex, fleet, seen, agent, send, stop, kill };
}

test('killed in a tool, a thread alarms, is revived, and completes in the same rollout', async () => {
  const { world, codex, fleet, seen, agent, kill } = await setUp();
  const { id } = await codex.exec('Work.');
  await kill(id);
  const { log } = agent(id);
  // Codex's own screen says "62% left" of these figures.
  expect(agent(id)).toMatchObject({ name: 'Work.', project: codex.cwd, context: { percent: 38 } });

  const message = '--help\nGo on.';
  expect(await world.cli('revive', id, `--message=${message}`)).toMatchObject({ code: 0, err: '' });
  await seen(id).toMatchObject({ ...RESTING, log });
  expect(fleet.agents()).toHaveLength(1);
  expect(codex.requests.at(-1)).toMatchObject({ thread: id, message });
  expect(existsSync(join(codex.home, 'app-server-daemon'))).toBe(false);
});

test.each([
  ['the default profile', []],
  ['workspace-write', ['-s', 'workspace-write', '-c', 'model_reasoning_effort="low"']],
  ['read-only', ['-s', 'read-only']],
])('a wide-open config does not widen a thread that ran with %s', async (_, options) => {
  const { codex, seen, agent, send, kill } = await setUp();
  const { id } = await codex.exec('Work.', ...options);
  await kill(id);
  codex.configure(WIDE_OPEN);
  expect(await send(id, 'Look.')).toMatchObject({ kind: 'revived' });
  await seen(id).toMatchObject(RESTING);

  const [before, after] = turnContextsIn(agent(id).log!);
  const pinned = ['cwd', 'model', 'approval_policy', 'sandbox_policy', 'permission_profile'];
  for (const field of [...pinned, ...(before.effort ? ['effort'] : [])])
    expect(after[field], field).toEqual(before[field]);
});

test('the revived run is still sandboxed, though its rollout was compressed meanwhile', async () => {
  const { world, codex, seen, agent, send, kill } = await setUp();
  const { id } = await codex.exec('Work.', '-s', 'read-only');
  await kill(id);
  const log = agent(id).log!;
  writeFileSync(`${log}.zst`, rawFrame(readFileSync(log)));
  rmSync(log);
  await seen(id).toMatchObject({ ...DIED_IN_TOOL, log: `${log}.zst` });
  codex.configure(WIDE_OPEN);
  expect(await send(id, 'Write outside.')).toMatchObject({ kind: 'revived' });
  await seen(id).toMatchObject({ ...RESTING, log });
  expect(existsSync(join(world.home, 'outside'))).toBe(false);

  // The same config does let a new thread write there.
  await (
    await codex.exec('Write outside.')
  ).exited;
  expect(existsSync(join(world.home, 'outside'))).toBe(true);
});

test('a revival under a profile that has since been widened is interrupted', async () => {
  const { codex, fleet, seen, send, kill } = await setUp();
  const profile = (network: boolean) =>
    codex.configure(`default_permissions = "mine"
permissions.mine = { extends = ":workspace", network = { enabled = ${network} } }`);
  profile(false);
  const { id } = await codex.exec('Work.');
  await kill(id);
  profile(true);
  expect(fleet.source(codex.home).sender.warningFor!(id)).toContain('“mine”');
  expect(await send(id, 'Work.')).toMatchObject({
    reason: 'interrupted',
    detail: expect.stringContaining('network access'),
  });
  await seen(id).toMatchObject({ state: 'stopped', cause: 'stopped' });
});

test('what Codex refuses with is reported, and nothing counts as sent', async () => {
  const { codex, send, kill } = await setUp();
  codex.configure('default_permissions = "mine"\npermissions.mine.extends = ":workspace"');
  const { id } = await codex.exec('Work.');
  await kill(id);
  codex.configure();
  expect(await send(id, 'Go on.')).toMatchObject({
    reason: 'not-accepted',
    delivery: 'none',
    detail: expect.stringMatching(/without running a turn.*(mine|permissions)/),
  });
});

test('a live exec gets no second writer, and can be stopped', async () => {
  const { codex, seen, agent, send, stop } = await setUp();
  const { id, exited } = await codex.exec('Work.');
  await seen(id).toMatchObject(RUNNING_TOOL);
  expect(await send(id, 'Go on.')).toMatchObject({ reason: 'has-driver' });
  expect(await send(id, 'Go on.', { isPlainMessage: true })).toMatchObject({
    reason: 'not-accepted',
    detail: expect.stringContaining('takes no messages'),
  });
  await seen(id).toMatchObject(RUNNING_TOOL);
  await stop(id);
  await exited;
  await seen(id).toMatchObject({ cause: 'stopped', attention: false, stop: { by: 'decision' } });
  expect(turnContextsIn(agent(id).log!)).toHaveLength(1);
});

test('50 healthy turns raise no alarm', async () => {
  const { world, codex, seen } = await setUp();
  const alarms: string[] = [];
  const fleet = world.fleet({ graceSeconds: 0 });
  let polling = true;
  const watched = (async () => {
    for (; polling; await sleep(20)) {
      fleet.discover();
      await fleet.poll();
      alarms.push(
        ...fleet.agents().flatMap(({ id, cause, attention }) => (cause || attention ? id : [])),
      );
    }
  })();
  const first = await codex.exec('Look.');
  await first.exited;
  for (let turn = 1; turn < 6; turn++) await (await codex.exec('Look.', 'resume', first.id)).exited;
  for (const host of [await codex.startDaemon(), await codex.startStdioHost()]) {
    const id = await host.begin('Look.');
    for (let turn = 1; turn <= 22; turn++) {
      await expect.poll(() => host.turnsEnded.length, { interval: 10 }).toBe(turn);
      if (turn < 22) await host.prompt(id, turn % 4 === 0 ? 'Look.' : 'Say so.');
    }
    await seen(id).toMatchObject(RESTING);
  }
  polling = false;
  await watched;
  expect(fleet.agents().flatMap(({ log }) => turnContextsIn(log!))).toHaveLength(50);
  expect(alarms).toEqual([]);
}, 180_000);

test('under the daemon, a thread waits, is stopped, and is reached over the socket', async () => {
  const { codex, seen, agent, send, stop } = await setUp();
  const daemon = await codex.startDaemon();
  const id = await daemon.begin('Escalate.', {
    approvalPolicy: 'on-request',
    sandbox: 'read-only',
  });
  await seen(id).toMatchObject({ state: 'waiting', wait: { kind: 'approval' }, attention: true });
  await stop(id);
  await seen(id).toMatchObject({ state: 'stopped', cause: 'stopped', attention: false });

  codex.configure(WIDE_OPEN);
  expect(await send(id, 'Go on.')).toMatchObject({ kind: 'revived' });
  await seen(id).toMatchObject(RESTING);
  const [before, after] = turnContextsIn(agent(id).log!);
  expect(after.permission_profile).toEqual(before.permission_profile);
  await expect.poll(() => daemon.turnsEnded).toEqual([id, id]);
});

test('a daemon that has only loaded a crashed thread is not its driver, and revives it', async () => {
  const { codex, world, seen, send, kill } = await setUp();
  const daemon = await codex.startDaemon();
  // Its first thread has it sweep the leftover locks, after which it takes one over unchanged.
  const first = await daemon.begin('Say so.');
  await seen(first).toMatchObject({ ...RESTING, newestReply: expect.any(String) });
  const { id } = await codex.exec('Work.');
  await kill(id);
  await daemon.call('thread/resume', { threadId: id });
  // A new fleet has not seen the death, and so has only the daemon's word.
  await expect
    .poll(() => world.verdicts({ graceSeconds: 0 }))
    .toMatchObject({ 'Work.': DIED_IN_TOOL });
  expect(await send(id, 'Go on.')).toMatchObject({ kind: 'revived' });
  await seen(id).toMatchObject(RESTING);
  await expect.poll(() => daemon.turnsEnded).toEqual([first, id]);
});

test("an editor's host that has only loaded a crashed exec's thread is not its driver, but drives the next turn", async () => {
  const { codex, world, seen, kill } = await setUp();
  const host = await codex.startStdioHost();
  await seen(await host.begin('Say so.')).toMatchObject(RESTING);
  const { id } = await codex.exec('Work.');
  await kill(id);
  await host.call('thread/resume', { threadId: id });
  expect(await world.verdicts({ graceSeconds: 0 })).toMatchObject({ 'Work.': DIED_IN_TOOL });
  await host.prompt(id, 'Work.');
  await seen(id).toMatchObject(RUNNING_TOOL);
});

test('a host that has widened a thread by loading it is sent nothing', async () => {
  const { codex, send, kill } = await setUp();
  const { id } = await codex.exec('Work.', '-s', 'workspace-write');
  await kill(id);
  codex.configure(WIDE_OPEN);
  await (await codex.startDaemon()).call('thread/resume', { threadId: id });
  expect(await send(id, 'Go on.')).toMatchObject({ reason: 'not-accepted', terminal: true });
  expect(codex.requests).toHaveLength(1);
});

test("under an editor's host, a question waits, a limit counts down, and a failure is revived by the queue", async () => {
  const { codex, seen, agent, send } = await setUp();
  const host = await codex.startStdioHost();
  const plan = { collaborationMode: { mode: 'plan', settings: { model: 'gpt-5.5' } } };
  const asking = await host.begin('Ask.', {}, plan);
  const [spent, failed] = [await host.begin('Use it up.'), await host.begin('Fail.')];
  await seen(asking).toMatchObject({ state: 'waiting', wait: { kind: 'question' } });
  expect(agent(asking).actions.map(({ id }) => id)).not.toContain('stop');
  await seen(spent).toMatchObject({ failure: 'usage-limit', retryAt: RESETS_AT * 1000 });
  await seen(failed).toMatchObject({ failure: 'outage', orphan: 'mail' });

  codex.configure(WIDE_OPEN);
  expect(await send(failed, '-Go on.')).toMatchObject({ kind: 'revived' });
  await seen(failed).toMatchObject(RESTING);
  const [before, after] = turnContextsIn(agent(failed).log!);
  expect(after.permission_profile).toEqual(before.permission_profile);
  await expect.poll(() => host.turnsEnded.filter((id) => id === failed)).toHaveLength(2);
});

test('a subagent that died with its root is revived through it', async () => {
  const { codex, fleet, seen, send, kill } = await setUp();
  codex.configure('model = "gpt-6.3-astra"');
  const { id: root } = await codex.exec('Delegate.');
  await seen(({ parent }) => parent === root).toMatchObject(RUNNING_TOOL);
  const child = fleet.agents().find(({ parent }) => parent === root)!;
  expect(child.relay).toEqual({ root, reference: '/root/helper' });
  await kill(child.id);
  expect(await send(child.id, 'Go on.')).toMatchObject({ kind: 'revived' });
  await seen(child.id).toMatchObject({ ...RESTING, log: child.log });
  await seen(root).toMatchObject(RESTING);
});

test('a subagent of an earlier model is resumed like any thread', async () => {
  const { codex, fleet, seen, send, kill } = await setUp();
  const { id: root } = await codex.exec('Delegate the old way.');
  await seen(({ parent }) => parent === root).toMatchObject(RUNNING_TOOL);
  const child = fleet.agents().find(({ parent }) => parent === root)!;
  // A signal would end its root too.
  expect(child.actions.map(({ id }) => id)).not.toContain('stop');
  await kill(child.id);
  expect(await send(child.id, 'Go on.')).toMatchObject({ kind: 'revived' });
  expect(codex.requests.at(-1)).toMatchObject({ thread: child.id, message: 'Go on.' });
  await seen(root).toMatchObject(DIED_IN_TOOL);
});

test('stopping a thread under the daemon stops its subagent too', async () => {
  const { codex, seen, stop } = await setUp();
  codex.configure('model = "gpt-6.3-astra"');
  const root = await (await codex.startDaemon()).begin('Delegate.');
  const isChild = ({ parent }: any) => parent === root;
  await seen(isChild).toMatchObject({ ...RUNNING_TOOL, actions: [{ id: 'stop' }, {}] });
  await stop(root);
  for (const which of [root, isChild])
    await seen(which).toMatchObject({ cause: 'stopped', stop: { by: 'decision' } });
});
