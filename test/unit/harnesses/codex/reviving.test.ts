import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { TerminalCommand } from '../../../../src/core/model/actions';
import { revive } from '../../../../src/core/revive/send';
import type { RolloutWriter } from '../../../../src/demo/codex-writer';
import { widening } from '../../../../src/harnesses/codex/settings';
import {
  calling,
  codexHome,
  fakeDaemon,
  holdAsCodex,
  lockPathOf,
  prompted,
  rollout,
  workNow,
} from '../../../support/codex';
import { NO_PROMPTS, World, holdLock, idleProcess } from '../../../support/world';

const withSandbox = (sandbox_policy: object) => ({
  sandbox_policy,
  active_permission_profile: null,
});
const FULL_ACCESS = { ...withSandbox({ type: 'danger-full-access' }), approval_policy: 'never' };
const reading = (...entries: object[]) => ({
  permission_profile: { file_system: { type: 'restricted', entries } },
});
const ROOT = { path: { type: 'special', value: { kind: 'root' } }, access: 'read' };
const DENIED = { path: { type: 'path', path: '/secrets' }, access: 'deny' };

/** A `codex` that notes how it was run, and then refuses. */
const RECORDING_CODEX = `printf '%s\\n' "$PWD" "$CODEX_HOME" "$SHARED_KEY" "$@" > "$HOME/ran"
cat > "$HOME/input"; echo 'Error: not today' >&2; exit 1`;

async function open(world: World, { id }: RolloutWriter) {
  world.program('codex', RECORDING_CODEX);
  const fleet = world.fleet({
    graceSeconds: 0,
    environment: { SHARED_KEY: 'for another harness' },
  });
  await fleet.settle();
  const source = codexHome(world);
  const { sender, actions } = fleet.source(source);
  const launch = fleet.launchFor(source);
  const ran = join(world.home, 'ran');
  return {
    route: () => sender.route(id, launch),
    send: (text = 'Go on.', prompts = {}) =>
      revive(fleet, { source, id, text, startedAt: Date.now() }, { ...NO_PROMPTS, ...prompts }),
    terminal: async () =>
      (
        (await actions!.run({ action: 'terminal', agent: id }, () => launch)) as {
          command: TerminalCommand;
        }
      ).command,
    ran: () => (existsSync(ran) ? readFileSync(ran, 'utf8').trimEnd().split('\n') : null),
  };
}

test('a revival runs exec with pins, by UUID, in its folder and home, and reports what it refuses with', async () => {
  const world = new World().inRealTime();
  const log = calling(world, 'a', { settings: { effort: 'low' } });
  const { send, ran } = await open(world, log);
  for (let attempt = 0; attempt < 2; attempt++)
    expect(await send('--help\nGo on.')).toMatchObject({
      reason: 'not-accepted',
      delivery: 'none',
      detail: 'codex exec ended without running a turn: Error: not today.',
    });
  expect(ran()).toEqual([
    ...[world.home, codexHome(world), '', 'exec', '--json', '--skip-git-repo-check'],
    ...['-m', 'gpt-5.5', '-c', 'model_provider="openai"', '-c', 'model_reasoning_effort="low"'],
    ...['-c', 'approval_policy="on-request"', '-c', 'approvals_reviewer="user"'],
    ...['-c', 'default_permissions=":workspace"', 'resume', log.id, '-'],
  ]);
  expect(readFileSync(join(world.home, 'input'), 'utf8')).toBe('--help\nGo on.');
});

describe('the pins', () => {
  test.each([
    [withSandbox({ type: 'read-only' }), ['-s', 'read-only']],
    [
      withSandbox({
        type: 'workspace-write',
        exclude_slash_tmp: true,
        writable_roots: ['/a"],\\\n\x7f', '/b'],
      }),
      [
        ...['-s', 'workspace-write', '-c'],
        'sandbox_workspace_write={network_access=false,exclude_tmpdir_env_var=false,exclude_slash_tmp=true,writable_roots=["/a\\"],\\\\\\n\\u007f","/b"]}',
      ],
    ],
    [
      { active_permission_profile: { id: 'a" b' }, ...reading(ROOT, DENIED) },
      ['-c', 'default_permissions="a\\" b"'],
    ],
  ])('of %j are quoted as TOML', async (settings, options) => {
    const world = new World();
    const log = calling(world, 'a', { settings });
    const { args, consent } = await (await open(world, log)).terminal();
    expect(args.slice(args.indexOf('approvals_reviewer="user"') + 1)).toEqual([...options, log.id]);
    expect(consent).toBeUndefined();
  });

  const later = (thread_settings: object) => (log: RolloutWriter) =>
    log.event('thread_settings_applied', { thread_settings });

  test.each([
    ['its model', { model: '--dangerously-bypass-approvals-and-sandbox' }],
    ['its folder', { cwd: 'relative' }],
    ['its approval policy', { approval_policy: { granular: {} } }],
    ['its approval policy', { approval_policy: 'untrusted' }],
    ['its sandbox', withSandbox({ type: 'external-sandbox' })],
    ['its sandbox', withSandbox({ type: 'read-only', access: { type: 'restricted' } })],
    ['its sandbox', withSandbox({ type: 'workspace-write', writable_roots: [7] })],
    ['its sandbox', { ...withSandbox({ type: 'read-only' }), ...reading(ROOT, DENIED) }],
    ['its sandbox', { ...withSandbox({ type: 'read-only' }), ...reading() }],
    ['its approval policy was changed', {}, later({ approval_policy: 'never' })],
    ['its model was changed', {}, later({ model: 'another' })],
    ['its provider', {}, later({ model_provider_id: 'another' })],
  ])(
    'cannot express %s in case %#, so only the terminal is offered',
    async (why, settings, after?) => {
      const world = new World();
      const log = calling(world, 'a', { settings });
      if (typeof after === 'function') after(log);
      const { send, terminal, ran } = await open(world, log);
      expect(await send()).toMatchObject({
        terminal: true,
        delivery: 'none',
        detail: expect.stringContaining(why),
      });
      expect(ran()).toBeNull();
      expect(await terminal()).toMatchObject({
        args: ['resume', '-c', 'features.daemon_auto_start=false', log.id],
        cwd: world.home,
        env: { CODEX_HOME: codexHome(world) },
        consent: { detail: expect.stringContaining(why) },
      });
    },
  );

  test("are the newest turn's, however far back it began, or those of a fork's origin", async () => {
    const world = new World();
    const origin = calling(world, 'a').row('turn_context', {
      ...{ cwd: world.home, model: 'newest', approval_policy: 'never' },
      ...withSandbox({ type: 'read-only' }),
    });
    origin.run('ls', 'x'.repeat(2 ** 21), 9000).call('c2', {});
    const base = { thread_id: origin.id, end_byte_offset: statSync(origin.path).size };
    for (const log of [origin, rollout(world, { header: { history_base: base } })])
      expect((await (await open(world, log)).terminal()).args).toContain('newest');
  });
});

const WORKSPACE = { type: 'workspace-write', exclude_slash_tmp: true, writable_roots: ['/a'] };

test.each([
  [{ sandbox_policy: { type: 'read-only' }, approval_policy: 'never' }, null],
  [{ approval_policy: 'on-failure' }, 'another approval policy'],
  [{ approvals_reviewer: 'auto_review' }, 'another reviewer of approvals'],
  [{ sandbox_policy: { type: 'danger-full-access' } }, 'no sandbox'],
  [{ permission_profile: { type: 'disabled' } }, 'no sandbox'],
  [{ sandbox_policy: { ...WORKSPACE, network_access: true } }, 'network access'],
  [{ sandbox_policy: { ...WORKSPACE, writable_roots: ['/b'] } }, 'more writable folders'],
  [{ sandbox_policy: { ...WORKSPACE, exclude_slash_tmp: false } }, 'more writable folders'],
  [reading(ROOT), 'fewer denied paths'],
])('a resumed turn with %j has %s', (change, wider) => {
  const before = {
    approval_policy: 'on-request',
    sandbox_policy: WORKSPACE,
    ...reading(ROOT, DENIED),
  };
  expect(widening(before, { ...before, ...change })).toBe(wider);
});

test('a turn that a revival widened is not repeated, here or in a terminal, until the person goes on', async () => {
  const world = new World().inRealTime();
  const log = calling(world, 'a');
  const first = await open(world, log);
  const payload = {
    turn_id: 'wide',
    ...{ cwd: world.home, model: 'm', approval_policy: 'on-request' },
    sandbox_policy: { type: 'workspace-write', network_access: true },
    active_permission_profile: { id: ':workspace' },
  };
  const row = JSON.stringify({ type: 'turn_context', payload });
  world.program('codex', `echo '${row}' >> '${log.path}'`);
  await expect((await first.route()).send('Go on.', NO_PROMPTS)).rejects.toThrow('interrupted');

  const second = await open(world, log);
  await expect(second.route()).rejects.toMatchObject({
    message: expect.stringContaining('came up with network access'),
    redirect: { terminal: true },
  });
  expect((await second.terminal()).consent?.detail).toContain('network access');
  log.prompt('Go on.');
  await expect((await open(world, log)).route()).resolves.toHaveProperty('send');
});

test('a thread that had full access is resumed only if the person agrees', async () => {
  const world = new World().inRealTime();
  const { send, terminal, ran } = await open(world, calling(world, 'a', { settings: FULL_ACCESS }));
  expect(await send('Go on.', { agree: async () => false })).toMatchObject({ reason: 'cancelled' });
  expect(ran()).toBeNull();
  await send('Go on.', { agree: async () => true });
  expect(ran()).toContain('danger-full-access');
  expect((await terminal()).consent?.question).toContain('no sandbox');
});

test.each([
  [
    'a holder has taken its lock',
    (world: World, log: RolloutWriter) => holdLock(lockPathOf(world, log)),
    'has the thread open',
  ],
  [
    'an old release has opened it',
    (_: World, log: RolloutWriter) => idleProcess('exec 7>>"$1"', log.path),
    'open for writing',
  ],
  [
    'it has run with full access',
    (world: World, log: RolloutWriter) =>
      log.row('turn_context', { cwd: world.home, model: 'm', ...FULL_ACCESS }),
    'changed meanwhile',
  ],
])('nothing is run if %s since the route was found', async (_, change, why) => {
  const world = new World();
  const log = calling(world, 'a');
  const { route, ran } = await open(world, log);
  const found = await route();
  await change(world, log);
  await expect(found.send('Go on.', NO_PROMPTS)).rejects.toMatchObject({
    message: expect.stringContaining(why),
    queued: false,
  });
  expect(ran()).toBeNull();
});

test('a missing folder and a missing program are named', async () => {
  const world = new World();
  const log = calling(world, 'a', { cwd: join(world.home, 'removed') });
  const { route, terminal } = await open(world, log);
  await expect(route()).rejects.toThrow('removed, is gone');
  await expect(terminal()).rejects.toThrow('removed, is gone');
  const fleet = world.fleet();
  await fleet.settle();
  const launch = { executables: {}, env: { HOME: world.home, PATH: '' } };
  await expect(fleet.source(codexHome(world)).sender.route(log.id, launch)).rejects.toMatchObject({
    missingProgram: true,
  });
});

test("a subagent's terminal opens its root", async () => {
  const world = new World();
  const root = calling(world, 'root');
  const child = root.subagent('audit', 'A').startTurn();
  expect((await (await open(world, child)).terminal()).args.at(-1)).toBe(root.id);
});

describe('a live host', () => {
  const FAILED = { message: 'Down.', codex_error_info: 'other' };

  test('gets the message through codex queue, with no pins and no new daemon', async () => {
    const world = new World().inRealTime();
    const log = prompted(world, 'a').end(FAILED);
    await holdAsCodex(world, log);
    const { send, ran } = await open(world, log);
    expect(await send('-x')).toMatchObject({
      delivery: 'none',
      detail: expect.stringContaining('not today'),
    });
    expect(ran()!.slice(3)).toEqual([
      'queue',
      '-c',
      'features.daemon_auto_start=false',
      '--thread',
      log.id,
      '--message=-x',
    ]);
  });

  test('that leaves the message in its queue is sent no second copy', async () => {
    const world = new World();
    const log = prompted(world, 'a').end(FAILED);
    await holdAsCodex(world, log);
    const { send } = await open(world, log);
    world.program('codex', 'exit 0');
    expect(await send()).toMatchObject({
      reason: 'interrupted',
      detail: expect.stringContaining('is queued'),
    });
    expect(await send()).toMatchObject({ reason: 'may-have-been-sent' });
  });

  test('is sent nothing once it has given a profile to a thread that recorded none', async () => {
    const world = new World();
    const log = prompted(world, 'a', { old: true, settings: withSandbox({ type: 'read-only' }) })
      .end()
      .event('thread_settings_applied', {
        thread_settings: { permission_profile: { type: 'disabled' } },
      });
    await holdAsCodex(world, log);
    await expect((await open(world, log)).route()).rejects.toThrow('profile was changed');
  });

  test('is not queued for after an interrupted turn, since it would hold the message back', async () => {
    const world = new World();
    const log = prompted(world, 'a').event('turn_aborted');
    await holdAsCodex(world, log);
    await expect((await open(world, log)).route()).rejects.toThrow('holds queued messages back');
  });

  test('that is the daemon gets it over the socket, and says truthfully what became of it', async () => {
    const world = new World();
    const log = rollout(world);
    await holdLock(lockPathOf(world, log));
    workNow(log).prompt('a').end(FAILED);
    const daemon = await fakeDaemon(world);
    daemon.statuses[log.id] = { type: 'systemError' };
    const { route, ran } = await open(world, log);
    const send = async () => (await route()).send('Go on.', NO_PROMPTS);
    await send();
    expect(daemon.calls.at(-1)).toMatchObject({ method: 'turn/start' });
    expect(daemon.calls.at(-1).params).toEqual({
      threadId: log.id,
      input: [{ type: 'text', text: 'Go on.' }],
    });
    daemon.onTurn = 'declines';
    await expect(send()).rejects.toMatchObject({
      message: expect.stringContaining('declines'),
      queued: false,
    });
    daemon.onTurn = 'hangs up';
    await expect(send()).rejects.toMatchObject({ queued: 'unknown' });
    expect(ran()).toBeNull();
  });
});
