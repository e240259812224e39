/** What the harness writes to Foundling's own log. */

import { expect, test } from 'vitest';
import { TOKEN, deployed } from '../../../support/iterate';

async function logging() {
  const made = await deployed('A');
  const prefix = `: ${made.server.address}: `;
  const lines = () =>
    made.world.logged
      .filter((line) => line.includes(prefix))
      .map((line) => line.replace(prefix, ': '));
  return { ...made, lines };
}

test('each connection, loss and retry is logged, and no poll in between', async () => {
  const { server, poll, lines } = await logging();
  server.spawn('shop', 'a');
  await poll();
  await poll();
  const outage = [
    'warn: not connected: the connection was closed',
    'info: reconnecting',
    'info: connected',
  ];
  const expected = ['info: connected'];
  for (let times = 0; times < 2; times++) {
    server.dropConnections();
    await expect.poll(lines).toEqual([...expected, outage[0]]);
    await poll();
    expected.push(...outage);
    expect(lines()).toEqual(expected);
  }
});

test('a rejected token is logged once however often it is tried, and never shown', async () => {
  const { world, server, poll, lines } = await logging();
  server.tokens.clear();
  for (let times = 0; times < 3; times++) await poll();
  expect(lines()).toEqual([
    expect.stringContaining('warn: not connected: the token is wrong'),
    'info: reconnecting',
  ]);
  expect(world.logged.join()).not.toContain(TOKEN);
});

test("an unreadable stream or project is logged once, without the server's words", async () => {
  const { server, poll, lines } = await logging();
  const flaky = server.spawn('shop', 'flaky');
  Object.assign(flaky, { events: Object.assign([...flaky.events], { filter: null }) });
  server.spawn('shop', 'fine');
  server.spawn('private', 'hidden');
  server.projects.get('private')!.values = () => {
    throw new Error('secret words');
  };
  await poll();
  await poll();
  expect(lines()).toEqual([
    'info: connected',
    'warn: project private cannot be read',
    'warn: the stream shop/agents/flaky cannot be read',
  ]);
});
