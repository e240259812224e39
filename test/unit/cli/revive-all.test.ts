import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { STOCK_MESSAGES } from '../../../src/core/wording/reviving';
import { mailOf } from '../../support/drivers';
import { withEngine } from '../../support/engine';
import { answered, asked, inToolCall } from '../../support/litany';
import { HOUR, World } from '../../support/world';

const reasons = (list: { name: string; reason: string }[]) =>
  Object.fromEntries(list.map(({ name, reason }) => [name, reason]));

test('it revives those that need only a message, and says why it skips the others', async () => {
  const { world, ws, run } = withEngine();
  const dead = [inToolCall(ws, 'birch'), asked(ws, 'damson')];
  const others = [
    answered(ws, 'done'),
    asked(ws, 'spent').fail({ kind: 'auth', message: '403: Your credit balance is too low.' }),
    inToolCall(ws, 'held').hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' }),
    asked(ws, 'ancient', { ageMs: 8 * 24 * HOUR }),
    asked(ws, 'ignored'),
  ];
  await world.cli('dismiss', 'ignored', '--root', ws.path);

  const rehearsal = await run('--all', '--dry-run');
  expect(rehearsal.code).toBe(1);
  expect(rehearsal.out).toMatch(/Would revive birch .*\n +Interrupted: bash \(make test\)/);
  expect(rehearsal.out).toMatch(/Skipping spent .*\n.*Top up/);
  expect(dead.map((agent) => mailOf(agent).length)).toEqual([1, 1]);

  const { code, out } = await run('--all', '--json');
  const { outcomes, skipped } = JSON.parse(out);
  expect(code).toBe(1);
  expect(reasons(outcomes)).toEqual({ birch: 'answered', damson: 'answered' });
  expect(reasons(skipped)).toEqual({
    spent: 'would-not-help',
    held: 'would-not-help',
    ancient: 'old',
    ignored: 'dismissed',
  });
  for (const agent of dead) expect(mailOf(agent).slice(1)).toEqual([STOCK_MESSAGES.any]);
  for (const agent of others) expect([mailOf(agent).length, agent.waitingMail()]).toEqual([1, []]);
});

test('it exits 0 once only dismissed alarms are left', async () => {
  const { world, ws, run } = withEngine();
  const agent = asked(ws, 'birch');
  asked(ws, 'ignored');
  await world.cli('dismiss', 'ignored', '--root', ws.path);
  expect(await run('--all', '--message', 'Carry on.')).toMatchObject({
    code: 0,
    out: expect.stringMatching(/✓ birch\n.*\nRevived 1 of 1 agent\.$/),
  });
  expect(mailOf(agent).at(-1)).toBe('Carry on.');
});

test.each([
  ['an engine that fails', 'exit 1', 'outcomes', 'not-accepted'],
  ['no engine', null, 'skipped', 'would-not-help'],
])('with %s it exits 1', async (_, engine, list, reason) => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'birch');
  if (engine) world.program('litany', engine);
  const { code, out } = await world.cli('revive', '--all', '--json', '--root', ws.path);
  expect([code, reasons(JSON.parse(out)[list])]).toEqual([1, { birch: reason }]);
});

test('with nobody to revive it exits 0, unless a source cannot be read', async () => {
  const world = new World();
  const places = '.local/share/litany/workspaces';
  answered(world.workspace({}, `${places}/orchard`), 'done');
  expect(await world.cli('revive', '--all')).toMatchObject({ code: 0, out: 'No agent needs you.' });
  mkdirSync(join(world.home, places, 'broken/repo.git'), { recursive: true });
  expect((await world.cli('revive', '--all')).code).toBe(1);
  expect((await world.cli('revive', '--all', '--root', '~/missing')).code).toBe(2);
});

test.each([
  [['--all', 'birch'], 'or else --all'],
  [['--all', '--force'], '--force is for one agent'],
  [['--all', '--no-message'], '--no-message is for one agent'],
  [['birch', '--dry-run'], 'goes with --all'],
])('revive %j is a usage error', async (args, cause) => {
  expect(await new World().cli('revive', ...args)).toMatchObject({
    code: 2,
    err: expect.stringContaining(cause),
  });
});
