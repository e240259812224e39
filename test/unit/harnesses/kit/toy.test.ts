import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../../src/core/model/settings';
import { Fleet } from '../../../../src/core/monitor/fleet';
import { Journal } from '../../../../src/core/revive/journal';
import { revive } from '../../../../src/core/revive/send';
import { ToyLog } from '../../../support/toy-home';
import { Toy } from '../../../support/toy/harness';
import { NO_PROMPTS, World, byName } from '../../../support/world';

const PROGRAM = join(import.meta.dirname, '../../../support/toy/program.mjs');

function setUp() {
  const world = new World().inRealTime();
  const { machine } = world;
  const settings = { ...DEFAULT_SETTINGS, graceSeconds: 0 };
  const fleet = new Fleet([new Toy(machine)], machine, new Journal(machine.env), settings);
  onTestFinished(() => fleet.close());
  const source = join(world.home, '.toy');
  const send = (text: string) =>
    revive(fleet, { source, id: 'scout', text, startedAt: Date.now() }, NO_PROMPTS);
  const scout = async () => (await fleet.settle(), byName(fleet).scout);
  return { world, fleet, source, send, scout, log: new ToyLog(world.home, 'scout').turn() };
}

test('a toy session is found, judged, inspected and revived', { timeout: 60_000 }, async () => {
  const { world, fleet, source, send, scout, log } = setUp();
  const program = world.program('toy', `exec "${process.execPath}" "${PROGRAM}" "$@"`);
  expect(await scout()).toMatchObject({ harness: 'toy', state: 'resting', attention: false });

  const driver = spawn(program, [log.path], { env: { ...world.env, TOY_HOME: source } });
  onTestFinished(() => void driver.kill('SIGKILL'));
  driver.stdin.end('$make test');
  await expect
    .poll(scout, { timeout: 20_000 })
    .toMatchObject({ state: 'working', driver: { pid: driver.pid }, attention: false });
  expect(await send('Go on.')).toMatchObject({ reason: 'has-driver' });

  driver.kill('SIGKILL');
  await once(driver, 'exit');
  expect(await scout()).toMatchObject({
    orphan: 'tool-window',
    cause: 'died',
    revivable: true,
    debt: { calls: [{ input: 'make test' }] },
  });

  const { history } = fleet.source(source);
  const { entries, evidence } = await history.inspect('scout');
  expect(entries.map(({ blocks }) => blocks[0].text)).toEqual([
    'Hello.',
    'Answer to Hello.',
    '$make test',
    'make test',
  ]);
  expect(evidence).toEqual([['Log', log.path]]);
  expect(await history.log('scout')).toMatchObject({
    text: expect.stringMatching(/→ sh .*make test.*\n$/),
  });

  expect(await send('--Go on.')).toMatchObject({ reason: 'answered', delivery: 'delivered' });
  expect(await scout()).toMatchObject({ state: 'resting', orphan: null, attention: false });
  expect((await history.usage('scout')).map(({ tokens }) => tokens)).toEqual([100, 1008]);
});

test('a program that is missing, or cannot start, is named, and nothing counts as sent', async () => {
  const { world, send, scout, log } = setUp();
  log.add('prompt', 'More.');
  await scout();
  expect(await send('Go on.')).toMatchObject({ reason: 'no-program', delivery: 'none' });
  writeFileSync(world.program('toy', ''), '#!/no/such/shell\n');
  expect(await send('Go on.')).toMatchObject({
    delivery: 'none',
    sentence: expect.stringContaining('could not be started'),
  });
});
