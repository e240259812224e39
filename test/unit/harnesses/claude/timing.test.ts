import { expect, test } from 'vitest';
import { BASH, ClaudeWorld } from '../../../support/claude';

test('an alarm waits for the transcript to catch up only if a process has just come or gone', async () => {
  const world = new ClaudeWorld();
  const driver = await world.hold(world.session('Killed').reply({ calls: [BASH] }));
  const poll = await world.watch();
  world.session('Long dead');
  await poll(1000);
  expect((await poll(1))['Long dead'].attention).toBe(true);

  await driver.kill();
  await poll(1000);
  expect((await poll(349)).Killed.attention).toBe(false);
  expect((await poll(1)).Killed.attention).toBe(true);
});
