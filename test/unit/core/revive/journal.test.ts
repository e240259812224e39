import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Journal, digestOf } from '../../../../src/core/revive/journal';
import { planFor } from '../../../../src/core/revive/plan';
import { deliveryOf } from '../../../../src/core/revive/preview';
import { revive } from '../../../../src/core/revive/send';
import { suggestedMessage } from '../../../../src/core/wording/reviving';
import { fileNameFor } from '../../../../src/system/claim';
import { mailOf } from '../../../support/drivers';
import { calling } from '../../../support/dsh';
import { copiesOf, withEngine } from '../../../support/engine';
import { answered, asked, inToolCall } from '../../../support/litany';
import { setScript } from '../../../support/stand-ins/litany/script';
import { HOUR, NO_PROMPTS, World, holdLock } from '../../../support/world';

const attempt = (text: string, at = Date.now(), reply: string | null = null) => ({
  at,
  digest: digestOf(text),
  reply,
  leftovers: [],
  attached: false,
});

/** As release 0.1.0 wrote it. */
function leaveReceipt(world: World, key: string, time: number) {
  const folder = join(world.home, '.local/state/foundling/revivals');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${fileNameFor(key)}.sent`), String(time));
}

test('the attempt is on the disk before the engine runs, and holds none of the text', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'birch');
  world.program('litany', 'cat "$HOME"/.local/state/foundling/revivals/*.jsonl > "$HOME/seen"');
  await world.cli('revive', 'birch', '--message', 'Private words.', '--root', ws.path);
  const seen = readFileSync(join(world.home, 'seen'), 'utf8');
  expect(JSON.parse(seen)).toMatchObject({ version: 1, digest: digestOf('Private words.') });
  expect(seen).not.toContain('Private');
});

test('with no journal entry nothing is sent', async () => {
  const world = new World();
  const ws = world.workspace();
  const { id } = asked(ws, 'birch');
  world.program('litany', 'touch "$HOME/ran"');
  const journal = new Journal(world.env);
  mkdirSync(join(journal.directory, `${fileNameFor(`${ws.path}#${id}`)}.jsonl`), {
    recursive: true,
  });
  const run = () => world.cli('revive', 'birch', '--root', ws.path);
  expect((await run()).err).toMatch(/The journal in .*revivals cannot be read.*Nothing was sent/);
  world.env.XDG_STATE_HOME = '/dev/full';
  expect(await run()).toMatchObject({ code: 1, err: expect.stringContaining('Nothing was sent') });
  expect(existsSync(join(world.home, 'ran'))).toBe(false);
});

test('a torn line spoils no other', () => {
  const journal = new Journal(new World().env);
  const id = journal.begin('a', attempt('One.'));
  appendFileSync(join(journal.directory, `${fileNameFor('a')}.jsonl`), '\n{"version":1,"id":"');
  journal.amend('a', id, { reason: 'answered' });
  journal.begin('a', attempt('Two.'));
  expect(journal.attempts('a').map(({ reason }) => reason)).toEqual(['answered', undefined]);
});

test('attempts are kept for a month, and stops for good', () => {
  const journal = new Journal(new World().env);
  const stop = { at: 1, endedAt: 2, run: null, queued: 0 };
  journal.setOwnStop('old', stop);
  for (const key of ['old', 'recent']) journal.begin(key, attempt('Hello.'));
  const then = new Date(Date.now() - 29 * 24 * HOUR);
  for (const extension of ['jsonl', 'stop'])
    utimesSync(join(journal.directory, `${fileNameFor('old')}.${extension}`), then, then);
  journal.begin('new', attempt('Hello.', Date.now() + 2 * 24 * HOUR));
  expect(['old', 'recent'].map((key) => journal.attempts(key).length)).toEqual([0, 1]);
  expect(journal.ownStop('old')).toMatchObject(stop);
});

test('behind a stale index.lock one copy is queued however often it is tried, and arrives once that is gone', async () => {
  const { ws, run } = withEngine();
  const agent = inToolCall(ws, 'birch');
  mkdirSync(join(agent.indexLock, '..'), { recursive: true });
  writeFileSync(agent.indexLock, '');
  expect((await run('birch', '--message', 'Once.')).err).toMatch(/index\.lock.*is queued/);
  for (const flags of [['--message', 'Once.'], []])
    expect((await run('birch', ...flags)).err).toMatch(/index\.lock.*no second copy/);
  expect(agent.waitingMail()).toHaveLength(1);
  rmSync(agent.indexLock);
  expect(await run('birch', '--message', 'Other words.')).toMatchObject({ code: 0 });
  expect([copiesOf(agent, 'Once.'), copiesOf(agent, 'Other words.')]).toEqual([1, 1]);
});

test('mail that has moved into the transcript behind a stale index.lock is not sent again', async () => {
  const { ws, run } = withEngine();
  const agent = asked(ws, 'birch').leaveIndexLock();
  for (let time = 0; time < 2; time++)
    expect((await run('birch', '--message', 'Once.')).err).toContain('index.lock');
  expect([agent.waitingMail(), copiesOf(agent, 'Once.')]).toEqual([[], 1]);
  rmSync(agent.indexLock);
  expect(await run('birch', '--message', 'Once.')).toMatchObject({ code: 0 });
  expect(copiesOf(agent, 'Once.')).toBe(1);
});

test('words that are in the transcript unanswered are not said again, and --force says them', async () => {
  const { ws, run } = withEngine();
  const agent = asked(ws, 'birch');
  setScript(agent, Array(3).fill({ kind: 'crash', words: 'no adapter' }));
  for (let time = 0; time < 2; time++) await run('birch', '--message', 'Once.');
  expect(copiesOf(agent, 'Once.')).toBe(1);
  await run('birch', '--message', 'Once.', '--force');
  expect(copiesOf(agent, 'Once.')).toBe(2);
});

test('one stock message serves through any number of failed revivals', async () => {
  const { ws, run } = withEngine();
  const agent = inToolCall(ws, 'birch');
  setScript(agent, [{ kind: 'fail', error: { kind: 'auth', message: 'bad key' } }]);
  expect([(await run('birch')).code, (await run('birch')).code]).toEqual([1, 0]);
  expect(mailOf(agent)).toHaveLength(2);
});

test('where there is no resuming, an unfinished attempt holds a revival back until the model has answered', async () => {
  const world = new World();
  calling(world, 'a');
  const { a } = await world.verdicts();
  const now = world.clock.now();
  const plan = (text: string, earlier: string, reply: string | null, evenIfAlreadySent = false) =>
    planFor(
      a,
      { source: a.source, id: a.id, text, startedAt: now, evenIfAlreadySent },
      {
        attempts: [{ id: '1', ...attempt(earlier, now - HOUR, reply) }],
        receipt: null,
        queue: [],
        replyTarget: null,
        now,
      },
    );
  const withheld = { reason: 'may-have-been-sent' };
  const stock = suggestedMessage(a);
  expect(plan(stock, 'Drop it.', a.newestReply)).toMatchObject(withheld);
  expect(plan('Drop it.', 'Drop it.', a.newestReply)).toMatchObject(withheld);
  expect(plan('Drop it.', 'Drop it.', a.newestReply, true)).toBe('send');
  // The model has answered since, and the driver has died again.
  expect(plan('Drop it.', 'Drop it.', 'earlier')).toMatchObject(withheld);
  expect(plan('Other words.', 'Drop it.', 'earlier')).toBe('send');
  expect(plan(stock, stock, 'earlier')).toBe('send');
});

test('an ordinary message is held back only by the same words', async () => {
  const { world, ws } = withEngine();
  const agent = inToolCall(ws, 'busy');
  await holdLock(agent.inbox);
  const fleet = world.fleet();
  await fleet.settle();
  const reasons = [];
  for (const text of ['One.', 'Two.', 'One.']) {
    const request = {
      source: ws.path,
      id: agent.id,
      text,
      startedAt: Date.now(),
      isPlainMessage: true,
    };
    reasons.push((await revive(fleet, request, NO_PROMPTS)).reason);
  }
  expect(reasons).toEqual(['sent', 'sent', 'still-queued']);
});

test('a receipt from the last release still counts', async () => {
  const { world, ws, run } = withEngine();
  const [raced, queued] = [inToolCall(ws, 'raced'), inToolCall(ws, 'queued').deposit('Old words.')];
  const fleet = world.fleet();
  await fleet.settle();
  leaveReceipt(world, `${ws.path}#${raced.id}`, Date.now() - 1000);
  const request = { source: ws.path, id: raced.id, text: 'Go.', startedAt: Date.now() - 5000 };
  expect(await revive(fleet, request, NO_PROMPTS)).toMatchObject({ reason: 'sent-by-another' });

  leaveReceipt(world, `${ws.path}#${queued.id}`, Date.now() - HOUR + 10_000);
  expect(await run('queued')).toMatchObject({ code: 0 });
  expect(mailOf(queued).slice(1)).toEqual(['Old words.']);
});

test('a child is never resumed where its reply would then miss its parent', async () => {
  const { world, ws, run } = withEngine();
  const parent = answered(ws, 'boss');
  const child = inToolCall(ws, 'aide', { parent }).deposit('Old words.');
  setScript(child, [{ kind: 'answer', text: 'Mine.' }]);
  leaveReceipt(world, `${ws.path}#${child.id}`, Date.now() - HOUR + 10_000);
  for (const flags of [[], ['--no-message']])
    expect(await run('aide', ...flags)).toMatchObject({
      code: 1,
      err: expect.stringContaining('only a new message brings the reply back'),
    });
  expect(await run('aide', '--message', 'Report.')).toMatchObject({ code: 0 });
  await expect.poll(() => mailOf(parent)).toContain('Mine.');
});

test('after a reload, the journal and the transcript tell what became of a text', async () => {
  const world = new World();
  const agent = answered(world.workspace(), 'birch').backdate(0);
  const since = Date.now();
  agent.mail('Arrived.');
  const { fleet } = await world.watch();
  const [{ key, source, id }] = fleet.agents();
  for (const text of ['Arrived.', 'Lost sight of.'])
    new Journal(world.env).begin(key, attempt(text));
  const fates = ['Arrived.', 'Lost sight of.', 'Never begun.'].map((text) =>
    deliveryOf(fleet, { source, id }, text, since),
  );
  expect(await Promise.all(fates)).toEqual(['delivered', 'unknown', 'none']);
});

test('a stop that cannot be recorded is logged, since it may then read as a death', () => {
  const { machine, logged } = new World();
  const journal = new Journal({ XDG_STATE_HOME: '/dev/full' }, machine.log);
  journal.setOwnStop('a', { at: 1, endedAt: 2, run: null, queued: 0 });
  expect(logged).toEqual([expect.stringMatching('warn: Could not record the stop of a: ENOTDIR')]);
});
