import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  ASK_WINDOW,
  RESUME_IN_TERMINAL,
  STOP,
  hasAction,
} from '../../../../src/core/model/actions';
import { runAction } from '../../../../src/core/revive/actions';
import { restrictingFlags } from '../../../../src/harnesses/claude/launch-flags';
import { Program } from '../../../../src/harnesses/claude/program';
import { BASH, ClaudeWorld, processWithArguments } from '../../../support/claude';
import { NO_PROMPTS } from '../../../support/world';

const NO_ISOLATION = '--settings={"worktree":{"bgIsolation":"none"}}';
const NO_PROMPT_FLAG = ['--permission-prompts', 'none'];
const HELP = '--bg --permission-mode --permission-prompts';

/** A dead session, and a `claude` that notes how it was run and writes the message in the transcript. */
function setUp({ mode = 'plan', fields = {}, help = HELP, bg = '', print = '' } = {}) {
  const world = new ClaudeWorld().inRealTime() as ClaudeWorld;
  const session = world
    .blank({ fields })
    .prompt('a', { permissionMode: mode })
    .reply({ calls: [BASH] });
  const { id } = session;
  const calls = join(world.home, 'calls');
  const deliver = `printf '{"type":"user","message":{"content":"%s"}}\\n' "$(cat)" >> '${session.path}'`;
  world.program(
    'claude',
    `[ "$1" = --help ] && echo '${help}' && exit
     (IFS='|'; echo "$*") >> '${calls}'; pwd > '${calls}.cwd'
     case $1 in
       --bg) ${bg || `${deliver}; echo 'backgrounded · ${id.slice(0, 8)}'`};;
       -p) ${print || deliver};;
     esac`,
  );
  async function open() {
    const fleet = world.fleet();
    await fleet.settle();
    const { sender } = fleet.source(world.claude);
    const route = () => sender.route(id, fleet.launchFor(world.claude));
    const act = (action: { id: string }) =>
      runAction(fleet, world.claude, { action: action.id, agent: id });
    return { fleet, route, act, warning: () => sender.warningFor!(id) };
  }
  return {
    world,
    session,
    open,
    send: async (message = 'Go on.') => (await (await open()).route()).send(message, NO_PROMPTS),
    runs: () =>
      (existsSync(calls) ? readFileSync(calls, 'utf8').trim().split('\n') : []).map((line) =>
        line.split('|'),
      ),
    background: (...flags: string[]) => [
      '--bg',
      '--resume',
      id,
      '--permission-mode',
      mode,
      ...flags,
    ],
    print: (...flags: string[]) => [
      '-p',
      '--resume',
      id,
      '--permission-mode',
      mode,
      ...flags,
      ...NO_PROMPT_FLAG,
    ],
    /** Lets one fleet see a driver with these arguments, which then dies. */
    async seenWith(...args: string[]) {
      const driver = await processWithArguments(args);
      await world.hold(session, {}, driver);
      await open();
      await driver.kill();
    },
  };
}

test('a dead session is resumed in the background, in its first folder and its newest mode', async () => {
  const { world, session, open, send, runs, background } = setUp({ mode: 'plan' });
  const earlier = world
    .blank()
    .prompt('x', { permissionMode: 'bypassPermissions' })
    .reply({ text: 'Done.' });
  const history = readFileSync(earlier.path, 'utf8') + readFileSync(session.path, 'utf8');
  writeFileSync(session.path, history);
  for (const turn of ['b', 'c']) session.reply({ text: 'Done.' }).prompt(turn, { cwd: '/' });
  const { route, warning } = await open();
  expect([(await route()).consent, runs()]).toEqual([undefined, []]);
  expect(warning()).toContain('launch flags');
  await send('--help me');
  expect(runs()).toEqual([background(NO_ISOLATION)]);
  expect(readFileSync(join(world.home, 'calls.cwd'), 'utf8').trim()).toBe(world.project);
});

test('a session that entered plan mode in the middle of its turn stays in it', async () => {
  const { session, send, runs } = setUp({ mode: 'acceptEdits' });
  session.row('attachment', { attachment: { type: 'plan_mode' } });
  await send();
  session.prompt('Edit it.', { permissionMode: 'acceptEdits' });
  await send();
  expect(runs().map((args) => args[4])).toEqual(['plan', 'acceptEdits']);
});

test('a session in a worktree keeps its isolation', async () => {
  const { session, send, runs, background } = setUp();
  session.note('relocated', { relocatedCwd: '/tree' });
  await send();
  expect(runs()).toEqual([background()]);
});

test.each(['/clear', '  /clear'])('the message "%s" does not run as a command', async (message) => {
  const { session, send } = setUp();
  await send(message);
  expect(readFileSync(session.path, 'utf8')).toContain(`"content":"Message: ${message}"`);
});

test('bypassing permissions needs consent, which an earlier route does not carry', async () => {
  const { session, open, runs } = setUp();
  const { route } = await open();
  const early = await route();
  session.note('permission-mode', { permissionMode: 'bypassPermissions' });
  await expect(early.send('Go on.', NO_PROMPTS)).rejects.toMatchObject({ queued: false });
  expect(runs()).toEqual([]);
  const late = await route();
  expect(late.consent?.detail).toContain('bypassPermissions');
  await late.send('Go on.', NO_PROMPTS);
  expect(runs()[0]).toContain('bypassPermissions');
});

test.each([{ mode: '--dangerously-skip-permissions' }, { help: '--bg' }])(
  'a mode that cannot be pinned is declined, for the terminal: %o',
  async (options) => {
    const { open, send, runs } = setUp(options);
    await expect(send()).rejects.toMatchObject({ queued: false, redirect: { terminal: true } });
    expect(runs()).toEqual([]);
    expect(JSON.stringify(await (await open()).act(RESUME_IN_TERMINAL))).not.toContain(
      'dangerously',
    );
  },
);

test('print mode is the fallback, for an old release and for a job that does not start', async () => {
  const old = setUp({ help: '--permission-mode' });
  await old.send();
  expect(old.runs()).toEqual([old.print().slice(0, -2)]);
  const untrusted = setUp({ bg: 'exit 1' });
  await untrusted.send();
  expect(untrusted.runs()).toEqual([untrusted.background(NO_ISOLATION), untrusted.print()]);
});

test('a failure says whether the message may have gone', async () => {
  await expect(
    setUp({ bg: 'exit 1', print: 'echo No such session >&2; exit 1' }).send(),
  ).rejects.toMatchObject({
    message: expect.stringContaining('No such session'),
    queued: false,
  });
  const killed = setUp({ bg: 'kill -9 $$' });
  await expect(killed.send()).rejects.toMatchObject({ queued: 'unknown' });
  expect(killed.runs()).toHaveLength(1);
  const silent = setUp({ bg: 'true' });
  silent.world.machine.clock = silent.world.clock;
  silent.session.prompt('Go on.');
  await expect(silent.send('Go on.')).rejects.toMatchObject({ queued: 'unknown' });
});

test('a copy that Claude Code starts is stopped', async () => {
  const { send, runs } = setUp({ bg: "echo 'backgrounded · 0badc0de'" });
  await expect(send()).rejects.toMatchObject({
    message: expect.stringContaining('copy'),
    queued: false,
  });
  expect(runs().slice(1)).toEqual([['stop', '0badc0de']]);
});

test('print mode is not started beside a process that opened the session meanwhile', async () => {
  const { world, session, send, runs } = setUp({
    bg: 'mv "$HOME"/*.json "$HOME/.claude/sessions"; exit 1',
  });
  const { pid, path } = await world.hold(session);
  writeFileSync(join(world.home, `${pid}.json`), readFileSync(path));
  rmSync(path);
  await expect(send()).rejects.toThrow(`Process ${pid} has just opened it`);
  expect(runs()).toHaveLength(1);
});

test.each<[string, (made: ReturnType<typeof setUp>) => unknown]>([
  ['cannot tell', ({ world, session }) => world.hold(session, { pidDomain: 'linux:0:pid:[1]' })],
  ['takes no messages', ({ world, session }) => world.hold(session, { status: 'idle' })],
  [
    'takes no messages',
    ({ world, session }) => world.hold(session, { messagingSocketPath: session.path }),
  ],
  [
    'two processes',
    ({ world, session }) => Promise.all([world.hold(session), world.hold(session)]),
  ],
  ['is gone', ({ world }) => rmSync(world.project, { recursive: true })],
  ['not found', ({ world }) => rmSync(world.bin, { recursive: true })],
])('a send looks again, and refuses: %s', async (words, change) => {
  const made = setUp();
  made.world.env.PATH = made.world.bin;
  const route = await (await made.open()).route();
  await change(made);
  await expect(route.send('Go on.', NO_PROMPTS)).rejects.toMatchObject({
    message: expect.stringContaining(words),
    queued: false,
  });
  expect(made.runs()).toEqual([]);
});

test('a live session gets the message through the socket that its own entry names', async () => {
  const { world, session, open, send, runs } = setUp();
  const received: string[] = [];
  for (const name of ['stale', 'own']) {
    const messagingSocketPath = join(world.home, name);
    const server = createServer(async (socket) => {
      const line = await text(socket);
      received.push(`${name} ${line}`);
      session.prompt(`Another session says:\n${JSON.parse(line).message.content}`);
    });
    await once(server.listen(messagingSocketPath), 'listening');
    onTestFinished(() => void server.close());
    const holder = await world.hold(session, { status: 'idle', messagingSocketPath });
    if (name === 'stale') await holder.kill();
  }
  expect((await open()).warning()).toContain('another session');
  await send('Two\n"lines"');
  expect(received).toEqual([
    'own {"type":"user","message":{"role":"user","content":"Two\\n\\"lines\\""}}\n',
  ]);
  expect(runs()).toEqual([]);
});

describe('a session with a job', () => {
  const inJob = { fields: { sessionKind: 'bg' } };

  test('is woken with no flags, and no warning', async () => {
    const { world, session, open, send, runs } = setUp(inJob);
    world.job(session, { respawnFlags: ['--permission-mode', 'plan', '--tools', 'Read'] });
    expect((await open()).warning()).toBeNull();
    await send();
    expect(runs()).toEqual([['--bg', '--resume', session.id]]);
  });

  test.each([
    [['--permission-mode=auto']],
    [['--permission-mode', 'plan', '--dangerously-skip-permissions']],
    [[]],
  ])('goes by print mode if the job would not keep its mode: %j', async (flags) => {
    const { world, session, send, runs, print } = setUp(inJob);
    world.job(session, { respawnFlags: [...flags, '--tools', 'Read'] });
    await send();
    expect(runs()).toEqual([print('--tools=Read')]);
  });

  test('is woken if the job has the default mode by its other name', async () => {
    const { world, session, send, runs } = setUp({ ...inJob, mode: 'default' });
    world.job(session, { respawnFlags: ['--permission-mode', 'manual'] });
    await send();
    expect(runs()).toEqual([['--bg', '--resume', session.id]]);
  });

  test.each(['before', 'after'])(
    "goes by print mode, with the job's flags, from %s a /clear",
    async (side) => {
      const { world, session, send, runs, print } = setUp(inJob);
      const [first, second] =
        side === 'before' ? [session.id, '0badc0de'] : ['0badc0de', session.id];
      const respawnFlags = ['--permission-mode', 'plan', '--tools', 'Read'];
      world.job({ id: first }, { respawnFlags, resumeSessionId: second });
      await send();
      expect(runs()).toEqual([print('--tools=Read')]);
    },
  );

  test('goes by print mode if a terminal has run it since', async () => {
    const { world, session, seenWith, send, runs, print } = setUp();
    world.job(session, { respawnFlags: ['--permission-mode', 'plan'] });
    await seenWith('--tools', '');
    await send();
    expect(runs()).toEqual([print('--tools=')]);
  });

  test('is declined if print mode would let it into a checkout that the job kept it out of', async () => {
    const { world, session, send, runs } = setUp(inJob);
    execFileSync('git', ['init', '-q', world.home], { env: world.env });
    world.job(session, { respawnFlags: [] });
    await expect(send()).rejects.toMatchObject({ redirect: { terminal: true } });
    expect(runs()).toEqual([]);
    world.job(session, { respawnFlags: [], bgIsolation: 'none' });
    await send();
    expect(runs()).toHaveLength(1);
  });
});

describe('launch flags', () => {
  test.each([
    [
      '--disallowedTools Bash(rm:*) Edit -p --tools Read',
      '--disallowedTools=Bash(rm:*) --disallowedTools=Edit --tools=Read',
    ],
    ['--disallowed-tools=A,B prompt --allowedTools C', '--disallowed-tools=A,B'],
    ['--max-turns 3 prompt --max-budget-usd=0.5', '--max-turns=3 --max-budget-usd=0.5'],
    [
      '--settings ../s.json --settings={"a":"b=c"}',
      '--settings=/code/s.json --settings={"a":"b=c"}',
    ],
    [
      '--agents {"a":{}} --agent a --safe-mode --disable-slash-commands prompt',
      '--agents={"a":{}} --agent=a --safe-mode --disable-slash-commands',
    ],
    ['--restricted --setting-sources user -- --tools A', '--restricted --setting-sources=user'],
    [
      '--tools --dangerously-skip-permissions --max-turns',
      '--tools=--dangerously-skip-permissions',
    ],
  ])('are picked out of %s', (args, flags) => {
    expect(restrictingFlags(args.split(' '), '/code/shop')).toEqual(flags.split(' '));
  });

  test('that were seen are repeated by a later Foundling, and kept from other eyes', async () => {
    const { world, seenWith, open, send, runs, background } = setUp();
    await seenWith(
      '--settings',
      '{"env":{"KEY":"hush"}}',
      '--disallowedTools',
      'Bash',
      'Edit',
      '--allowedTools',
      'Write',
    );
    const { warning, act } = await open();
    expect(warning()).toBeNull();
    const { command } = (await act(RESUME_IN_TERMINAL)) as any;
    await send();
    const merged = '--settings={"env":{"KEY":"hush"},"worktree":{"bgIsolation":"none"}}';
    expect(runs()).toEqual([
      background('--disallowedTools=Bash', '--disallowedTools=Edit', merged),
    ]);

    expect([command.args, world.logged].join()).not.toContain('hush');
    const settings = command.args[4].replace('--settings=', '');
    expect(readFileSync(settings, 'utf8')).toBe('{"env":{"KEY":"hush"}}');
    for (const path of [
      settings,
      join(world.home, '.local/state/foundling/claude-launch-flags.json'),
    ])
      expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  test.each(['--max-turns=3', '--max-budget-usd=1', '--settings=/etc/team.json'])(
    'take the print route if a job cannot honour %s',
    async (flag) => {
      const { seenWith, send, runs, print } = setUp();
      await seenWith(flag);
      await send();
      expect(runs()).toEqual([print(flag)]);
    },
  );

  test('count as lost if a later driver went unseen, or its arguments were overwritten', async () => {
    const { world, session, seenWith, open } = setUp();
    await seenWith('', '', '');
    expect((await open()).warning()).toContain('launch flags');
    await seenWith('-p');
    expect((await open()).warning()).toBeNull();
    await (await world.hold(session, { startedAt: Date.now() })).kill();
    expect((await open()).warning()).toContain('launch flags');
  });

  test('that cannot be recalled stop a revival', async () => {
    const { world, seenWith, send, runs } = setUp();
    await seenWith('--tools=Read');
    writeFileSync(join(world.home, '.local/state/foundling/claude-launch-flags.json'), '{');
    await expect(send()).rejects.toThrow('claude-launch-flags.json cannot be read');
    expect(runs()).toEqual([]);
  });
});

test('the terminal gets the pins, and neither it nor Stop is offered beside a terminal that has it', async () => {
  const { world, session, seenWith, open } = setUp({ mode: 'bypassPermissions' });
  await seenWith('--max-turns', '2', '--tools', 'Read');
  const { fleet, act } = await open();
  expect(await act(RESUME_IN_TERMINAL)).toMatchObject({
    command: {
      program: join(world.bin, 'claude'),
      args: ['--resume', session.id, '--permission-mode', 'bypassPermissions', '--tools=Read'],
      cwd: world.project,
      env: { CLAUDE_CONFIG_DIR: null },
      consent: { verb: 'Bypass Permissions' },
    },
  });
  await world.hold(session);
  await fleet.settle();
  expect(
    [STOP, RESUME_IN_TERMINAL].filter((action) => hasAction(fleet.agents()[0], action)),
  ).toEqual([]);
});

test("another container's entry names its remedy, and leaves the terminal to the person", async () => {
  const { world, session, open, send } = setUp({ mode: 'bypassPermissions' });
  const { path } = await world.hold(session, { pidDomain: 'linux:0:pid:[1]' });
  await expect(send()).rejects.toMatchObject({
    message: expect.stringContaining(`delete ${path}`),
    redirect: { terminal: true },
  });
  const { command } = (await (await open()).act(RESUME_IN_TERMINAL)) as any;
  expect(command.consent.detail).toMatch(/another container.*bypassPermissions/);
  rmSync(path);
  await send();
});

test('a model name from a transcript never becomes a flag', async () => {
  const { session, open, runs } = setUp();
  session.row('assistant', {
    requestedModel: '--dangerously-skip-permissions',
    message: { content: 'Hi.' },
  });
  await expect((await open()).act(ASK_WINDOW)).rejects.toThrow('not a model name');
  expect(runs()).toEqual([]);
});

test('the program is told its home only where it would look elsewhere, and not that it is in a session', () => {
  const { world } = setUp();
  const link = join(world.home, 'link');
  symlinkSync(world.claude, link);
  const envFor = (home: string, more: object) =>
    new Program(home, { executables: {}, env: { ...world.env, ...more } }).env;
  const nested = {
    CLAUDECODE: '1',
    CLAUDE_CODE_MESSAGING_TOKEN: 'x',
    CLAUDE_CODE_CHILD_SESSION: '1',
  };
  expect(envFor(world.claude, { ...nested, CLAUDE_CONFIG_DIR: '/other' })).toEqual(world.env);
  expect(envFor(world.claude, { CLAUDE_CONFIG_DIR: link }).CLAUDE_CONFIG_DIR).toBe(link);
  expect(envFor('/other', {}).CLAUDE_CONFIG_DIR).toBe('/other');
});
