import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASK_DATABASE, ASK_THREE, askToRun, newestResult } from '../support/dsh-asking';
import { realDsh } from '../support/real-dsh';
import { World } from '../support/world';

async function setUp() {
  const world = new World().inRealTime();
  const made = join(world.home, 'made');
  const dsh = await realDsh(world.home, {
    'Ask.': ASK_DATABASE,
    'Ask three.': ASK_THREE,
    'Make it.': askToRun(`touch ${made} # ${'x'.repeat(500)} end\necho made it`),
  });
  Object.assign(world.env, dsh.env);
  const host = await dsh.startHost();
  /** Waits until the session waits, and returns what `answer --json` shows. */
  async function shown(id: string) {
    const show = async () => JSON.parse((await world.cli('answer', id, '--json')).out || '{}');
    await expect.poll(async () => (await show()).reason).toBe('not-answered');
    return (await show()).pending;
  }
  return { world, dsh, host, made, shown };
}

test('an approval is shown whole, and is denied or allowed only when that is asked for', async () => {
  const { world, dsh, host, made, shown } = await setUp();
  const id = await host.begin('Make it.');
  const first = await shown(id);
  expect(first).toMatchObject({ kind: 'approval', tool: 'bash' });
  const looked = await world.cli('answer', id);
  expect(looked).toMatchObject({ code: 1, err: expect.stringContaining(`--call ${first.call}`) });
  expect(looked.out).toContain(`${'x'.repeat(500)} end\n`);

  const denied = await world.cli('answer', id, '--deny', '--call', first.call);
  expect(denied).toMatchObject({ code: 0, out: expect.stringMatching(/You denied.*rejected/) });
  await expect.poll(() => newestResult(dsh.requests)).toContain('rejected');

  const content = [{ type: 'text', text: 'Make it.' }];
  await host.call('session.prompt', { sessionId: id, mode: 'queue', content });
  const second = await shown(id);
  expect(second.input).toEqual(first.input);
  expect(await world.cli('answer', id, '--allow', '--call', first.call)).toMatchObject({
    code: 1,
    err: expect.stringContaining('other than what you saw'),
  });
  expect(existsSync(made)).toBe(false);

  expect(await world.cli('answer', id, '--allow', '--call', second.call)).toMatchObject({
    code: 0,
    out: expect.stringMatching(/You allowed.*(“made it”|no result yet)/),
  });
  await expect.poll(() => existsSync(made)).toBe(true);
});

test('questions are answered by flags, or at a terminal', async () => {
  const { world, dsh, host, shown } = await setUp();
  const id = await host.begin('Ask three.');
  expect((await shown(id)).questions).toMatchObject([{}, { multiple: true }, { options: [] }]);
  const status = JSON.parse((await world.cli('status', '--json')).out);
  expect(status.agents[0].wait.summary).toMatch(/^Postgres or SQLite\? Which should run\?/);
  expect((await world.cli('answer', id, '--allow')).err).toContain('needs a reply');

  const replies = [' postgres', '1, tests', 'ledger'].flatMap((text) => ['--reply', text]);
  const answered = await world.cli('answer', id, ...replies);
  expect(answered).toMatchObject({ code: 0, out: expect.stringContaining('has your answer') });
  await expect.poll(() => newestResult(dsh.requests)).toBeDefined();
  expect(JSON.parse(newestResult(dsh.requests)!).answers).toEqual([
    { id: 'database', selected: ['Postgres (Recommended)'] },
    { id: 'checks', selected: ['Lint', 'Tests'] },
    { id: 'name', selected: [], custom: 'ledger' },
  ]);

  const other = await host.begin('Ask.');
  await shown(other);
  world.ask = async () => '2';
  expect((await world.cli('answer', other)).code).toBe(0);
  await expect.poll(() => newestResult(dsh.requests)).toContain('"selected":["SQLite"]');
});

test('a call that is answered elsewhere while the person reads is not answered again', async () => {
  const { world, host, made, shown } = await setUp();
  const id = await host.begin('Make it.');
  await shown(id);
  world.ask = async () => {
    expect((await world.cli('answer', id, '--deny')).code).toBe(0);
    return 'allow';
  };
  expect(await world.cli('answer', id)).toMatchObject({
    code: 1,
    err: expect.stringContaining('is not waiting'),
  });
  expect(existsSync(made)).toBe(false);
});
