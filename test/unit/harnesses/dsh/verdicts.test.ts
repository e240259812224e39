import {
  appendFileSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { unreadable } from '../../../support/agents';
import { blank, calling, childOf, dshHome, prompted, requestsOf } from '../../../support/dsh';
import { rawFrame } from '../../../support/frames';
import { bytesRead } from '../../../support/usage';
import { World, byName, holdLock } from '../../../support/world';

describe.each([
  [0, 'zstd'],
  [1, 'plain'],
  [3, 'plain'],
  [4, 'zstd'],
])('format v%s, %s', (version, encoding) => {
  test('each ending has its verdict', async () => {
    const world = new World();
    const format = { version, frame: encoding === 'zstd' ? rawFrame : undefined };
    const done = (title: string) => prompted(world, title, format).reply({ text: 'Done.' });
    done('done').event('future/event').end();
    prompted(world, 'mail', format);
    calling(world, 'call', format);
    calling(world, 'reply', format)
      .result('c1', 'ok')
      .event('user/message', { role: 'user', source: { kind: 'plugin' } }, 'append');
    calling(world, 'repaired', format).result('c1', 'lost', true).end('interrupted');
    prompted(world, 'refused', format).end('error', {
      error: { message: 'no', code: 'AUTH', status: 401 },
    });
    prompted(world, 'busy', format).end('error', {
      error: { message: 'api key limit', code: 'RATE_LIMIT' },
    });
    prompted(world, 'quoting', format).end('error', {
      error: { message: 'authentication', code: 'MALFORMED_RESPONSE' },
    });
    prompted(world, 'backing off', format).event('llm/retry', {
      failure: { message: 'overloaded' },
    });
    done('cut').end('max-tokens');
    prompted(world, 'cancelled', format)
      .queue('Earlier.')
      .end('aborted', { reason: { kind: 'user' } });
    prompted(world, 'recalled', format).end('aborted').queue('Later.');
    done('context').end().queue('Note.', { kind: 'plugin' }, 'next-step');
    expect(await world.verdicts()).toMatchObject({
      done: { state: 'resting', orphan: null, attention: false },
      mail: { state: 'stopped', orphan: 'mail', cause: 'died' },
      call: { orphan: 'tool-window', debt: { calls: [{ tool: 'bash', input: 'make' }] } },
      reply: { orphan: 'reply' },
      repaired: { state: 'stopped', orphan: 'reply', cause: 'died' },
      refused: { orphan: 'mail', cause: 'refused', words: { text: 'no' } },
      busy: { cause: 'provider-error' },
      quoting: { cause: 'provider-error' },
      'backing off': { cause: 'died', words: { text: 'overloaded' } },
      cut: { state: 'stopped', orphan: null, cause: 'truncated' },
      cancelled: { orphan: 'inbox', cause: 'stopped', attention: false },
      recalled: { orphan: 'inbox', cause: null, attention: true },
      context: { orphan: null },
    });
  });
});

test('subagents nest, forks stay roots, and archived and unused sessions are hidden', async () => {
  const world = new World();
  const parent = prompted(world, 'parent').end();
  prompted(world, 'inherited title', childOf(parent))
    .event('subagent/descriptor', { label: 'child' })
    .end();
  prompted(world, 'fork', { header: { parentSession: parent.id, seedLength: 100 } })
    .end()
    .queue("The origin's mail.");
  const unused = blank(world);
  mkdirSync(join(dshHome(world), 'storages'));
  writeFileSync(
    join(dshHome(world), 'storages/workspace.json'),
    `\ufeff{"global":\r\n{"archivedSessionIds":["${parent.id}"]}}`,
  );
  expect(await world.verdicts()).toMatchObject({
    parent: { hidden: true },
    child: { parent: parent.id, hidden: true },
    fork: { parent: null, hidden: false, orphan: null },
    [unused.id]: { state: 'resting', hidden: true },
  });
  expect(JSON.parse((await world.cli('status', '--json')).out).agents).toHaveLength(4);
});

test('a log that cannot be trusted is unreadable, even under a driver', async () => {
  const world = new World();
  const repeated = prompted(world, 'repeated', { version: 3 });
  repeated.seq -= 2;
  await holdLock(repeated.event('step/start').lockPath);
  const skipped = prompted(world, 'skipped');
  skipped.seq += 2;
  skipped.event('step/start');
  const newer = prompted(world, 'old copy').end();
  writeFileSync(join(dirname(newer.path), 'session.v5.jsonl'), 'anything\n');
  appendFileSync(prompted(world, 'junk').path, 'not a frame at all');
  appendFileSync(prompted(world, 'garbled').path, rawFrame(Buffer.from('{"type":\n')));
  const runs = Array.from({ length: 1000 }, (_, index) =>
    Buffer.from([index === 999 ? 3 : 2, 0, 16, 32]),
  );
  appendFileSync(
    prompted(world, 'bomb').path,
    Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38]), ...runs]),
  );
  const untrusted = (text: string) => ({ ...unreadable(text), orphan: null });
  expect(await world.verdicts()).toMatchObject({
    repeated: untrusted('seq 6 is repeated where 8 was due'),
    skipped: untrusted('seq skips from 7 to 10'),
    [newer.id]: untrusted('its format is v5'),
    junk: untrusted('not a zstd frame'),
    garbled: untrusted('not valid JSON'),
    bomb: untrusted('expands past the limit of 64 MB'),
  });
});

test('a log is followed through a torn tail, a rewrite in place, and its deletion', async () => {
  const world = new World();
  const log = calling(world, 'a');
  const fleet = world.fleet();
  const orphan = async () => (await fleet.settle(), byName(fleet).a?.orphan);
  const whole = statSync(log.path).size;
  const bytes = readFileSync(log.result('c1', 'ok').path);
  truncateSync(log.path, bytes.length - 5);
  expect(await orphan()).toBe('tool-window');
  appendFileSync(log.path, bytes.subarray(-5));
  expect(await orphan()).toBe('reply');
  truncateSync(log.path, whole);
  log.seq--;
  log.result('c1', 'a longer result than before').end();
  expect(await orphan()).toBeNull();
  rmSync(dirname(log.path), { recursive: true });
  expect(await orphan()).toBeUndefined();
});

test('a broken log is not read again as it grows, but is once it has been mended', async () => {
  const world = new World();
  const log = calling(world, 'a', { frame: undefined }).result('c1', 'x'.repeat(2 ** 22));
  log.seq += 2;
  log.event('step/start');
  const fleet = world.fleet();
  const cause = async () => (await fleet.settle(), byName(fleet).a.cause);
  expect(await cause()).toBe('unreadable');
  const before = bytesRead();
  log.event('step/end');
  expect(await cause()).toBe('unreadable');
  expect(bytesRead() - before).toBeLessThan(2 ** 21);
  const text = readFileSync(log.path, 'utf8');
  writeFileSync(log.path, text.replace('"seq":12,', '"seq":10,').replace('"seq":13,', '"seq":11,'));
  expect(await cause()).toBe('died');
});

test('a held lock drives only an open turn, and an approval or question under it is waiting', async () => {
  const world = new World();
  const logs = [
    calling(world, 'working', { version: 3 }),
    prompted(world, 'streaming', { version: 3 }),
    calling(world, 'approval', { version: 3 }).event('approval/asked', {
      id: 'a',
      callId: 'c1',
      reason: 'risky',
    }),
    calling(world, 'question', { version: 3 }, 'ask_user_question'),
    prompted(world, 'idle', { version: 3 }).end(),
    prompted(world, 'refused', { version: 3 }).end('error', {
      error: { message: 'no', status: 403 },
    }),
  ];
  for (const { lockPath } of logs) await holdLock(lockPath);
  expect(await world.verdicts()).toMatchObject({
    working: { state: 'working', attention: false },
    streaming: { state: 'streaming' },
    approval: { state: 'waiting', attention: true, orphan: null, wait: { reason: 'risky' } },
    question: { state: 'waiting', attention: true },
    idle: { state: 'resting' },
    refused: { state: 'stopped', cause: 'refused' },
  });
});

test('the decoded end of the log stands in for driver.log', async () => {
  const world = new World();
  const log = calling(world, 'a').result('c1', '\x1b[31mbuilt\x1b[0m').nextStep();
  log.row({
    type: 'text-chunks',
    seq0: log.seq,
    time0: 1,
    data: { dt: [1], texts: ['Half a ', 'sentence'] },
  });
  const fleet = world.fleet();
  await fleet.settle();
  const page = await fleet.source(dshHome(world)).history.log(log.id);
  if (page.kind !== 'page') throw new Error('It opened the compressed file.');
  expect(page.text).toMatch(/Look after a\.[^]*→ bash \{"command":"make"\}[^]* {4}built\n/);
  expect(page.text.split('\n').slice(page.line).join('\n')).toMatch(
    /unfinished reply\n {4}Half a sentence\n$/,
  );
});

test('the history tells what really changed, and a step with no header is reported', async () => {
  const world = new World();
  const log = prompted(world, 'a')
    .reply({ text: 'One.' })
    .nextStep()
    .header('change')
    .reply({ text: 'Two.' })
    .end();
  log.event('session/end-seed').prompt('Again.').reply({ text: 'Three.' });
  log.nextStep().header('resume', { model: 'other', system: 'New.', tools: ['read'] });
  const fleet = world.fleet();
  await fleet.settle();
  const { headers, steps, body } = await requestsOf(fleet, dshHome(world), log.id);
  expect((await headers()).map(({ detail }: any) => detail)).toEqual([
    'model demo-chat-4',
    'nothing changed',
    'model demo-chat-4 → other · system prompt · tools +read −bash',
  ]);
  expect(steps.map(({ description }: any) => !description.includes('no header'))).toEqual([
    true,
    true,
    false,
    true,
  ]);
  await expect(body(2)).rejects.toThrow('cannot be rebuilt');
  expect((await body(1)).messages.map(({ content }: any) => content)).toEqual([
    'You are a coding agent.',
    'Look after a.',
    'One.',
  ]);
});

test('the request that follows an overflow and a compaction is an attempt of its own', async () => {
  const world = new World();
  const log = prompted(world, 'a').event('assistant/chunk', {
    chunk: { type: 'finish', reason: { kind: 'error' } },
  });
  log.event(
    'user/message',
    { role: 'user', content: [{ type: 'text', text: 'Summary.' }] },
    { op: 'replace', start: 4, end: 4 },
  );
  log.event('assistant/chunk', { chunk: { type: 'block-start' } }).reply({ text: 'Done.' });
  const fleet = world.fleet();
  await fleet.settle();
  const { steps, body } = await requestsOf(fleet, dshHome(world), log.id);
  const prompts = await Promise.all(
    steps.map(async ({ value }: any) => (await body(value)).messages[1].content),
  );
  expect(prompts).toEqual(['Look after a.', 'Summary.']);
});
