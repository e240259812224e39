import { expect, test } from 'vitest';
import { revive } from '../../../../src/core/revive/send';
import { driverOf, longTool, mailOf } from '../../../support/drivers';
import { withEngine } from '../../../support/engine';
import { answered, asked, inToolCall } from '../../../support/litany';
import { setScript } from '../../../support/stand-ins/litany/script';
import { NO_PROMPTS, World, holdLock } from '../../../support/world';

test('a message revives an orphan, by name', async () => {
  const { ws, run } = withEngine();
  const agent = inToolCall(ws, 'birch');
  setScript(agent, [longTool()]);
  expect(await run('birch', '--message', '-h is not a flag')).toEqual({
    code: 0,
    out: 'Interrupted: bash (make test).\nRevived birch.',
    err: '',
  });
  expect(driverOf(agent)).toBeDefined();
  await expect.poll(() => mailOf(agent).at(-1)).toBe('-h is not a flag');
});

test('two windows send once, whether they overlap or one has waited in its input box', async () => {
  const { world, ws } = withEngine();
  const agent = inToolCall(ws, 'birch');
  const windows = [world.fleet(), world.fleet()];
  for (const fleet of windows) await fleet.settle();
  const request = { source: ws.path, id: agent.id, text: 'Once.', startedAt: Date.now() };
  const outcomes = await Promise.all(windows.map((fleet) => revive(fleet, request, NO_PROMPTS)));
  expect(outcomes.map(({ kind }) => kind).sort()).toEqual(['needless', 'revived']);
  await expect
    .poll(() => agent.transcript.entries().at(-1)?.file.endsWith('.json') && !driverOf(agent))
    .toBe(true);
  expect(await revive(windows[1], request, NO_PROMPTS)).toMatchObject({
    kind: 'needless',
    sentence: expect.stringContaining('has just sent'),
  });
  expect(mailOf(agent).filter((text) => text === 'Once.')).toHaveLength(1);
});

test('a driver that dies at launch is not called a revival', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'damson');
  world.program(
    'litany',
    'echo hi > "$3/agents/$4/messages/002-user.md"; mkdir -p "$3/steps/$4"; echo "litany advance: no adapter" > "$3/steps/$4/driver.log"',
  );
  expect(await world.cli('revive', 'damson', '--root', ws.path)).toMatchObject({
    code: 1,
    err: expect.stringMatching(
      /Reviving damson failed: its driver ended.*no adapter.*driver\.log.*was delivered/,
    ),
  });
});

test('exit 0 from the engine is no proof', async () => {
  const world = new World();
  const ws = world.workspace();
  inToolCall(ws, 'birch');
  world.program('litany', 'printf %s "$5" > "$3/inbox/$4/user-001.md"');
  expect(await world.cli('revive', 'birch', '--root', ws.path)).toMatchObject({
    code: 1,
    err: expect.stringContaining(
      'No driver came for birch. Nothing on disk says why. The message is queued.',
    ),
  });
});

test('nothing is sent where it would not help, unless forced', async () => {
  const { ws, run } = withEngine();
  const agents = [
    inToolCall(ws, 'held').hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' }),
    asked(ws, 'spent').mark('budget-exhausted'),
    inToolCall(ws, 'busy'),
    answered(ws, 'done'),
  ];
  await holdLock(agents[2].inbox);
  const refusal = (text: string, code = 1) => ({ code, err: expect.stringContaining(text) });
  expect(await run('held')).toMatchObject(refusal('a message does not answer'));
  expect(await run('spent')).toMatchObject(refusal('Raise the budget'));
  expect(await run('busy')).toMatchObject(refusal('already has a driver'));
  expect(await run('done')).toMatchObject(refusal('has no unfinished work'));
  expect(await run('done', '--message', ' ')).toMatchObject(refusal('is empty', 2));
  expect(await run('done', '--message', 'é'.repeat(65_536))).toMatchObject(
    refusal('131,072 bytes', 2),
  );
  expect(await run('nobody')).toMatchObject(refusal('No agent has the id or name', 2));
  expect(agents.map((agent) => mailOf(agent).length + agent.waitingMail().length)).toEqual([
    1, 1, 1, 1,
  ]);
  await run('spent', '--force');
  await expect.poll(() => mailOf(agents[1])).toHaveLength(2);
});

test('a name that two agents share is refused, with their ids', async () => {
  const { ws, run } = withEngine();
  const twins = [asked(ws, 'twin'), asked(ws, 'twin')];
  const { code, err } = await run('twin');
  expect(code).toBe(2);
  for (const { id } of twins) expect(err).toContain(id);
});

test('an agent that has recovered meanwhile is left alone, and one that has not is sent to', async () => {
  const world = new World();
  const ws = world.workspace();
  const [recovered, stuck] = [asked(ws, 'recovered'), asked(ws, 'stuck')];
  world.program('litany', 'printf %s "$5" > "$3/inbox/$4/user-001.md"');
  const fleet = world.fleet();
  await fleet.settle();
  const send = ({ id }: { id: string }) =>
    revive(
      fleet,
      {
        source: ws.path,
        id,
        text: 'Go on.',
        startedAt: world.clock.now(),
        seenEntry: '001-user.md',
      },
      NO_PROMPTS,
    );
  recovered.reply();
  expect(await send(recovered)).toMatchObject({
    kind: 'needless',
    sentence: expect.stringContaining('moved on'),
  });
  expect(await send(stuck)).toMatchObject({ kind: 'unconfirmed' });
});
