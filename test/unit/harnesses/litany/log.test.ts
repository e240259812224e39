import { appendFileSync, existsSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DRIVER_START, asked } from '../../../support/litany';
import type { Agent } from '../../../support/stand-ins/litany/workspace';
import { World } from '../../../support/world';

async function logOf(prepare: (agent: Agent) => unknown) {
  const world = new World();
  const agent = asked(world.workspace(), 'birch');
  prepare(agent);
  const fleet = world.fleet();
  await fleet.settle();
  return { agent, view: await fleet.source(agent.workspace.path).history.log(agent.id) };
}

test('driver.log opens at its last meaningful line', async () => {
  const { agent, view } = await logOf((a) =>
    a.log(DRIVER_START).log('litany advance: no adapter').log(DRIVER_START),
  );
  expect(view).toEqual({ kind: 'file', path: agent.logPath, line: 1 });
});

test.each([
  ['only routine notices', `${DRIVER_START}\nlitany: notice: compaction skipped`],
  ['is empty', ''],
])('a log that says nothing opens as a page that says so first: %s', async (saying, text) => {
  const { view } = await logOf((a) => a.log(text));
  if (view.kind !== 'page') throw new Error('It opened the log itself.');
  expect(view.line).toBe(0);
  expect(view.text).toMatch(new RegExp(`^birch\\n\\nNothing on disk says why[^]*${saying}`));
});

test('a log that says nothing gives way to a failed response', async () => {
  const { agent, view } = await logOf((a) =>
    a.log(DRIVER_START).fail({ kind: 'auth', message: 'bad key' }),
  );
  expect(view).toMatchObject({ kind: 'file', path: join(agent.steps, '001/response.json') });
});

test('a 3 GB log opens as its tail', async () => {
  const { view } = await logOf((agent) => {
    truncateSync(agent.log('first').logPath, 3e9);
    appendFileSync(agent.logPath, '\nlitany advance: out of memory\n');
  });
  if (view.kind !== 'page') throw new Error('It opened whole.');
  expect(view.text.split('\n')[view.line]).toBe('litany advance: out of memory');
  expect(view.text.length).toBeLessThan(300_000);
});

test('with no log, the failed response opens at its error', async () => {
  const { agent, view } = await logOf((a) => a.fail({ kind: 'auth', message: 'bad key' }));
  expect(view).toEqual({ kind: 'file', path: join(agent.steps, '001/response.json'), line: 0 });
});

test('with no evidence, a page says where we looked, and no file is created', async () => {
  const { agent, view } = await logOf(() => undefined);
  expect(view).toMatchObject({
    kind: 'page',
    text: expect.stringContaining(`${agent.logPath} (no such file)`),
  });
  expect(existsSync(agent.steps)).toBe(false);
});
