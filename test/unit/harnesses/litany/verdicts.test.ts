import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  mkdirSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { whyMessageWontHelp } from '../../../../src/core/revive/eligibility';
import { unreadable } from '../../../support/agents';
import { DRIVER_START, answered, asked, inToolCall } from '../../../support/litany';
import { HOUR, World } from '../../../support/world';

const HOLD = { tool_use_id: 't1', tool: 'bash', reason: 'writes outside the project' };

describe('orphan shapes', () => {
  test('each way of being owed a driver has its shape', async () => {
    const world = new World();
    const ws = world.workspace();
    answered(ws, 'done');
    asked(ws, 'mail');
    inToolCall(ws, 'call');
    inToolCall(ws, 'reply').toolResult('t1', 'ok');
    answered(ws, 'inbox').deposit('And another thing.');
    ws.dispatch({ name: 'empty', goal: 'Nothing yet.' });
    ws.dispatch({ name: 'stillborn', goal: 'Never began.' }).deposit('Begin.');
    expect(await world.verdicts()).toMatchObject({
      done: { state: 'resting', orphan: null, cause: null, attention: false },
      mail: { state: 'stopped', orphan: 'mail', cause: 'died', attention: true },
      call: { state: 'resting', orphan: 'tool-window', cause: 'died' },
      reply: { orphan: 'reply', cause: 'died' },
      inbox: { orphan: 'inbox', cause: null, attention: true, debt: { senders: ['user'] } },
      empty: { state: 'stopped', orphan: null, attention: false },
      stillborn: { orphan: 'inbox', cause: null, attention: true },
    });
  });

  test('calls are paired with results by id', async () => {
    const world = new World();
    const agent = asked(world.workspace(), 'two');
    agent.reply({ calls: [{ id: 'a' }, { id: 'b' }] });
    agent.toolResult('b', 'ok');
    expect((await world.verdicts()).two).toMatchObject({
      orphan: 'tool-window',
      debt: { calls: [{ id: 'a' }] },
    });
  });

  test('mail delivered after an unanswered call cannot be revived', async () => {
    const world = new World();
    inToolCall(world.workspace(), 'wedged').mail('Hello?');
    const { wedged } = await world.verdicts();
    expect(wedged).toMatchObject({ orphan: 'tool-window', cause: 'died' });
    expect(whyMessageWontHelp(wedged)).toContain('fork it');
  });

  test('counters compare as numbers, and stray files are not entries', async () => {
    const world = new World();
    const agent = answered(world.workspace(), 'long');
    agent.commit('grow', {
      'messages/999-user.md': 'Go on.',
      'messages/1000-gpt-5.1.json': '[{"type":"text","text":"Done."}]',
      'messages/1001-user.md.tmp': '',
      'messages/notes.md': '',
      'messages/1002-.md': '',
      'messages/1003-user.txt': '',
    });
    for (const [step, response] of [
      ['999', ''],
      ['1000', '{"type":"finish","reason":"stop"}\n{"type":"end"}\n'],
    ]) {
      mkdirSync(join(agent.steps, step));
      writeFileSync(join(agent.steps, step, 'response.json'), response);
    }
    writeFileSync(join(agent.inbox, '.user-001.md.tmp'), '');
    mkdirSync(join(agent.worktree, 'messages/1004-attachments.md'));
    expect((await world.verdicts()).long).toMatchObject({
      state: 'resting',
      orphan: null,
      context: { model: 'gpt-5.1' },
    });
  });

  test('an agent is a root if its parent is gone, even with a grandparent', async () => {
    const world = new World();
    const ws = world.workspace();
    const grandparent = answered(ws, 'old');
    const parent = answered(ws, 'middle', { parent: grandparent });
    answered(ws, 'young', { parent });
    const fleet = world.fleet();
    const parentOfYoung = async () => {
      await fleet.settle();
      return fleet.agents().find(({ name }) => name === 'young')?.parent;
    };
    expect(await parentOfYoung()).toBe(parent.id);
    ws.repository.git(['update-ref', '-d', `refs/heads/${parent.branch}`]);
    expect(await parentOfYoung()).toBeNull();
    expect(fleet.agents()).toHaveLength(2);
  });

  test('an unnamed agent goes by the first line of its goal', async () => {
    const world = new World();
    answered(world.workspace(), '', { goal: '\nPrune the pears.\nThen rest.' });
    expect(Object.keys(await world.verdicts())).toEqual(['Prune the pears.']);
  });
});

describe.each(['litany', 'lernie'] as const)('marks under refs/%s', (namespace) => {
  test.each(['loose', 'packed'])('apply while they are current, %s', async (storage) => {
    const world = new World();
    const ws = world.workspace({ namespace });
    inToolCall(ws, 'held').hold(HOLD).deposit('Any news?');
    inToolCall(ws, 'garbled').hold('{"tool_use_id":');
    inToolCall(ws, 'other').hold({ ...HOLD, tool_use_id: 't0' });
    // Hours apart, since stops that coincide are taken for a shutdown.
    const stopped = (name: string, hours: number) =>
      asked(ws, name, { ageMs: hours * HOUR }).mark('abandoned');
    stopped('stopped', 2);
    stopped('restarted', 3).mail('Go on.');
    stopped('recalled', 4)
      .backdate(HOUR / 2)
      .deposit('Go on.');
    stopped('told', 5)
      .backdate(HOUR / 2)
      .deposit('Stopped.', { from: 'a-child' });
    asked(ws, 'queued')
      .backdate(2 * HOUR)
      .deposit('Earlier.')
      .backdate(HOUR)
      .mark('abandoned');
    asked(ws, 'spent').mark('budget-exhausted');
    asked(ws, 'funded').mark('budget-exhausted').reply();
    if (storage === 'packed') ws.repository.git(['gc', '--quiet']);
    expect(await world.verdicts()).toMatchObject({
      held: {
        state: 'waiting',
        orphan: null,
        cause: null,
        attention: true,
        wait: { reason: HOLD.reason },
      },
      garbled: { state: 'resting', orphan: 'tool-window' },
      other: { orphan: 'tool-window' },
      stopped: { orphan: 'mail', cause: 'stopped', attention: false },
      restarted: { cause: 'died', attention: true },
      recalled: { cause: 'died', attention: true },
      told: { cause: 'stopped', attention: false },
      queued: { cause: 'stopped' },
      spent: { cause: 'budget', attention: true },
      funded: { cause: null, attention: false },
    });
  });
});

describe('failed calls', () => {
  test('the last attempt decides', async () => {
    const world = new World();
    const ws = world.workspace();
    asked(ws, 'refused').fail({ kind: 'auth', message: 'bad key' });
    asked(ws, 'limited').fail({
      kind: 'provider',
      status: 429,
      message: 'api key over its limit',
    });
    asked(ws, 'offline').fail({ kind: 'transport', message: 'connect: permission denied' });
    asked(ws, 'misset').fail({ kind: 'config', message: 'unknown field api_key' });
    asked(ws, 'vague').fail({ kind: 'other', message: 'HTTP 403' });
    const retried = asked(ws, 'retried');
    retried.commitReply(
      retried.step({ text: 'Done.' }).fail({ kind: 'auth', message: 'x' }).stream().finish(),
    );
    asked(ws, 'retrying').step().fail({ kind: 'auth', message: 'x' }).stream();
    expect(await world.verdicts()).toMatchObject({
      refused: { state: 'stopped', cause: 'refused', words: { text: 'bad key' } },
      limited: { cause: 'provider-error' },
      offline: { cause: 'provider-error' },
      misset: { cause: 'provider-error' },
      vague: { cause: 'refused' },
      retried: { state: 'resting', cause: null },
      retrying: { state: 'stopped', cause: 'died', words: null },
    });
  });

  test.each([
    [
      { reason: 'refusal', category: 'content_filter', explanation: null },
      'declined',
      'refusal (content_filter).',
    ],
    [
      { reason: 'refusal', category: 'cyber', explanation: 'Not allowed.' },
      'declined',
      ': Not allowed.',
    ],
    [{ reason: 'content_filter' }, 'declined', 'content_filter'],
    [{ reason: 'RECITATION' }, 'declined', 'RECITATION'],
    [{ reason: 'model_context_window_exceeded' }, 'overfull', 'context_window'],
    [{ reason: 'MALFORMED_FUNCTION_CALL' }, 'other', 'MALFORMED'],
  ])('a reply that ends with %j is no answer', async (finish, failure, words) => {
    const world = new World();
    const ws = world.workspace();
    for (const name of ['cut', 'asked again']) {
      const agent = asked(ws, name);
      agent.commitReply(
        agent
          .step({ text: 'I wi' })
          .stream()
          .events([{ type: 'finish', ...finish }, { type: 'end' }]),
      );
      if (name !== 'cut') agent.backdate(HOUR / 2).mail('Try this.');
    }
    expect(await world.verdicts()).toMatchObject({
      cut: {
        state: 'stopped',
        cause: 'provider-error',
        attention: true,
        fault: { failure },
        words: { text: expect.stringContaining(words) },
      },
      'asked again': { cause: 'died', words: null, revision: '003-user.md,001,complete,0,,,' },
    });
  });

  test.each(['stop_sequence', 'eos'])('a reply that ends with %s is an answer', async (reason) => {
    const world = new World();
    const agent = asked(world.workspace(), 'birch');
    agent.commitReply(agent.step({ text: 'Done.' }).stream().finish(reason));
    expect((await world.verdicts()).birch).toMatchObject({ state: 'resting', attention: false });
  });

  test("the provider's Retry-After counts from the failure", async () => {
    const world = new World();
    asked(world.workspace(), 'birch').fail({
      kind: 'provider',
      status: 429,
      message: 'slow down',
      retryAfterSeconds: 90,
    });
    const { fault, changedAt } = (await world.verdicts()).birch;
    expect(fault!.retryAt! - changedAt).toBeCloseTo(90_000, -1);
  });

  test('an error far longer than the usual read is still found', async () => {
    const world = new World();
    asked(world.workspace(), 'wordy').fail({
      kind: 'auth',
      message: `no\n${'x'.repeat(100_000)}\nc\nd`,
    });
    const { wordy } = await world.verdicts();
    expect(wordy.cause).toBe('refused');
    expect(wordy.words?.text.split('\n')).toHaveLength(3);
  });

  test("yesterday's refusal does not hide today's crash", async () => {
    const world = new World();
    asked(world.workspace(), 'twice', { ageMs: 24 * HOUR })
      .fail({ kind: 'auth', message: 'bad key' })
      .backdate(HOUR)
      .mail('Again.');
    expect((await world.verdicts()).twice).toMatchObject({
      state: 'stopped',
      cause: 'died',
      words: null,
    });
  });

  test('where the times tie, the request says which message it was made for', async () => {
    const world = new World();
    const ws = world.workspace();
    const tie = new Date(Date.now() - HOUR);
    for (const [name, quoted] of [
      ['current', 'Second.'],
      ['earlier', 'First.'],
    ]) {
      const mail = (body: string) =>
        `---\nfrom: user\ndeposited_at: 2026-01-01T00:00:00Z\n---\n${body}`;
      const agent = asked(ws, name)
        .fail({ kind: 'auth', message: 'bad key' })
        .entry('user', 'md', mail('Second.'));
      const request = join(agent.steps, '001/request.json');
      writeFileSync(
        request,
        JSON.stringify({ messages: [{ content: [{ type: 'text', text: mail(quoted) }] }] }),
      );
      for (const file of [request, join(agent.worktree, 'messages/002-user.md')])
        utimesSync(file, tie, tie);
    }
    expect(await world.verdicts()).toMatchObject({
      current: { cause: 'refused' },
      earlier: { cause: 'died' },
    });
  });
});

describe('words', () => {
  test("only the last driver's meaningful lines are quoted", async () => {
    const world = new World();
    const ws = world.workspace();
    asked(ws, 'noise')
      .log(DRIVER_START)
      .log('litany: notice: compaction skipped')
      .log('lernie: Settling a crashed tool window on [x]');
    asked(ws, 'earlier').log('litany advance: old trouble').log(DRIVER_START);
    asked(ws, 'stale')
      .backdate(2 * HOUR)
      .log('litany advance: old trouble');
    const loud = asked(ws, 'loud')
      .log(DRIVER_START)
      .log('one\ntwo\n\x1b[31mthree\x1b[0m\r\nlitany: notice: x\nfour');
    answered(ws, 'healthy').log('litany advance: trouble');
    expect(await world.verdicts()).toMatchObject({
      noise: { words: null },
      earlier: { words: null },
      stale: { words: null },
      loud: { words: { text: 'two\nthree\nfour', file: loud.logPath } },
      healthy: { words: null, attention: false },
    });
  });

  test("a step's stderr outranks the log", async () => {
    const world = new World();
    const agent = asked(world.workspace(), 'mute').log('litany advance: stream ended');
    agent.step();
    writeFileSync(join(agent.steps, '001/stderr.log'), 'bad adapter config\n');
    expect((await world.verdicts()).mute.words?.text).toBe('bad adapter config');
  });
});

describe('damage', () => {
  test('a bad entry is named, and hides no other agent', async () => {
    const world = new World();
    const ws = world.workspace();
    answered(ws, 'fine');
    asked(ws, 'half').entry('big-1', 'json', '{"content":[');
    asked(ws, 'empty').entry('tool', 'json', '');
    asked(ws, 'deep').entry('big-1', 'json', '['.repeat(100_000) + ']'.repeat(100_000));
    execFileSync('mkfifo', [join(asked(ws, 'pipe').worktree, 'messages/002-big-1.json')]);
    const saying = (text: string) => ({ ...unreadable(text), words: { text } });
    expect(await world.verdicts()).toMatchObject({
      fine: { attention: false },
      half: saying('002-big-1.json cannot be read: it is not valid JSON'),
      empty: saying('002-tool.json cannot be read: it is empty'),
      deep: saying('002-big-1.json cannot be read: it nests deeper than 500 levels'),
      pipe: saying('002-big-1.json cannot be read: it is not a regular file'),
    });
  });

  test('a broken ref is an unreadable agent, and a corrupt hold is no hold', async () => {
    const world = new World();
    const ws = world.workspace();
    writeFileSync(join(ws.repository.path, 'refs/heads', asked(ws, 'cut').branch), '');
    const garbled = inToolCall(ws, 'garbled').hold({
      ...HOLD,
      reason: randomBytes(200).toString('hex'),
    });
    inToolCall(ws, 'held').hold(HOLD);
    const blob = ws.repository.git(['rev-parse', garbled.markRef('held')]).trim();
    const path = join(ws.repository.path, 'objects', blob.slice(0, 2), blob.slice(2));
    chmodSync(path, 0o644);
    truncateSync(path, statSync(path).size - 12);
    expect(await world.verdicts()).toMatchObject({
      cut: { cause: 'unreadable', words: { text: expect.stringContaining('ref is broken') } },
      garbled: { orphan: 'tool-window' },
      held: { state: 'waiting' },
    });
  });

  test('an agent with no worktree, inbox or steps is read from its branch', async () => {
    const world = new World();
    const agent = inToolCall(world.workspace(), 'bare');
    for (const path of [agent.worktree, agent.inbox, agent.steps])
      rmSync(path, { recursive: true });
    expect((await world.verdicts()).bare).toMatchObject({
      orphan: 'tool-window',
      uncertain: false,
      worktree: null,
      log: null,
    });
  });
});

test('an empty reply to a message is a failure, but one that ends some work is not', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'mute').reply({});
  inToolCall(ws, 'done').toolResult('t1', 'ok').reply({});
  expect(await world.verdicts()).toMatchObject({
    mute: { cause: 'provider-error', failure: 'other', revivable: true },
    done: { attention: false },
  });
});

test('usage that is all zeros is no figure, so the last real one stands', async () => {
  const world = new World();
  const ws = world.workspace();
  const zeros = { input_tokens: 0, output_tokens: 0, input_total_tokens: 0, context_window: 200 };
  const counted = asked(ws, 'counted');
  counted.reply({ text: 'One.', usage: { input_total_tokens: 150, context_window: 200 } });
  for (const agent of [counted.mail('More.'), asked(ws, 'never')])
    agent.reply({ text: 'Two.', usage: zeros });
  expect(await world.verdicts()).toMatchObject({
    counted: { context: { tokens: 150, percent: 75 } },
    never: { context: { tokens: null, percent: null } },
  });
});
