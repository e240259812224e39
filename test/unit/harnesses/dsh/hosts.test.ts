import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isDsh } from '../../../../src/harnesses/dsh/hosts';
import { fileNameFor } from '../../../../src/system/claim';
import { stateDirectory } from '../../../../src/system/paths';
import { processTableFor } from '../../../../src/system/processes';
import { calling, childOf, dshHome, lookalike, prompted } from '../../../support/dsh';
import { hasLsof } from '../../../support/requirements';
import { NO_PROMPTS, World } from '../../../support/world';

const IDLE_HOST = { status: 200, body: { result: { ok: true, value: { items: [] } } } };

test.each([
  [['node', '/usr/bin/dsh', 'web'], true],
  [
    ['/opt/node22/bin/node', '--max-old-space-size', '4096', '/x/@deepseek-ai/dsh/lib/bin.js'],
    true,
  ],
  [['dsh', '--profile', 'headless'], true],
  [['/opt/DSH Desktop', '/opt/app/@deepseek-ai/dsh/lib/bin.js', 'web'], true],
  [['node', '/x/@deepseek-ai/dsh/node_modules/helper/index.js'], false],
  [['vim', 'dsh'], false],
  [['node', 'foundling', 'status', '--root', '/srv/dsh'], false],
])('%j is dsh: %s', (argv, expected) => {
  expect(isDsh(argv)).toBe(expected);
});

describe.each(hasLsof ? ['linux', 'darwin'] : ['linux'])(
  'a session with no lock, by the process table of %s',
  (platform) => {
    function setUp() {
      const world = new World();
      world.machine.processes = processTableFor(platform, world.env);
      return { world, log: calling(world, 'a') };
    }

    test('is driven if a host says so', async () => {
      const { world, log } = setUp();
      await lookalike(
        world,
        {},
        {
          status: 200,
          body: { result: { ok: true, value: { items: [{ sessionId: log.id, running: true }] } } },
        },
      );
      expect((await world.verdicts()).a).toMatchObject({
        state: 'working',
        page: expect.stringContaining('127.0.0.1'),
      });
    });

    test.each([undefined, { status: 401, body: {} }])(
      'is uncertain, and not revived, beside a dsh that answers %j',
      async (reply) => {
        const { world } = setUp();
        await lookalike(world, {}, reply);
        expect((await world.verdicts()).a).toMatchObject({
          uncertain: true,
          orphan: null,
          attention: false,
        });
        expect(await world.cli('revive', 'a')).toMatchObject({
          code: 1,
          err: expect.stringMatching(/second writer.*cannot be asked.*Nothing was sent/),
        });
      },
    );

    test('is an orphan beside a dsh on another home', async () => {
      const { world } = setUp();
      await lookalike(world, { DSH_HOME: join(world.home, 'other') });
      expect((await world.verdicts()).a).toMatchObject({ uncertain: false, orphan: 'tool-window' });
    });
  },
);

test('a host that accepts a message and loses it has revived nothing', async () => {
  const world = new World();
  calling(world, 'a');
  await lookalike(
    world,
    {},
    { status: 200, body: { result: { ok: true, value: { items: [], accepted: true } } } },
  );
  expect(await world.cli('revive', 'a')).toMatchObject({
    code: 1,
    err: expect.stringContaining('not in the log after 10 s'),
  });
});

test('a one-shot child points to its parent', async () => {
  const world = new World();
  const parent = prompted(world, 'parent');
  calling(world, 'child', childOf(parent)).event('subagent/descriptor', {
    label: 'child',
    mode: 'one-shot',
  });
  expect(await world.cli('revive', 'child')).toMatchObject({
    code: 1,
    err: expect.stringContaining(`Its parent is ${parent.id}`),
  });
});

describe('a route', () => {
  async function routeTo(world: World, id: string) {
    const fleet = world.fleet();
    await fleet.settle();
    return fleet.source(dshHome(world)).sender.route(id, fleet.launchFor(dshHome(world)));
  }
  /** A dsh that tells its version, and notes any other use. */
  function install(world: World, version: string) {
    world.program('dsh', `[ "$1" = --version ] && echo ${version} || touch "$HOME/ran"`);
    return () => existsSync(join(world.home, 'ran'));
  }

  test('needs dsh only where no host is running', async () => {
    const world = new World();
    const { id } = calling(world, 'a');
    await expect(routeTo(world, id)).rejects.toMatchObject({ missingProgram: true });
    await lookalike(world, {}, IDLE_HOST);
    expect((await routeTo(world, id)).attached).toBeUndefined();
  });

  test('starts nothing, and sends nothing beside a writer that has come since', async () => {
    const world = new World();
    const ran = install(world, '0.1.1');
    const route = await routeTo(world, calling(world, 'a').id);
    await lookalike(world, {});
    await expect(route.send('Go.', NO_PROMPTS)).rejects.toThrow('second writer');
    expect(ran()).toBe(false);
  });

  test('over ACP is attached, and warns of the preset that will be lost', async () => {
    const world = new World();
    install(world, '0.1.5');
    const plain = calling(world, 'plain', { version: 3 });
    const preset = calling(world, 'preset', { version: 3, header: { agentPreset: 'standard' } });
    preset.event('agent-preset/selected', { agentPreset: 'review' });
    expect((await routeTo(world, plain.id)).attached).toEqual({ warnings: [] });
    expect((await routeTo(world, preset.id)).attached).toEqual({
      warnings: [expect.stringContaining('“review”')],
    });
  });

  test('does not turn to ACP unasked when its host goes', async () => {
    const world = new World();
    const ran = install(world, '0.1.5');
    const host = await lookalike(world, {}, IDLE_HOST);
    const route = await routeTo(world, calling(world, 'a').id);
    host.kill();
    await once(host, 'exit');
    await expect(route.send('Go.', NO_PROMPTS)).rejects.toThrow('host has gone');
    expect(ran()).toBe(false);
  });
});

test('queued messages are given as they were written', async () => {
  const world = new World();
  const text = `Two\n  lines ${'x'.repeat(1000)}`;
  const { id } = calling(world, 'a').queue(text).queue('Note.', { kind: 'plugin' }, 'next-step');
  const fleet = world.fleet();
  await fleet.settle();
  expect(fleet.source(dshHome(world)).sender.queuedMessages!(id)).toEqual([
    { text, at: expect.any(Number) },
  ]);
});

test('a headless run casts doubt only on the sessions that it could have created', async () => {
  const world = new World();
  calling(world, 'old');
  await lookalike(world, {}, undefined, ['--profile', 'headless', 'Go.']);
  expect((await world.verdicts()).old.driver).toEqual({ kind: 'unknown', why: expect.any(String) });
  calling(world, 'its own', { ageMs: 0 });
  expect(await world.verdicts()).toMatchObject({
    old: { orphan: 'tool-window' },
    'its own': { uncertain: true, driver: { temporary: true } },
  });
});

test('a host that another command has just started shows at the next poll', async () => {
  const world = new World();
  prompted(world, 'a').end();
  const fleet = world.fleet();
  await fleet.settle();
  const { pid } = await lookalike(world, {}, IDLE_HOST);
  const records = join(stateDirectory(world.env), 'dsh-hosts');
  mkdirSync(records, { recursive: true });
  writeFileSync(join(records, `${fileNameFor(dshHome(world))}.json`), JSON.stringify({ pid }));
  await fleet.poll();
  expect(fleet.sources()[0].host).toMatchObject({ pid });
});

test('a host that is idle beside an active goal has dropped it, unless it has opened the session since', async () => {
  const world = new World();
  const pursuing = (title: string) =>
    prompted(world, title)
      .event('goal/change', { operation: 'create', goal: { phase: 'active' } })
      .end();
  pursuing('dropped');
  pursuing('opened').event('session/end-seed');
  await lookalike(world, {}, IDLE_HOST);
  expect(await world.verdicts()).toMatchObject({
    dropped: { attention: true },
    opened: { attention: false },
  });
});
