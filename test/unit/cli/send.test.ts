import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { bundleOf } from '../../support/bundle';
import { mailOf } from '../../support/drivers';
import { copiesOf, withEngine } from '../../support/engine';
import { answered, inToolCall } from '../../support/litany';
import { World, holdLock } from '../../support/world';

test('a finished agent gets the message, and its answer is awaited', async () => {
  const { world, ws } = withEngine();
  const agent = answered(ws, 'birch');
  const { code, out } = await world.cli('send', 'birch', 'Postgres.', '--json', '--root', ws.path);
  expect([code, JSON.parse(out)]).toMatchObject([0, { reason: 'replied', delivery: 'delivered' }]);
  expect(mailOf(agent).at(-1)).toBe('Postgres.');
});

test('a driven agent gets it too, and a second copy takes --force', async () => {
  const { world, ws } = withEngine();
  const agent = inToolCall(ws, 'birch');
  await holdLock(agent.inbox);
  const send = (...more: string[]) =>
    world.cli('send', 'birch', '--message', '-v too', '--root', ws.path, ...more);
  expect(await send()).toMatchObject({ code: 0, out: 'Sent to birch. It reads the message next.' });
  expect(await send()).toMatchObject({ code: 1, err: expect.stringContaining('add --force') });
  expect(copiesOf(agent, '-v too')).toBe(1);
  expect((await send('--force')).code).toBe(0);
  expect(copiesOf(agent, '-v too')).toBe(2);
});

test('the built command reads a message from a pipe, as a Windows editor saves it', async () => {
  const { world, ws } = withEngine();
  const agent = answered(ws, 'birch');
  const argv = [bundleOf('src/cli/main.ts'), 'send', 'birch', '--root', ws.path];
  const sending = promisify(execFile)(process.execPath, argv, { env: world.env });
  sending.child.stdin!.end('\ufeffUse the café’s\r\n  $(database).\r\n');
  expect((await sending).stdout).toBe('birch answered.\n');
  expect(mailOf(agent).at(-1)).toBe('Use the café’s\n  $(database).');
});

function* endless() {
  for (;;) yield Buffer.alloc(65_536, 'x');
}

test.each([
  [['birch'], [], 'is empty'],
  [['birch', '-'], [Buffer.from([0xe9])], 'not UTF-8'],
  [['birch'], endless(), 'too long'],
  [['birch', 'two', 'words'], [], 'in quotes'],
  [['birch', 'one', '--message', 'another'], [], 'one message'],
  [[], [], 'one id or name'],
])('send %j with bad input names the cause', async (args, input, cause) => {
  const world = new World();
  world.input = input;
  expect(await world.cli('send', ...args)).toMatchObject({
    code: 2,
    err: expect.stringContaining(cause),
  });
});

test('at a terminal it does not wait for a message that was forgotten', async () => {
  const world = new World();
  world.ask = async () => '';
  expect((await world.cli('send', 'birch')).err).toContain('Give the message');
});
