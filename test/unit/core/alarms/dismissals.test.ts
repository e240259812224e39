import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Dismissals, isDismissed } from '../../../../src/core/alarms/dismissals';
import { DRIVER_START, answered, asked, inToolCall } from '../../../support/litany';
import { World } from '../../../support/world';

/** What release 0.1.0 computed for the agent of `inToolCall`. */
const OLD_FINGERPRINT = 'died,,,002-demo-large-2.json,002-demo-large-2.json,001,complete,0,,,';

function editorWith(world: World, name: string, entries: Record<string, string>) {
  const folder = join(world.home, name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'dismissals.json'), JSON.stringify({ version: 1, entries }));
  return folder;
}

async function oneAlarm() {
  const world = new World();
  const ws = world.workspace();
  inToolCall(ws, 'birch');
  const status = (...flags: string[]) => world.cli('status', '--root', ws.path, ...flags);
  const { birch } = await world.verdicts();
  return { world, ws, birch, status, dismissals: new Dismissals(world.env) };
}

test('a dismissal of release 0.1.0 moves to the state directory, where the command line honours it', async () => {
  const { world, birch, status, dismissals } = await oneAlarm();
  const folder = editorWith(world, 'code', { [birch.key]: OLD_FINGERPRINT, other: 'x' });
  const before = readFileSync(join(folder, 'dismissals.json'), 'utf8');
  expect((await status('--skip-dismissed')).code).toBe(1);

  expect(await dismissals.migrateFrom(folder)).toBe(2);
  expect((await status('--skip-dismissed')).code).toBe(0);
  expect(
    JSON.parse(readFileSync(join(world.home, '.local/state/foundling/dismissals.json'), 'utf8')),
  ).toEqual({ version: 1, entries: { [birch.key]: OLD_FINGERPRINT, other: 'x' } });
  expect(readFileSync(join(folder, 'dismissals.json'), 'utf8')).toBe(before);
});

test('a restored alarm is not dismissed again, but what an old window adds later is moved', async () => {
  const { world, birch, dismissals } = await oneAlarm();
  const folder = editorWith(world, 'code', { [birch.key]: OLD_FINGERPRINT });
  await dismissals.migrateFrom(folder);
  await dismissals.clear();
  editorWith(world, 'code', { [birch.key]: OLD_FINGERPRINT, later: 'x' });
  await dismissals.migrateFrom(folder);
  expect([...dismissals.read().keys()]).toEqual(['later']);
});

test.each([
  ['first', [OLD_FINGERPRINT, 'died,,,001-user.md,stale']],
  ['second', ['died,,,001-user.md,stale', OLD_FINGERPRINT]],
])('of two editors, the current dismissal holds when it is moved %s', async (_, fingerprints) => {
  const { world, birch, dismissals } = await oneAlarm();
  for (const [index, fingerprint] of fingerprints.entries())
    await dismissals.migrateFrom(editorWith(world, `e${index}`, { [birch.key]: fingerprint }));
  expect(isDismissed(birch, dismissals.read())).toBe(true);
});

test('a migration that cannot write loses nothing, and succeeds later', async () => {
  const { world, birch, dismissals } = await oneAlarm();
  const folder = editorWith(world, 'code', { [birch.key]: OLD_FINGERPRINT });
  mkdirSync(dirname(dismissals.store.path), { recursive: true });
  writeFileSync(dismissals.store.path, '{"version": 2}');
  await expect(dismissals.migrateFrom(folder)).rejects.toThrow('its format is 2');
  writeFileSync(dismissals.store.path, '{"version": 1, "entries": {}}');
  await dismissals.migrateFrom(folder);
  expect(isDismissed(birch, dismissals.read())).toBe(true);
});

test('status reports a dismissal, and follows it only with --skip-dismissed', async () => {
  const { ws, birch, status, dismissals } = await oneAlarm();
  answered(ws, 'fine');
  await dismissals.add([birch]);
  const report = async (...flags: string[]) => {
    const { code, out } = await status('--json', ...flags);
    const agents = JSON.parse(out).agents.map((a: any) => [a.name, [a.dismissed, a.attention]]);
    return { code, ...Object.fromEntries(agents) };
  };
  expect(await report()).toEqual({ code: 1, birch: [true, true], fine: [false, false] });
  expect(await report('--skip-dismissed')).toEqual({
    code: 0,
    birch: [true, false],
    fine: [false, false],
  });
  expect((await status('--skip-dismissed')).out).toContain('no driver · dismissed');
});

test('a second death ends a dismissal on the command line too', async () => {
  const world = new World();
  const ws = world.workspace();
  const birch = asked(ws, 'birch');
  await new Dismissals(world.env).add([(await world.verdicts()).birch]);
  const code = async () => (await world.cli('status', '--skip-dismissed', '--root', ws.path)).code;
  expect(await code()).toBe(0);
  birch.log(DRIVER_START);
  expect(await code()).toBe(1);
});

test('a corrupt file of dismissals is named, and hides no alarm', async () => {
  const { birch, status, dismissals } = await oneAlarm();
  await dismissals.add([birch]);
  writeFileSync(dismissals.store.path, '{"version": 1, "entr');
  expect(await status('--skip-dismissed')).toMatchObject({
    code: 1,
    err: expect.stringMatching(/dismissals\.json cannot be read: it is not valid JSON/),
  });
});
