import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answered, asked } from '../../support/litany';
import { compactingAt, usageOf } from '../../support/stand-ins/litany/workspace';
import { HOUR, World, holdLock } from '../../support/world';

test('--json has the documented shape', async () => {
  const world = new World();
  const ws = world.workspace({ workflow: compactingAt(75) });
  const agent = asked(ws, 'birch').log('litany advance: boom');
  agent.reply({ calls: [{}], model: 'big-4.5', usage: usageOf(84_000) });
  const { code, out } = await world.cli('status', '--json', '--root', ws.path);
  expect(code).toBe(1);
  expect(JSON.parse(out)).toMatchObject({
    version: 1,
    sources: [{ harness: 'litany', location: ws.path, problem: null }],
    agents: [
      {
        harness: 'litany',
        source: ws.path,
        id: agent.id,
        name: 'birch',
        parent: null,
        state: 'resting',
        uncertain: false,
        orphan: 'tool-window',
        cause: 'died',
        words: 'litany advance: boom',
        attention: true,
        log: agent.logPath,
        context: {
          model: 'big-4.5',
          tokens: 84_000,
          window: 200_000,
          percent: 42,
          compactAt: 75,
          due: false,
        },
      },
    ],
  });
});

test('the table nests children and explains each alarm', async () => {
  const world = new World();
  const ws = world.workspace({ ageMs: 1.5 * HOUR }, '.local/share/litany/workspaces/orchard');
  asked(ws, 'gage', { parent: answered(ws, 'jasmine') }).fail({ kind: 'auth', message: 'bad key' });
  const { out } = await world.cli('status');
  expect(out).toMatch(/orchard {2}litany · 2 agents · 1 needs you/);
  expect(out).toMatch(/ ○ {2}jasmine +1 child needs you +1 h/);
  expect(out).toMatch(
    /!■ {4}gage +sign-in refused.*\n +Sign-in was refused\. Sign in.*\n +> bad key\n +in .*response\.json/,
  );
});

test('the table and show tell done from asked you and waits for a child, and the JSON does not', async () => {
  const world = new World();
  const ws = world.workspace();
  answered(ws, 'elm');
  asked(ws, 'oak').reply({ text: 'Postgres or SQLite?' });
  await holdLock(asked(ws, 'gage', { parent: answered(ws, 'jasmine') }).inbox);
  const { out } = await world.cli('status', '--root', ws.path);
  for (const [name, fact] of [
    ['jasmine', 'waits for a child'],
    ['elm', 'done'],
    ['oak', 'asked you'],
  ]) {
    expect(out).toMatch(new RegExp(`${name} +${fact} {2}`));
    const show = (...flags: string[]) => world.cli('show', name, '--root', ws.path, ...flags);
    expect((await show()).out).toContain(`○ ${name}  ${fact} · `);
    expect((await show('--json')).out).toContain('"state": "resting"');
  }
});

test('a compactor that alarms is called one in the table, and is found by that name', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'ShorelineGarden', { parent: answered(ws, 'elm'), role: 'compactor' });
  const name = 'compactor ShorelineGarden';
  for (const command of [['status'], ['report'], ['show', name]])
    expect((await world.cli(...command, '--root', ws.path)).out).toContain(name);
});

test('--root replaces the default places', async () => {
  const world = new World();
  asked(world.workspace({}, '.local/share/litany/workspaces/default'), 'orphan');
  const ws = world.workspace();
  answered(ws, 'fine');
  expect((await world.cli('status', '--root', ws.path)).code).toBe(0);
});

test('--since limits attention to recent evidence', async () => {
  const world = new World();
  const ws = world.workspace({ ageMs: 13 * HOUR });
  asked(ws, 'old');
  const old = await world.cli('status', '--json', '--since', '12h', '--root', ws.path);
  expect([old.code, JSON.parse(old.out).agents[0]]).toMatchObject([
    0,
    { orphan: 'mail', attention: false },
  ]);
  expect((await world.cli('status', '--since=1d', '--root', ws.path)).code).toBe(1);
});

test('a named source that cannot be read exits 2, with the JSON and the other sources', async () => {
  const world = new World();
  answered(world.workspace(), 'fine');
  mkdirSync(join(world.home, 'broken/repo.git'), { recursive: true });
  const { code, out, err } = await world.cli(
    'status',
    '--json',
    '--root',
    world.home,
    '--root',
    '~/missing',
  );
  expect(code).toBe(2);
  expect(JSON.parse(out).sources.map(({ problem }: any) => problem)).toEqual([
    expect.stringContaining('not a git repository'),
    null,
    'this folder does not exist',
  ]);
  expect(JSON.parse(out).agents).toHaveLength(1);
  expect(err).toContain('missing: this folder does not exist');
});

test('with no sources it says where it looked', async () => {
  const world = new World();
  expect(await world.cli('status')).toMatchObject({
    code: 0,
    out: expect.stringContaining(`${world.home}/.local/share/yog`),
  });
});

test.each([
  [[]],
  [['stats']],
  [['status', '--jsno']],
  [['status', 'extra']],
  [['status', '--since', '12']],
  [['revive']],
])('%j is a usage error', async (argv) => {
  expect(await new World().cli(...argv)).toMatchObject({
    code: 2,
    out: '',
    err: expect.stringContaining('--help'),
  });
});

test('terminal escapes never reach the terminal', async () => {
  const world = new World();
  const ws = world.workspace();
  const name = 'evil\x1b[2J\x1b]0;title\x07\x9b1m\u202e';
  asked(ws, name).log('\x1b[31mred\x08\x08');
  const table = await world.cli('status', '--root', ws.path);
  const json = await world.cli('status', '--json', '--root', ws.path);
  expect((table.out + json.out).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(table.out).toContain('> red');
  expect(JSON.parse(json.out).agents[0].name).toBe(name);
});
