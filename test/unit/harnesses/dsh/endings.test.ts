import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { calling, childOf, dshHome, prompted } from '../../../support/dsh';
import { rawFrame } from '../../../support/frames';
import type { SessionWriter } from '../../../support/stand-ins/dsh/writer';
import { HOUR, World, byName, holdLock } from '../../../support/world';

const by = (kind: string) => ({ reason: { kind } });
const QUIET = { orphan: null, cause: null, attention: false };

test('an aborted turn says who stopped it, and only a shutdown is a death', async () => {
  const world = new World();
  // Hours apart, as stops that coincide count as a shutdown.
  prompted(world, 'disposed', { ageMs: 2 * HOUR }).end('aborted', by('disposed'));
  calling(world, 'disposed of old', { ageMs: 2 * HOUR })
    .result('c1', 'aborted', true)
    .end('disposed');
  for (const who of ['user', 'parent', 'hook', 'legacy'])
    calling(world, who).end('aborted', by(who));
  prompted(world, 'nobody', { ageMs: 3 * HOUR }).end('aborted', { reason: null });
  prompted(world, 'moved on', { ageMs: 4 * HOUR })
    .end('aborted')
    .prompt('Again.')
    .reply({ text: 'Done.' })
    .end();
  prompted(world, 'fork', { header: { parentSession: 'other', seedLength: 100 } }).end(
    'aborted',
    by('disposed'),
  );
  const agents = await world.verdicts();
  const stopped = (by: string, shape = 'tool-window') => ({
    cause: 'stopped',
    attention: false,
    stop: { by, current: true, owed: { shape } },
  });
  expect(agents).toMatchObject({
    disposed: { orphan: 'mail', cause: 'died', stop: { by: 'shutdown', current: true } },
    'disposed of old': { orphan: 'reply', cause: 'died', attention: true },
    user: stopped('decision'),
    parent: stopped('decision'),
    hook: stopped('decision'),
    legacy: stopped('signal'),
    nobody: stopped('signal', 'mail'),
    'moved on': { ...QUIET, stop: { by: 'signal', current: false } },
    fork: { attention: false, stop: null },
  });
  expect(agents.user.stop!.at).toBe(agents.user.changedAt);
});

test('only a whole reply is a new reply, and only a new turn a new run', async () => {
  const world = new World();
  const log = prompted(world, 'a');
  const fleet = world.fleet();
  const read = async () => (await fleet.settle(), byName(fleet).a);
  expect(await read()).toMatchObject({ newestReply: null });
  log.reply({ text: 'One.' });
  const { newestReply, newestRun } = await read();
  expect(newestReply).not.toBeNull();
  const fragment = { role: 'assistant', content: [{ type: 'text', text: 'Hal' }] };
  log
    .event('assistant/attempt', { stream: [] })
    .reply({ text: ' ' })
    .event('assistant/message', { message: fragment, interrupted: true }, 'append')
    .end('interrupted')
    .event('session/end-seed');
  expect(await read()).toMatchObject({ newestReply, newestRun });
  log.prompt('Again.');
  expect((await read()).newestRun).not.toBe(newestRun);
  log.reply({ calls: [{ id: 'c1', name: 'bash', input: {} }] });
  expect((await read()).newestReply).not.toBe(newestReply);
});

test('a turn closed with no reason is a death, unless the model had answered', async () => {
  const world = new World();
  prompted(world, 'null').event('turn/end', { reason: null });
  calling(world, 'missing').event('turn/end');
  prompted(world, 'answered').reply({ text: 'Done.' }).event('turn/end', { reason: null });
  prompted(world, 'forked').end('forked');
  expect(await world.verdicts()).toMatchObject({
    null: { orphan: 'mail', cause: 'died', attention: true },
    missing: { orphan: 'tool-window', cause: 'died' },
    answered: { ...QUIET, state: 'resting' },
    forked: QUIET,
  });
});

test.each([
  ['agent-message', 'senderSessionId'],
  ['team-message', 'senderId'],
])('an undelivered %s is mail, and leaves the revision of a death alone', async (kind, field) => {
  const world = new World();
  const source = { kind, [field]: prompted(world, 'lead').end().id };
  const idle = prompted(world, 'idle').end().queue('Next.', source, 'next-step');
  calling(world, 'dead').queue('Next.', source, 'next-step');
  const agents = await world.verdicts();
  expect(agents).toMatchObject({
    idle: { orphan: 'inbox', attention: true, debt: { senders: ['lead'] } },
    dead: { revision: '8,true,,', queued: 1 },
  });
  idle.queue('And this.', source, 'next-step');
  expect((await world.verdicts()).idle.revision).not.toBe(agents.idle.revision);
});

test('a turn that a hook blocked needs attention, in the words of the hook', async () => {
  const world = new World();
  prompted(world, 'hooked').event('hook/result', { stderrSummary: 'No secrets.' }).end('blocked');
  prompted(world, 'paused goal')
    .end()
    .prompt('Round 2.', { kind: 'goal' })
    .event('goal/change', { operation: 'pause', goal: { phase: 'paused' } })
    .end('blocked');
  expect(await world.verdicts()).toMatchObject({
    hooked: {
      attention: true,
      fault: { failure: 'declined', remedy: expect.stringContaining('hook') },
      words: { text: 'A hook rejected the step: No secrets.' },
    },
    'paused goal': QUIET,
  });
});

test('a goal that is still active needs a host', async () => {
  const world = new World();
  const pursuing = (title: string, header?: object) =>
    prompted(world, title, { version: 3, header })
      .event('goal/change', { operation: 'create', goal: { phase: 'active' } })
      .reply({ text: 'So far so good.' });
  pursuing('abandoned').end();
  await holdLock(pursuing('hosted').end().lockPath);
  pursuing('reached')
    .event('goal/change', { goal: { phase: 'complete' } })
    .end();
  pursuing('cleared').end().event('goal/change', { operation: 'clear' });
  pursuing('cancelled').end('aborted', by('user'));
  pursuing('fork', { parentSession: 'other' }).end().event('session/end-seed', { inherited: true });
  expect(await world.verdicts()).toMatchObject({
    abandoned: {
      state: 'stopped',
      cause: 'died',
      attention: true,
      words: { text: expect.stringContaining('goal is still active') },
    },
    hosted: { ...QUIET, state: 'resting' },
    reached: QUIET,
    cleared: QUIET,
    cancelled: { cause: 'stopped', attention: false },
    fork: QUIET,
  });
});

test('a turn that went on after max-tokens alarms only if it did not finish', async () => {
  const world = new World();
  const finish = (log: SessionWriter, kind: string) =>
    log.event('assistant/chunk', { chunk: { type: 'finish', reason: { kind } } });
  const cut = (title: string) =>
    finish(prompted(world, title), 'max-tokens').reply({ text: 'Half' }).nextStep();
  finish(cut('finished'), 'stop').reply({ text: 'The rest.' }).end('max-tokens');
  finish(cut('cut again'), 'max-tokens').reply({ text: 'More' }).end('max-tokens');
  finish(cut('left at a result'), 'tool-calls')
    .reply({ calls: [{ id: 'c1', name: 'bash', input: {} }] })
    .result('c1', 'ok')
    .end('max-tokens');
  calling(world, 'cut last').result('c1', 'ok').nextStep().reply({ text: 'Ha' }).end('max-tokens');
  expect(await world.verdicts()).toMatchObject({
    finished: { ...QUIET, state: 'resting' },
    'cut again': { cause: 'truncated' },
    'left at a result': { cause: 'truncated' },
    'cut last': { cause: 'truncated' },
  });
});

test("a failed call brings the provider's wait, and a content filter is a refusal", async () => {
  const world = new World();
  const fail = (title: string, error: object) => prompted(world, title).end('error', { error });
  fail('throttled', { message: 'slow', code: 'RATE_LIMIT', providerRetryAfterMs: 2 * HOUR });
  fail('filtered', { message: 'model stopped: content_filter', code: 'CONTENT_FILTER' });
  const { throttled, filtered } = await world.verdicts();
  expect(throttled.fault!.retryAt).toBe(throttled.changedAt + 2 * HOUR);
  expect(filtered.fault).toMatchObject({ cause: 'provider-error', failure: 'declined' });
});

test('all-zero usage is no figure, in the verdict or the chart', async () => {
  const world = new World();
  const zero = { chunk: { type: 'usage', usage: { inputTokens: 0, outputTokens: 0 } } };
  const log = calling(world, 'a')
    .event('assistant/chunk', zero)
    .event('assistant/attempt', { stream: [zero] })
    .reply({ text: 'Done.', tokens: 0 });
  prompted(world, 'never').event('assistant/chunk', zero);
  const fleet = world.fleet();
  await fleet.settle();
  expect(byName(fleet)).toMatchObject({
    a: { context: { tokens: 8000, percent: 6 } },
    never: { context: { tokens: null, percent: null } },
  });
  expect(await fleet.source(dshHome(world)).history.usage(log.id)).toMatchObject([
    { tokens: 8000 },
  ]);
});

describe("a child's debt", () => {
  const child = (world: World, parent: SessionWriter, mode: string) =>
    calling(world, 'child', { ...childOf(parent), ageMs: HOUR - 1000 }).event(
      'subagent/descriptor',
      { label: 'child', mode },
    );
  const later = (log: SessionWriter) => log.aged(HOUR - 2000);
  function watch(world: World) {
    const fleet = world.fleet();
    return async () => (await fleet.settle(), byName(fleet).child);
  }

  test("lapses once its parent's call has a result, whatever the parent calls next", async () => {
    const world = new World();
    const parent = calling(world, 'parent', {}, 'bash')
      .result('c1', 'ok')
      .reply({ calls: [{ id: 'c2', name: 'subagent', input: {} }] });
    child(world, parent, 'one-shot');
    const read = watch(world);
    expect(await read()).toMatchObject({ orphan: 'tool-window', attention: true });
    parent.result('c2', 'outcome unknown', true).end('interrupted');
    expect(await read()).toMatchObject(QUIET);
    later(parent)
      .prompt('Go on.')
      .reply({ calls: [{ id: 'c3', name: 'subagent', input: {} }] });
    expect(await read()).toMatchObject(QUIET);
  });

  test('outlasts the result of a call that only started it in the background', async () => {
    const world = new World();
    const input = { description: 'child', prompt: 'Go.', run_in_background: true };
    const parent = prompted(world, 'parent')
      .reply({ calls: [{ id: 'c1', name: 'subagent', input }] })
      .result('c1', 'started background subagent job 1');
    child(world, parent, 'one-shot');
    later(parent).reply({ text: 'It is under way.' }).end();
    const read = watch(world);
    expect(await read()).toMatchObject({ orphan: 'tool-window' });
    parent.prompt('Go on.').header('resume');
    expect(await read()).toMatchObject(QUIET);
  });

  test('lapses for a continuable child with the notice, and returns with its next turn', async () => {
    const world = new World();
    const parent = calling(world, 'parent', {}, 'subagent').result('c1', 'started').end();
    const log = child(world, parent, 'continuable').end('error', { error: { status: 500 } });
    const read = watch(world);
    expect(await read()).toMatchObject({ cause: 'provider-error', attention: true });
    later(parent).prompt('It failed.', { kind: 'subagent-settled', senderSessionId: log.id });
    expect(await read()).toMatchObject({ cause: 'provider-error', attention: false });
    log.aged(HOUR - 3000).prompt('Try again.');
    expect(await read()).toMatchObject({ orphan: 'mail', cause: 'died', attention: true });
  });
});

test('a log that dsh refuses keeps its verdict, and says why no message will help', async () => {
  const world = new World();
  calling(world, 'plugin').event('notes/pinned');
  prompted(world, 'mail').reply({ text: 'Done.' }).end().event('notes/pinned').queue('More.');
  const ignorable = calling(world, 'ignorable');
  ignorable.row({ type: 'notes/pinned', seq: ignorable.seq, time: 1, ignorable: true });
  calling(world, 'loaded before').event('notes/pinned').header('resume').event('notes/pinned');
  calling(world, 'own').event('workspace/changes').event('tool/invented-next-year');
  calling(world, 'text').event('agent/inbox/spliced', { target: 'next-step', inserted: ['Hi.'] });
  const { path } = calling(world, 'one frame', { frame: undefined });
  writeFileSync(`${path}.zstd`, rawFrame(readFileSync(path)));
  const death = { cause: 'died', orphan: 'tool-window', revision: '8,true,,' };
  const refused = (why: string) => ({
    ...death,
    revivable: false,
    unreachable: { remedy: expect.stringContaining(why) },
  });
  expect(await world.verdicts()).toMatchObject({
    plugin: refused('notes/pinned'),
    mail: { orphan: 'inbox', cause: null, revivable: false },
    text: refused('other than messages'),
    'one frame': refused('first zstd frame'),
    ignorable: { ...death, revivable: true },
    'loaded before': { ...death, revivable: true },
    own: { ...death, revivable: true },
  });
});

test('a turn that ends for an unknown reason is owed, unless the model had concluded', async () => {
  const world = new World();
  calling(world, 'cut').end('timeout');
  prompted(world, 'done').reply({ text: 'Done.' }).end('recycled');
  expect(await world.verdicts()).toMatchObject({
    cut: { orphan: 'tool-window', attention: true },
    done: QUIET,
  });
});
