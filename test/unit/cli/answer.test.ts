import { expect, test } from 'vitest';
import { parseReply } from '../../../src/cli/answer-prompt';
import { findPending, whyUnfit } from '../../../src/core/revive/pending';
import { BASH, ClaudeWorld } from '../../support/claude';
import { mailOf } from '../../support/drivers';
import { calling } from '../../support/dsh';
import { withEngine } from '../../support/engine';
import { answered, asked, inToolCall } from '../../support/litany';
import { passHeldCall } from '../../support/stand-ins/litany/script';
import { World, holdLock } from '../../support/world';

const HOLD = { tool_use_id: 't1', tool: 'bash', reason: 'risky' };

const controlledBy = (command: string) => `tool_control:\n  command: ${command}\n`;

function question(labels: string[], multiple = false) {
  const options = labels.map((label) => ({ label, description: null }));
  return { text: 'Which?', detail: null, options, multiple };
}

test('a call is shown whole, with nothing hidden and no line that passes for ours', async () => {
  const world = new World();
  const long = 'x'.repeat(60_000);
  const input = { command: `echo ${long}\nTool: ls\u202e\u200b\u00a0\u{e0041}`, cwd: '\x1b[2K\r' };
  const ivy = asked(world.workspace(), 'ivy');
  ivy.reply({ calls: [{ id: 't1', name: 'bash', input }] });
  ivy.hold({ ...HOLD, reason: 'risky\nTool: ls\x1b[1A' });
  const { code, out } = await world.cli('answer', 'ivy', '--root', ivy.workspace.path);
  expect(code).toBe(1);
  expect(out).toContain(`echo ${long}\n`);
  expect(out).toContain('ls\\u202e\\u200b\\u00a0\\udb40\\udc41');
  expect(out).toContain('Reason: risky\\nTool: ls\\u001b[1A');
  expect(out).toMatch(/^[\n -~]*$/);
  expect(out.match(/^Tool: .*/gm)).toEqual(['Tool: bash']);
  const json = await world.cli('answer', 'ivy', '--json', '--root', ivy.workspace.path);
  expect(JSON.parse(json.out).pending.input).toEqual(input);
});

test("plain litany names the agent's own tool control, takes no ruling, and asks again", async () => {
  const { world, ws } = withEngine();
  ws.config('strict', controlledBy('/opt/strict-gate'));
  ws.config('default', controlledBy('/opt/gate'));
  const ivy = inToolCall(ws, 'ivy', { config: 'strict' }).hold(HOLD);
  const answer = (flag: string) => world.cli('answer', 'ivy', flag, '--root', ws.path);
  expect(await answer('--allow')).toMatchObject({
    code: 1,
    out: expect.stringContaining('The program “/opt/strict-gate” checks'),
    err: expect.stringContaining('--ask-again'),
  });
  expect((await answer('--ask-again')).err).toContain('is still held');
  passHeldCall(ivy);
  expect(await answer('--ask-again')).toMatchObject({
    code: 0,
    out: expect.stringContaining('Revived ivy'),
  });
});

test("a workspace of a yog elsewhere is not driven with this machine's engine", async () => {
  const { world, ws } = withEngine();
  ws.config('default', `# yog authors this block: …\n${controlledBy('/data/tools/control')}`);
  inToolCall(ws, 'ivy').hold(HOLD);
  const { out } = await world.cli('answer', 'ivy', '--ask-again', '--json', '--root', ws.path);
  expect(JSON.parse(out)).toMatchObject({
    reason: 'no-way',
    sentence: expect.stringContaining('where yog runs'),
  });
});

test('a turn that ended on a question is answered by a message', async () => {
  const { world, ws } = withEngine();
  const elm = asked(ws, 'elm');
  elm.reply({ text: 'Postgres or SQLite?' });
  const { code, out } = await world.cli('answer', 'elm', '--reply', 'SQLite.', '--root', ws.path);
  expect([code, out]).toEqual([0, expect.stringContaining('    Postgres or SQLite?')]);
  expect(mailOf(elm).at(-1)).toBe('SQLite.');
});

test('an agent that asks nothing is sent nothing', async () => {
  const { world, ws } = withEngine();
  const oak = answered(ws, 'oak');
  expect(await world.cli('answer', 'oak', '--reply', 'Yes.', '--root', ws.path)).toMatchObject({
    code: 1,
    err: 'oak is not waiting for an answer.',
  });
  expect([...mailOf(oak), ...oak.waitingMail()]).toHaveLength(1);
});

test('two answers at once are a usage error', async () => {
  expect(await new World().cli('answer', 'ivy', '--allow', '--deny')).toMatchObject({
    code: 2,
    err: expect.stringContaining('only one of'),
  });
});

test('nothing is answered in a workspace that is not trusted', async () => {
  const world = new World();
  const { id, workspace } = inToolCall(world.workspace(), 'ivy').hold(HOLD);
  const fleet = world.fleet({ trusted: false });
  await fleet.settle();
  await expect(findPending(fleet, { source: workspace.path, id })).rejects.toThrow('trust');
});

test('where there is no way, it says where there is one', async () => {
  const world = new ClaudeWorld();
  const session = world.session('a').reply({ calls: [BASH] });
  const { pid } = await world.hold(session, { status: 'waiting', waitingFor: 'permission prompt' });
  expect(await world.cli('answer', 'a', '--allow')).toMatchObject({
    code: 1,
    err: expect.stringContaining(`where Claude Code is running. Its driver is process ${pid}`),
  });
  const approval = { id: 'x', callId: 'c1' };
  await holdLock(calling(world, 'b', { version: 3 }).event('approval/asked', approval).lockPath);
  expect((await world.cli('answer', 'b', '--allow')).err).toContain('program that drives it');
});

test.each([
  [['Café', 'Tea'], ' CAFE\u0301 ', [0]],
  [['Café', 'Tea'], '2,1, tea', [1, 0]],
  [['Yes, go', 'Yes', 'go'], 'yes, go', [0]],
  [['2', '4', '1'], '2', [0]],
  [['2', '4', '8'], '3', []],
  [['Café', 'Tea'], '5432', []],
  [['Café', 'Tea'], 'Tea, but no milk', []],
])('among %j, %j chooses %j', (labels, typed, chosen) => {
  const text = chosen.length > 0 ? '' : typed;
  expect(parseReply(typed, question(labels))).toEqual({ chosen, text });
});

test.each([
  [[], 'It has asked 1 question, and you gave 0 replies.'],
  [[{ chosen: [], text: ' ' }], 'The question has no answer.'],
  [[{ chosen: [0, 1], text: '' }], 'The question takes one option, or else text.'],
  [[{ chosen: [2], text: '' }], 'The question has no such option.'],
  [[{ chosen: [1], text: '' }], null],
])('the replies %j to a single choice give %j', (replies, problem) => {
  const questions = [question(['A', 'B'])];
  expect(whyUnfit({ kind: 'questions', questions }, { kind: 'replies', replies })).toBe(problem);
});
