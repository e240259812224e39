import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { installStandIn } from '../../../../src/demo/install';
import { endStandIns } from '../../../../src/demo/litany/processes';
import { bundleOf, standInBundle } from '../../../support/bundle';
import { mailOf, sendersOf } from '../../../support/drivers';
import { answered, asked, inToolCall, openSource } from '../../../support/litany';
import type { Agent, Workspace } from '../../../support/stand-ins/litany/workspace';
import { NO_PROMPTS, World } from '../../../support/world';

const CONFINED = '# policy\nconfinement: required # for now\n';

function setPolicy(ws: Workspace, policy: string) {
  const branch = 'config/default';
  const files = { 'capability.yaml': policy };
  ws.repository.commit({
    branch,
    parent: `refs/heads/${branch}`,
    message: 'config',
    date: new Date(),
    files,
  });
}

/** A workspace of a running yog that is installed in ~/.local/bin. */
function underYog(policy: string) {
  const world = new World();
  const data = join(world.home, '.local/share/yog');
  const ws = world.workspace({}, '.local/share/yog/workspaces/home');
  setPolicy(ws, policy);
  installStandIn(join(data, 'world/tools'), standInBundle());
  installStandIn(
    join(world.home, '.local/bin'),
    bundleOf('test/unit/harnesses/litany/yog-stand-in.ts'),
    'yog',
  );
  writeFileSync(join(data, 'running'), '');
  onTestFinished(() => endStandIns(ws.path));
  const record = join(world.home, 'yog-ran');
  return {
    world,
    ws,
    routeTo: async (agent: Agent) => (await openSource(world, agent)).route(),
    ran: () => (existsSync(record) ? readFileSync(record, 'utf8').trim() : ''),
    stopYog: () => rmSync(join(data, 'running')),
  };
}

describe('a confined workspace', () => {
  test.each(['Go on.', '/stop\n\n  then "rest" $HOME 雪', '//x', '  indented\r\n'])(
    'gets %j verbatim, inside the sandbox',
    async (text) => {
      const { ws, routeTo, ran } = underYog(CONFINED);
      const agent = inToolCall(ws, 'birch');
      await (await routeTo(agent)).send(text, NO_PROMPTS);
      await expect.poll(() => mailOf(agent).at(-1)).toBe(text);
      expect(ran()).toBe('message confined');
    },
  );

  test('refuses what the gesture would lose, and resumes a child that keeps its parent', async () => {
    const { ws, routeTo, ran } = underYog(CONFINED);
    const parent = answered(ws, 'boss');
    const child = inToolCall(ws, 'aide', { parent });
    await expect((await routeTo(parent)).send('-hello', NO_PROMPTS)).rejects.toThrow('dash');
    const route = await routeTo(child);
    await expect(route.send('Go on.', NO_PROMPTS)).rejects.toMatchObject({
      message: expect.stringContaining('Resume Without a Message'),
      queued: false,
    });
    expect(ran()).toBe('');
    await route.resume!();
    await expect.poll(() => sendersOf(parent)).toContain(child.id);
    expect(ran()).toBe('advance confined');
  });

  test('says that a gesture which no yog answered may yet be carried out', async () => {
    const { ws, routeTo, stopYog } = underYog(CONFINED);
    const route = await routeTo(inToolCall(ws, 'birch'));
    stopYog();
    await expect(route.send('Go on.', NO_PROMPTS)).rejects.toMatchObject({ queued: 'unknown' });
    await expect(route.resume!()).rejects.toThrow('no running yog answered');
  });

  test("passes on yog's reason for a refusal", async () => {
    const { ws, routeTo } = underYog(CONFINED);
    const agent = inToolCall(ws, 'birch');
    const route = await routeTo(agent);
    ws.repository.git(['update-ref', '-d', `refs/heads/${agent.branch}`]);
    await expect(route.send('Go on.', NO_PROMPTS)).rejects.toMatchObject({
      message: expect.stringContaining('no agent'),
      queued: false,
    });
  });

  test('is known as such when the setting came after the route was found', async () => {
    const { ws, routeTo, ran } = underYog('');
    const route = await routeTo(inToolCall(ws, 'birch'));
    setPolicy(ws, CONFINED);
    await route.send('Go on.', NO_PROMPTS);
    expect(ran()).toBe('message confined');
  });

  test('is assumed where the setting cannot be read', async () => {
    const { ws, routeTo, stopYog, ran } = underYog(CONFINED);
    const agent = asked(ws, 'birch');
    const blob = ws.repository.git(['rev-parse', 'config/default:capability.yaml']).trim();
    rmSync(join(ws.repository.path, 'objects', blob.slice(0, 2), blob.slice(2)));
    stopYog();
    await expect((await routeTo(agent)).resume!()).rejects.toThrow('no running yog');
    expect(ran()).toBe('');
  });

  test("is refused outside yog's folders, where no sandbox would wrap the engine", async () => {
    const world = new World();
    const ws = world.workspace();
    setPolicy(ws, CONFINED);
    installStandIn(world.bin, standInBundle());
    await expect((await openSource(world, asked(ws, 'birch'))).route()).rejects.toThrow(
      'requires confinement',
    );
  });
});

test('an unconfined workspace needs no running yog, and a child is written to as its parent', async () => {
  const { ws, routeTo, ran, stopYog } = underYog('# confinement: required\n');
  stopYog();
  const parent = answered(ws, 'boss');
  const [written, resumed] = ['written', 'resumed'].map((name) => inToolCall(ws, name, { parent }));
  await (await routeTo(written)).send('Go on.', NO_PROMPTS);
  await (
    await routeTo(resumed)
  ).resume!();
  await expect
    .poll(() => sendersOf(parent).sort())
    .toEqual([written.id, resumed.id, 'user'].sort());
  expect(ran()).toBe('message unconfined\nadvance unconfined');
});

describe('answering a held call', () => {
  const HOLD = { tool_use_id: 't1', tool: 'bash', reason: 'risky' };

  function held() {
    const yog = underYog(CONFINED);
    yog.world.inRealTime();
    /** Looks at the call, and answers it by its code. */
    const answer = async (...flags: string[]) => {
      const { pending } = JSON.parse((await yog.world.cli('answer', 'ivy', '--json')).out);
      return yog.world.cli('answer', 'ivy', '--call', pending.call, ...flags);
    };
    return { ...yog, answer, ivy: inToolCall(yog.ws, 'ivy').hold(HOLD) };
  }

  test.each([
    ['--allow', 'You allowed the call of ivy. Its record has the result “Exit code: 0”'],
    ['--deny', 'You denied the call of ivy. Its record has the error “The tool control refused'],
  ])('%s goes by the gesture, and the outcome is from the record', async (flag, sentence) => {
    const { answer, ran } = held();
    const { code, out } = await answer(flag);
    expect(out).toContain(sentence);
    expect([code, ran()]).toEqual([0, 'answer confined']);
  });

  test.each([null, '', 'y', '1', 'allow it'])('typing %j answers nothing', async (typed) => {
    const { world, ran } = held();
    world.ask = typed === null ? null : async () => typed;
    const { code, out, err } = await world.cli('answer', 'ivy');
    expect(out).toContain('command: make test');
    expect(err).toMatch(/^Nothing was answered.*--call \w{12} and --allow or --deny/);
    expect([code, ran()]).toEqual([1, '']);
  });

  test('--allow with no code shows the call, and allows it only if the person then says so', async () => {
    const { world, ran } = held();
    world.ask = null;
    const { code, out, err } = await world.cli('answer', 'ivy', '--allow');
    expect(out).toContain('command: make test');
    expect(err).toMatch(/^Nothing was answered.*--call \w{12}/);
    expect([code, ran()]).toEqual([1, '']);
    world.ask = async () => 'allow';
    expect((await world.cli('answer', 'ivy', '--allow')).code).toBe(0);
    expect(ran()).toBe('answer confined');
  });

  test('a call that is held while the person reads is not answered, even under the same id', async () => {
    const { world, ivy, ran } = held();
    world.ask = async () => {
      ivy.toolResult('t1', 'ok');
      ivy.reply({ calls: [{ id: 't1', name: 'bash', input: { command: 'make test' } }] });
      return ' Allow ';
    };
    expect((await world.cli('answer', 'ivy')).err).toContain('other than what you saw');
    expect(ran()).toBe('');
  });

  test('with yog not running, the person is told that the answer may yet be given', async () => {
    const { answer, stopYog } = held();
    stopYog();
    expect(JSON.parse((await answer('--allow', '--json')).out)).toMatchObject({
      reason: 'unconfirmed',
      sentence: expect.stringContaining('will still carry it out'),
    });
  });

  test.each([
    [{ tool_use: 't2', tool: 'edit', advanced: true }, 'to that one: edit, t2'],
    [{ tool_use: 't1', tool: 'bash', advanced: false }, 'could not start a driver'],
  ])('the reply %j is no success', async (reply, words) => {
    const { world, answer } = held();
    world.program('yog', `echo '${JSON.stringify({ ok: true, ...reply })}'`);
    expect(await answer('--allow')).toMatchObject({
      code: 1,
      err: expect.stringContaining(words),
    });
  });

  test('with no yog on the host, it gives the gesture to run where yog is', async () => {
    const { world, ivy } = held();
    rmSync(join(world.home, '.local/bin/yog'));
    const { code, out, err } = await world.cli('answer', 'ivy', '--allow');
    expect([code, out]).toEqual([1, expect.stringContaining('make test')]);
    expect(err).toContain(`in its container: yog gesture --ws home --agent ${ivy.id}`);
    expect(err).not.toMatch(/install/i);
  });
});
