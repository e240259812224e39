import { expect, test } from 'vitest';
import { BASH, ClaudeWorld } from '../../../support/claude';
import { settleFiles } from '../../../support/settle-files';

test('an alarm waits for the transcript to catch up only if a process has just come or gone', async () => {
  const world = new ClaudeWorld();
  const driver = await world.hold(world.session('Killed').reply({ calls: [BASH] }));
  await settleFiles();
  const poll = await world.watch();
  world.session('Long dead');
  await poll(1000);
  expect((await poll(1))['Long dead'].attention).toBe(true);

  await driver.kill();
  await poll(1000);
  expect((await poll(349)).Killed.attention).toBe(false);
  expect((await poll(1)).Killed.attention).toBe(true);
});

test('among 300 projects a registered session shows at its first entry, and any other within seven polls', async () => {
  const world = new ClaudeWorld();
  const cwdOf = (index: number) => `/code/project-${index}`;
  for (let index = 0; index < 300; index++) world.session('Old', { cwd: cwdOf(index) });
  const poll = await world.watch();
  for (const index of [7, 150, 299]) {
    const log = world.blank({ cwd: cwdOf(index) });
    await world.hold(log);
    await poll(1000);
    log.prompt(`New ${index}`);
    expect((await poll(1000))[`New ${index}`]?.state).toBe('streaming');
  }
  world.session('Unregistered', { cwd: cwdOf(100) });
  for (let polls = 0; polls < 6; polls++) await poll(1000);
  expect((await poll(1000)).Unregistered).toBeDefined();
});
