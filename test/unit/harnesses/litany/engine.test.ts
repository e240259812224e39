import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Settings } from '../../../../src/core/model/settings';
import { revive } from '../../../../src/core/revive/send';
import { inToolCall } from '../../../support/litany';
import type { Agent } from '../../../support/stand-ins/litany/workspace';
import { NO_PROMPTS, World } from '../../../support/world';

const RECORD = `printf '%s\\0' "$0" "$@" > "$HOME/argv"; env > "$HOME/env"`;
const lernie = (version: string) =>
  `[ "$1" = --version ] && echo "lernie ${version}" && exit; ${RECORD}`;

async function send(world: World, agent: Agent, settings: Partial<Settings> = {}, text = 'Go on.') {
  const fleet = world.fleet(settings);
  await fleet.settle();
  const outcome = await revive(
    fleet,
    {
      source: agent.workspace.path,
      id: agent.id,
      text,
      startedAt: world.clock.now(),
    },
    NO_PROMPTS,
  );
  const read = (name: string) =>
    existsSync(join(world.home, name)) ? readFileSync(join(world.home, name), 'utf8') : '';
  return { ...outcome, argv: read('argv').split('\0').slice(0, -1), env: read('env').split('\n') };
}

test('the text is one argument after --, with no shell and no sender variable', async () => {
  const world = new World();
  const agent = inToolCall(world.workspace(), 'birch');
  const litany = world.program('litany', RECORD);
  Object.assign(world.env, { LITANY_CONV_BRANCH: 'x', LERNIE_CONV_BRANCH: 'y' });
  const text = '--help $(touch "$HOME/ran"); `id`\r\n雪 ';
  const { argv, env } = await send(world, agent, { environment: { API_KEY: 'k' } }, text);
  expect(argv).toEqual([litany, 'message', '--', agent.workspace.path, agent.id, text]);
  expect(env).toContain('API_KEY=k');
  expect(env.join()).not.toContain('CONV_BRANCH');
});

test('an engine in ~/.cargo/bin is found, and its driver can find its neighbours', async () => {
  const world = new World();
  const litany = world.program('.cargo/bin/litany', RECORD);
  const { argv, env } = await send(world, inToolCall(world.workspace(), 'birch'));
  expect(argv[0]).toBe(litany);
  expect(env).toContain(`PATH=${world.env.PATH}:${world.home}/.cargo/bin`);
});

test.each(['litany', 'lernie'] as const)(
  'with both engines, a workspace marked by %s goes to it',
  async (namespace) => {
    const world = new World();
    const programs = {
      litany: world.program('litany', RECORD),
      lernie: world.program('lernie', lernie('0.0.11')),
    };
    const { argv } = await send(
      world,
      inToolCall(world.workspace({ namespace }), 'birch').mark('notify'),
    );
    expect(argv[0]).toBe(programs[namespace]);
  },
);

test('the lernie that is a graphical client is never used', async () => {
  const world = new World();
  world.program('lernie', lernie('0.1.0'));
  expect(
    await send(world, inToolCall(world.workspace({ namespace: 'lernie' }), 'birch')),
  ).toMatchObject({
    kind: 'failed',
    sentence: expect.stringMatching(
      /No litany engine was found.*is not the engine.*Nothing was sent/,
    ),
    argv: [],
  });
});

test("yog's workspaces go through yog exec", async () => {
  const world = new World();
  const agent = inToolCall(world.workspace({}, '.local/share/yog/workspaces/home'), 'birch');
  world.program('litany', RECORD);
  expect(await send(world, agent)).toMatchObject({
    kind: 'failed',
    sentence: expect.stringContaining('yog was not found'),
  });
  const yog = world.program('yog', RECORD);
  const { argv, env } = await send(world, agent);
  const { path } = agent.workspace;
  expect(argv).toEqual([
    yog,
    'exec',
    '--ws',
    path,
    'litany',
    'message',
    '--',
    path,
    agent.id,
    'Go on.',
  ]);
  expect(env).toContain('YOG_NAME=home');
});

test('a chosen executable outranks PATH, and a wrong one is named', async () => {
  const world = new World();
  const agent = inToolCall(world.workspace(), 'birch');
  world.program('litany', RECORD);
  const chosen = world.program('my tools/engine', RECORD);
  expect((await send(world, agent, { executables: { litany: '~/nowhere' } })).sentence).toContain(
    'names ~/nowhere',
  );
  expect((await send(world, agent, { executables: { litany: '~/my tools/engine' } })).argv[0]).toBe(
    chosen,
  );
});

test('nothing is run in an untrusted workspace', async () => {
  const world = new World();
  world.program('litany', RECORD);
  const outcome = await send(world, inToolCall(world.workspace(), 'birch'), { trusted: false });
  expect(outcome).toMatchObject({
    kind: 'failed',
    sentence: expect.stringContaining('trust'),
    argv: [],
  });
});

test('a failed launch says whether the message is queued', async () => {
  const world = new World();
  const agent = inToolCall(world.workspace(), 'birch');
  world.program('litany', 'echo "litany message: disk full" >&2; exit 1');
  expect(await send(world, agent)).toMatchObject({
    kind: 'failed',
    sentence: expect.stringMatching(/disk full\. Nothing was sent/),
  });
  world.program('litany', 'echo hi > "$3/inbox/$4/user-001.md"; echo "cannot spawn" >&2; exit 1');
  expect(await send(world, agent)).toMatchObject({
    kind: 'unconfirmed',
    sentence: expect.stringMatching(/cannot spawn.*is queued/),
  });
});

test.each(['echo hi > "$3/agents/$4/messages/003-user.md"; exit 1', 'kill -9 $$'])(
  'an engine that does %j is not said to have sent nothing',
  async (body) => {
    const world = new World();
    world.program('litany', body);
    expect(await send(world, inToolCall(world.workspace(), 'birch'))).toMatchObject({
      kind: 'unconfirmed',
    });
  },
);
