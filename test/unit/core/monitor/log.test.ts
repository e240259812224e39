import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../../src/core/model/settings';
import { logAlarmChange } from '../../../../src/core/monitor/change-log';
import { logTo } from '../../../../src/system/log';
import { agent } from '../../../support/agents';
import { withEngine } from '../../../support/engine';
import { deployed } from '../../../support/iterate';
import { asked, inToolCall } from '../../../support/litany';
import { World, holdLock } from '../../../support/world';

const alarmLines = (world: World) => world.logged.filter((line) => line.includes('Alarm'));

test('the log says once why an alarm rose, and why it cleared', async () => {
  const world = new World();
  const birch = inToolCall(world.workspace(), 'birch');
  const poll = await world.watch();
  expect(alarmLines(world)).toEqual([]);
  const { key } = (await poll(200)).birch;
  await poll(5000);
  const driver = await holdLock(birch.inbox);
  await poll(1000);
  expect(alarmLines(world)).toEqual([
    expect.stringContaining(
      `info: Alarm rose for ${key}: cause died, orphan tool-window. Driver gone, newest entry 002-`,
    ),
    `info: Alarm cleared for ${key}: it has a driver, process ${driver.pid}.`,
  ]);
});

test('the log says once that a source cannot be read, and that it is back', async () => {
  const world = new World();
  const { path } = world.workspace();
  const poll = await world.watch();
  renameSync(`${path}/repo.git`, `${path}/away`);
  for (let count = 0; count < 3; count++) await poll(60_000);
  renameSync(`${path}/away`, `${path}/repo.git`);
  await poll(60_000);
  expect(world.logged.filter((line) => /atching/.test(line))).toEqual([
    `info: Watching ${path} (litany).`,
    expect.stringContaining(`warn: Not watching ${path}: `),
    `info: Watching all of ${path} again.`,
  ]);
});

test('the log tells what was sent and what was withheld, with no text of the agent or the person', async () => {
  const { world, ws, run } = withEngine();
  const down = { kind: 'provider', status: 500, message: 'Bad: SECRET' };
  const birch = asked(ws, 'SECRET-name', { goal: 'SECRET goal' });
  birch.fail(down);
  const spent = asked(ws, 'spent');
  spent.fail({ kind: 'auth', message: '403: Your credit balance is too low.' });
  expect((await run(birch.id, '--message', 'SECRET text')).code).toBe(0);
  expect((await run(spent.id, '--message', 'SECRET text')).code).toBe(1);
  expect(world.logged.filter((line) => /ttempt/.test(line))).toEqual([
    expect.stringMatching(`Attempt .* on .*#${birch.id}: a message of 11 characters.`),
    expect.stringMatching(`Attempt .* on .*#${birch.id}: answered, delivery delivered.`),
    expect.stringMatching(`No attempt on .*#${spent.id}: would-not-help, delivery none.`),
  ]);
  expect(world.logged.join()).not.toContain('SECRET');
});

test('an id cannot forge a line of the log, or steer a terminal', () => {
  const lines: string[] = [];
  logTo((_, line) => lines.push(line)).info('a\nerror: b\u001b[2J\u202ec');
  expect(lines).toEqual(['a error: b [2J c']);
});

test('an alarm that ends with its wait, or with its source, says so', async () => {
  const world = new World();
  const driver = { kind: 'alive', streaming: false, pid: 1 } as const;
  const wait = { kind: 'approval', call: null, reason: null, remedy: '' } as const;
  logAlarmChange(world.machine.log, agent('a', { driver, wait }), agent('a', { driver }));
  inToolCall(world.workspace(), 'birch');
  const fleet = world.fleet();
  await fleet.settle();
  fleet.configure(DEFAULT_SETTINGS);
  fleet.discover();
  expect(alarmLines(world).filter((line) => line.includes('cleared'))).toEqual([
    expect.stringContaining('#a: its wait is over.'),
    expect.stringContaining(': it is gone, or no longer watched.'),
  ]);
});

test("a server's reason, which may quote a message and differ each time, stays out of the log", async () => {
  const { world, server, fleet, poll } = await deployed('A');
  server.spawn('shop', 'fine');
  server.spawn('private', 'hidden');
  let requests = 0;
  server.projects.get('private')!.values = () => {
    throw new Error(`request ${++requests} cannot index "SECRET text"`);
  };
  await poll();
  const logged = [...world.logged];
  await poll();
  expect(fleet.sources()[0].gap).toContain('request 2 cannot index "SECRET text"');
  expect(logged).toContain(`warn: Not watching all of ${server.address}.`);
  expect(logged.join()).not.toContain('SECRET');
  expect(world.logged).toEqual(logged);
});

test.each([
  ['http://me:SECRET@127.0.0.1:1', 'http://127.0.0.1:1'],
  ['me:SECRET@127.0.0.1:1', '127.0.0.1:1'],
  ['http://me:a/b?c@SECRET@127.0.0.1:1/x', 'http://127.0.0.1:1/x'],
  ['me:SECRET//a@127.0.0.1:1', '127.0.0.1:1'],
  ['ftp://127.0.0.1:1/?token=SECRET', 'ftp://127.0.0.1:1/'],
])('the rejected address %s is shown and logged as %s', async (typed, shown) => {
  const world = new World();
  const result = await world.cli('status', '--json', '--iterate', typed);
  expect(JSON.parse(result.out).sources).toMatchObject([{ location: shown }]);
  expect(world.logged).toEqual([expect.stringContaining(`Not watching ${shown}: `)]);
  expect(JSON.stringify([result, world.logged])).not.toContain('SECRET');
});
