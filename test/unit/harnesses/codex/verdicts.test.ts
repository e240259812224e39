import { appendFileSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { RolloutWriter } from '../../../../src/demo/codex-writer';
import { calling, codexHome, prompted, rollout } from '../../../support/codex';
import { HOUR, World } from '../../../support/world';

const RESTING = { state: 'resting', orphan: null, cause: null, attention: false };
const died = (orphan: string) => ({ state: 'stopped', orphan, cause: 'died', attention: true });
const failure = (message: string, info: unknown) => ({ message, codex_error_info: info });
const baseOf = ({ id, path }: RolloutWriter) => ({
  history_base: { thread_id: id, end_byte_offset: statSync(path).size },
});

test('an open turn is owed its calls, else a reply to its mail, else the next step', async () => {
  const world = new World();
  prompted(world, 'mail').message('developer', 'Be brief.');
  calling(world, 'parallel').call('c2', { cmd: 'make lint' }).result('c1', 'ok');
  calling(world, 'result').result('c1', 'ok');
  prompted(world, 'commentary').message('assistant', 'Looking.');
  calling(world, 'report').result('c1', 'ok').mail('/root/audit', 'Done.');
  prompted(world, 'compacting').answer('Yes.', 100).end().event('task_started');
  expect(await world.verdicts()).toMatchObject({
    mail: { ...died('mail'), words: null, revivable: true },
    parallel: { ...died('tool-window'), debt: { calls: [{ id: 'c2', input: 'make lint' }] } },
    result: died('reply'),
    commentary: died('reply'),
    report: died('mail'),
    compacting: died('reply'),
  });
});

test('only the newest turn counts, whatever lies before it or follows its end', async () => {
  const world = new World();
  const log = calling(world, 'revived');
  appendFileSync(log.path, '{"timestamp":"torn\n');
  log.prompt('Go on.').row('novelty', {}).answer('Done.', 60_000).end().event('item_completed');
  prompted(world, 'empty').record(100).end();
  const review = prompted(world, 'review');
  review.turnId = 'another';
  review.end();
  expect(await world.verdicts()).toMatchObject({
    revived: RESTING,
    empty: RESTING,
    review: RESTING,
  });
});

test.each([
  ['Budget spent.', 'session_budget_exceeded', { cause: 'budget' }],
  ['Sign in.', 'unauthorized', { cause: 'refused' }],
  ['Over quota.', { http_connection_failed: { http_status_code: 403 } }, { cause: 'refused' }],
  [
    'No.',
    { response_too_many_failed_attempts: { http_status_code: 429 } },
    { failure: 'rate-limit' },
  ],
  ['Limit on tokens per day.', 'rate_limit_exceeded', { failure: 'rate-limit', revivable: true }],
  ['Try again in 2s.', 'rate_limit_exceeded', { failure: 'rate-limit', retryAt: null }],
  [
    'You’ve hit your usage limit. Try again at 9:45 AM.',
    'usage_limit_exceeded',
    { failure: 'usage-limit', retryAt: null },
  ],
  [
    'Quota exceeded. Check your plan and billing details.',
    'usage_limit_exceeded',
    { failure: 'credit', revivable: false },
  ],
  ['At capacity.', 'server_overloaded', { failure: 'outage', revivable: true }],
  ['Out of room.', 'context_window_exceeded', { failure: 'overfull', context: { percent: 100 } }],
  ['Incomplete, reason: max_output_tokens', 'other', { cause: 'truncated', orphan: null }],
  ['Odd.', null, { cause: 'provider-error', failure: 'other' }],
])('a turn that fails with “%s” is classified', async (message, info, verdict) => {
  const world = new World();
  prompted(world, 'a').end(failure(message, info));
  expect((await world.verdicts()).a).toMatchObject({
    ...{ state: 'stopped', orphan: 'mail', attention: true, words: { text: message } },
    ...verdict,
  });
});

test("a usage limit lasts until the last of this turn's spent limits resets", async () => {
  const world = new World();
  const soon = Math.floor(Date.now() / 1000) + 600;
  const limits = (primary: number, secondary: number) => ({
    primary: { used_percent: primary, resets_at: soon },
    secondary: { used_percent: secondary, resets_at: soon + 600 },
  });
  const spent = failure('You’ve hit your usage limit.', 'usage_limit_exceeded');
  prompted(world, 'one').count(9, 9, limits(100, 99)).end(spent);
  prompted(world, 'both').count(9, 9, limits(100, 100)).end(spent);
  prompted(world, 'earlier').count(9, 9, limits(100, 100)).end(spent).prompt('Again.').end(spent);
  expect(await world.verdicts()).toMatchObject({
    one: { retryAt: soon * 1000, revivable: false },
    both: { retryAt: (soon + 600) * 1000 },
    earlier: { retryAt: null },
  });
});

test('an interrupted turn is quiet, unless an unrelated one was interrupted with it', async () => {
  const world = new World();
  const interrupt = (name: string, ageMs: number) =>
    calling(world, name, { ageMs }).result('c1', 'aborted by user').event('turn_aborted');
  interrupt('alone', 2 * HOUR);
  interrupt('first', HOUR);
  interrupt('second', HOUR);
  expect(await world.verdicts()).toMatchObject({
    alone: { orphan: null, cause: 'stopped', attention: false, stop: { by: 'signal' } },
    first: died('reply'),
    second: died('reply'),
  });
});

test('an old alarm lapses', async () => {
  const world = new World();
  calling(world, 'a', { ageMs: 100 * HOUR });
  expect((await world.verdicts()).a).toMatchObject({ cause: 'died', attention: false });
});

describe('in an old release', () => {
  const OLD = { old: true };

  test('a turn that ends with no answer has failed, unless a newer release ran it', async () => {
    const world = new World();
    prompted(world, 'failed', OLD).end();
    prompted(world, 'answered', OLD).answer('Yes.', 30_000).end();
    prompted(world, 'continued', OLD).row('token_usage_record', {}).end();
    expect(await world.verdicts()).toMatchObject({
      failed: { orphan: 'mail', cause: 'provider-error', failure: 'other', words: null },
      answered: { ...RESTING, context: { tokens: 30_000, window: 258_400 } },
      continued: RESTING,
    });
  });

  test('a rollback drops turns, and their usage', async () => {
    const world = new World();
    const log = prompted(world, 'two', OLD).answer('One.', 30_000).end();
    log.prompt('Two.').answer('Two.', 60_000).end().prompt('Three.').end();
    log.event('thread_rolled_back', { num_turns: 2 });
    prompted(world, 'all', OLD).end().event('thread_rolled_back', { num_turns: 5 });
    expect(await world.verdicts()).toMatchObject({
      two: { ...RESTING, context: { tokens: 30_000 } },
      all: RESTING,
    });
  });

  test('a long rollout that marks no turns is at rest', async () => {
    const world = new World();
    const log = rollout(world, OLD).event('user_message', { message: 'a' });
    for (let step = 0; step < 3; step++) log.message('assistant', 'x'.repeat(2 ** 20));
    expect((await world.verdicts()).a).toMatchObject({ ...RESTING, hidden: false });
  });
});

describe('the context', () => {
  const contextOf = async (write: (log: RolloutWriter) => unknown) => {
    const world = new World();
    write(prompted(world, 'a'));
    const { tokens, percent } = (await world.verdicts()).a.context;
    return [tokens, percent];
  };

  test.each([
    [104_880, 38],
    [5000, 0],
    [300_000, 100],
  ])('of %i tokens is %i percent, as Codex shows it', async (tokens, percent) => {
    expect(await contextOf((log) => log.answer('Yes.', tokens).end())).toEqual([tokens, percent]);
  });

  test('is unknown before the first response', async () => {
    expect(await contextOf(() => undefined)).toEqual([null, null]);
  });

  test('is the estimate after a compaction, and no other figure without input', async () => {
    const answered = (log: RolloutWriter) => log.answer('Yes.', 104_880);
    const compacted = (log: RolloutWriter) => answered(log).row('compacted', {}).count(0, 36_640);
    expect(await contextOf(compacted)).toEqual([104_880, 10]);
    expect(await contextOf((log) => answered(log).count(0, 36_640))).toEqual([104_880, 38]);
    expect(await contextOf((log) => compacted(log).answer('More.', 5000))).toEqual([5000, 0]);
  });

  test('does not go back to a count that a resumed turn repeats', async () => {
    const resumed = (log: RolloutWriter) =>
      log.run('ls', '', 5000).call('c1', {}).record(104_880).prompt('Go on.').count(5000);
    expect(await contextOf(resumed)).toEqual([104_880, 38]);
    const dropped = (log: RolloutWriter) => resumed(log).message('assistant', 'So.').count(5000);
    expect(await contextOf(dropped)).toEqual([104_880, 38]);
  });

  test('follows whichever release continues an old rollout', async () => {
    const world = new World();
    const usage = { input_tokens: 104_880, total_tokens: 105_000 };
    const continued = (name: string) =>
      prompted(world, name, { old: true })
        .run('ls', '', 5000)
        .prompt('With a new release.')
        .call('c1', {})
        .row('token_usage_record', { usage })
        .prompt('Go on.');
    continued('repeated').count(5000);
    continued('by an old one').answer('Done.', 200_000).end();
    expect(await world.verdicts()).toMatchObject({
      repeated: { context: { tokens: 104_880 } },
      'by an old one': { context: { tokens: 200_000 } },
    });
  });
});

describe('a subagent', () => {
  test('nests under its parent, is judged by its own rollout, and is reached through its root', async () => {
    const world = new World();
    const root = prompted(world, 'root').answer('Started.', 100).end();
    root.subagent('audit', 'A').startTurn().mail('/root', 'Audit.').call('c1', {});
    root.subagent('v1', 'B', { agent_path: null, multi_agent_version: 'v1' }).prompt('Work.');
    root
      .subagent('', '', { agent_path: null, agent_nickname: null, source: { subagent: 'review' } })
      .prompt('Review.');
    expect(await world.verdicts()).toMatchObject({
      root: RESTING,
      'audit (A)': {
        ...died('tool-window'),
        parent: root.id,
        relay: { root: root.id, reference: '/root/audit' },
      },
      B: { ...died('mail'), parent: root.id, relay: undefined, revivable: true },
      review: { parent: root.id, revivable: false, unreachable: { throughParent: true } },
    });
  });

  test.each([0, 2 ** 20])(
    'is not judged by what it copied, with %i bytes in each row',
    async (size) => {
      const world = new World();
      const root = prompted(world, 'root').answer('Started.', 100).end();
      const copy = (name: string) =>
        root
          .subagent(name, 'A', { subagent_history_start_ordinal: 11 })
          .row('session_meta', { id: root.id, cwd: '/elsewhere' })
          .prompt('Inherited.')
          .call('c1', { cmd: 'x'.repeat(size) })
          .record(90_000)
          .message('assistant', 'x'.repeat(size))
          .message('assistant', 'x'.repeat(size))
          .event('turn_aborted');
      copy('idle').message('developer', 'You are a subagent.');
      copy('busy').startTurn().mail('/root', 'Audit.');
      const own = { stop: null, project: world.home, context: { tokens: null } };
      expect(await world.verdicts()).toMatchObject({
        'idle (A)': { ...RESTING, ...own },
        'busy (A)': { ...died('mail'), ...own },
      });
    },
  );

  test('cannot be reached once its root is gone', async () => {
    const world = new World();
    rollout(world, {
      header: { parent_thread_id: 'gone', session_id: 'gone', agent_path: '/root/a' },
    }).prompt('Work.');
    expect((await world.verdicts()).a).toMatchObject({ parent: null, revivable: false });
  });
});

test('a fork is a root, with the usage that its origin had when it was made', async () => {
  const world = new World();
  const origin = prompted(world, 'origin').answer('One.', 30_000).end();
  const fork = rollout(world, { header: { forked_from_id: origin.id, ...baseOf(origin) } }).title(
    'fork',
  );
  rollout(world, { header: baseOf(fork) }).title('of a fork');
  rollout(world, { header: { history_base: { thread_id: 'gone', end_byte_offset: 9 } } }).title(
    'lost',
  );
  origin.prompt('Two.').call('c1', {}).record(60_000);
  const inherited = {
    ...RESTING,
    parent: null,
    hidden: false,
    goal: 'origin',
    context: { tokens: 30_000 },
  };
  expect(await world.verdicts()).toMatchObject({
    origin: { cause: 'died', context: { tokens: 60_000 } },
    fork: inherited,
    'of a fork': inherited,
    lost: { ...RESTING, context: { tokens: null } },
  });
});

test('a reverted thread is one agent, judged by its newest rollout', async () => {
  const world = new World();
  const first = prompted(world, 'a', { ageMs: 2 * HOUR })
    .answer('One.', 30_000)
    .end();
  const header = baseOf(first);
  rollout(world, { reverts: first.id, header, ageMs: 1.5 * HOUR }).prompt('Two.');
  const newest = rollout(world, { reverts: first.id, header });
  first.time = Date.now();
  first.prompt('Stale, though written last.');
  const fleet = world.fleet();
  await fleet.settle();
  expect(fleet.agents()).toMatchObject([
    { ...RESTING, id: first.id, name: 'a', log: newest.path, context: { tokens: 30_000 } },
  ]);
});

test('the last title wins, and a new one shows at the next poll', async () => {
  const world = new World();
  const log = prompted(world, 'prompt').title('first').title('second');
  appendFileSync(join(codexHome(world), 'session_index.jsonl'), 'junk\n{"id":7}\n');
  const poll = await world.watch();
  expect(Object.keys(await poll(0))).toEqual(['second']);
  log.title('third\u001b[31m');
  expect(Object.keys(await poll(0))).toEqual(['third']);
});

test('archived and never-prompted threads are hidden, and an unreadable one is not', async () => {
  const world = new World();
  const { path, id } = calling(world, 'archived');
  mkdirSync(join(codexHome(world), 'archived_sessions'));
  renameSync(path, join(codexHome(world), 'archived_sessions', basename(path)));
  rollout(world).title('unused');
  writeFileSync(rollout(world).title('junk').path, 'junk\n');
  expect(await world.verdicts()).toMatchObject({
    archived: {
      hidden: true,
      revivable: false,
      actions: [],
      unreachable: { remedy: expect.stringContaining(`codex unarchive ${id}`) },
    },
    unused: { ...RESTING, hidden: true },
    junk: { hidden: false, cause: 'unreadable' },
  });
});
