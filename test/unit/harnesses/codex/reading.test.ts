import {
  appendFileSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { buildCodexHome } from '../../../../src/demo/codex';
import type { RolloutWriter } from '../../../../src/demo/codex-writer';
import { ThreadFold } from '../../../../src/harnesses/codex/fold';
import { FORMAT } from '../../../../src/harnesses/codex/format';
import { Session } from '../../../../src/harnesses/kit/session';
import { NO_LOG } from '../../../../src/system/log';
import { loadZstd } from '../../../../src/system/zstd';
import { calling, codexHome, prompted, rollout, summaryOf } from '../../../support/codex';
import { rawFrame } from '../../../support/frames';
import { settleFiles } from '../../../support/settle-files';
import { HOUR, World } from '../../../support/world';

const MB = 2 ** 20;

beforeAll(loadZstd);

function compress({ path }: RolloutWriter) {
  writeFileSync(`${path}.zst`, rawFrame(readFileSync(path)));
  rmSync(path);
  return `${path}.zst`;
}

async function foldOf(path: string) {
  const session = new Session(path, FORMAT, NO_LOG);
  await session.readToEnd();
  expect(session.problem).toBeNull();
  return session.fold;
}

test('any rollout reads the same from its ends, compressed or not, as whole', async () => {
  const steps = {
    tool: (log, tokens) => log.run('ls', '', tokens),
    call: (log, tokens) => log.call(`c${tokens}`, {}).record(tokens),
    answer: (log, tokens) => log.answer('Yes.', tokens),
    compaction: (log, tokens) =>
      log.answer('Summary.', tokens).row('compacted', {}).count(0, 20_000),
    mail: (log) => log.mail('/root', 'More.'),
  } satisfies Record<string, (log: RolloutWriter, tokens: number) => unknown>;
  const endings = {
    killed: () => undefined,
    ended: (log) => log.end(),
    overflowed: (log) => log.end({ message: 'Full.', codex_error_info: 'context_window_exceeded' }),
    aborted: (log) => log.event('turn_aborted'),
    rolledBack: (log) => log.end().event('thread_rolled_back', { num_turns: 1 }),
  } satisfies Record<string, (log: RolloutWriter) => unknown>;
  const turn = fc.tuple(
    fc.array(fc.constantFrom(...(Object.keys(steps) as (keyof typeof steps)[])), { maxLength: 3 }),
    fc.constantFrom(...(Object.keys(endings) as (keyof typeof endings)[])),
  );
  const world = new World();
  await fc.assert(
    fc.asyncProperty(fc.boolean(), fc.array(turn, { maxLength: 5 }), async (old, turns) => {
      const log = rollout(world, { old });
      let tokens = 30_000;
      for (const [names, ending] of turns) {
        log.prompt('Work.');
        for (const name of names) steps[name](log, (tokens += 5000));
        endings[ending](log);
      }
      const whole = new ThreadFold();
      for (const line of readFileSync(log.path, 'utf8').trim().split('\n'))
        whole.take(JSON.parse(line));
      expect(summaryOf(await foldOf(log.path))).toEqual(summaryOf(whole));
      expect(summaryOf(await foldOf(compress(log)))).toEqual(summaryOf(whole));
    }),
    { numRuns: 300 },
  );
});

test('a finished turn costs its last rows, and the instructions before the first prompt are not parsed', async () => {
  const log = rollout(new World()).message('developer', 'Instructions.').prompt('a');
  for (let step = 0; step < 200; step++) log.run('ls', '', 1000 + step);
  log.answer('Done.', 50_000).end();
  const take = vi.spyOn(ThreadFold.prototype, 'take');
  expect(await foldOf(log.path)).toMatchObject({ goal: 'a', reading: { window: 258_400 } });
  expect(take).toHaveBeenCalledTimes(5 + 4);
});

test('a turn that is longer than what is read of it is judged by its end', async () => {
  const world = new World();
  const long = (name: string, old = false) => {
    const log = prompted(world, name, { old });
    for (let step = 0; step < 40; step++) log.run('ls', 'x'.repeat(50_000), 9000 + step);
    return log;
  };
  const { turnId } = long('open').call('c1', {}).record(50_000);
  long('failed', true).end();
  long('compacted')
    .row('compacted', { message: 'x'.repeat(17 * MB) })
    .end();
  expect(await world.verdicts()).toMatchObject({
    open: {
      orphan: 'tool-window',
      newestRun: turnId,
      context: { tokens: 50_000, window: 258_400 },
    },
    failed: { cause: 'provider-error' },
    compacted: { state: 'resting' },
  });
});

test('one huge row, such as an image, hides nothing that came before it', async () => {
  const world = new World();
  const image = 'x'.repeat(2 * MB);
  const answered = (name: string) => prompted(world, name).answer('Yes.', 50_000).end();
  calling(world, 'parallel').call('c2', {}).result('c1', image);
  answered('prompt').prompt(image);
  answered('mail at rest').mail('/root/audit', image);
  const context = { tokens: 50_000, window: 258_400 };
  expect(await world.verdicts()).toMatchObject({
    parallel: { orphan: 'tool-window', context },
    prompt: { orphan: 'mail', context },
    'mail at rest': { state: 'resting', context },
  });
});

describe('a compressed rollout', () => {
  /** Writes one frame, in which each `null` stands for a line of 128 KB that takes a few bytes. */
  function writeFrame(path: string, parts: (Buffer | null)[]) {
    const block = (kind: number, size: number, body: Buffer) => {
      const header = Buffer.alloc(3);
      header.writeUIntLE((size << 3) | kind, 0, 3);
      return [header, body];
    };
    const raw = (bytes: Buffer) => block(0, bytes.length, bytes);
    const blankLine = [...block(2, 128 * 1024, Buffer.from(' ')), ...raw(Buffer.from('\n'))];
    const blocks = parts.flatMap((part) => (part ? raw(part) : blankLine));
    const [start, end] = [Buffer.from('28b52ffd0038', 'hex'), block(1, 0, Buffer.alloc(0))];
    writeFileSync(path, Buffer.concat([start, ...blocks, ...end]));
  }

  test('may be a frame of any size, and is read in slices', async () => {
    const world = new World();
    const log = prompted(world, 'a').answer('One.', 30_000).end();
    const head = readFileSync(log.path);
    rmSync(log.path);
    log.prompt('Two.').answer('Two.', 60_000).end();
    writeFrame(`${log.path}.zst`, [head, ...Array(800).fill(null), readFileSync(log.path)]);
    rmSync(log.path);

    const session = new Session(`${log.path}.zst`, FORMAT, NO_LOG);
    expect(session.read(0)).toBe(false);
    const fleet = world.fleet();
    await fleet.settle();
    expect(fleet.agents()).toMatchObject([
      { name: 'a', state: 'resting', context: { tokens: 60_000 } },
    ]);
    await session.readToEnd();
    expect(session.fold.turn?.id).toBe(log.turnId);
    const { history } = fleet.source(codexHome(world));
    expect((await history.usage(log.id)).map(({ tokens }) => tokens)).toEqual([30_000, 60_000]);
    expect((await history.inspect(log.id)).entries).toMatchObject([
      { kind: 'mail' },
      { kind: 'model' },
    ]);
  });

  test('is not read again at the next start-up', async () => {
    const world = new World();
    const log = prompted(world, 'a', { ageMs: 48 * HOUR });
    compress(log.run('ls', 'x'.repeat(20_000), 9000).call('c1', {}));
    await settleFiles();
    const first = await world.verdicts();
    const take = vi.spyOn(ThreadFold.prototype, 'take');
    expect(await world.verdicts()).toEqual(first);
    expect([first.a.orphan, take.mock.calls.length]).toEqual(['tool-window', 0]);
  });

  test('gives a fork its usage', async () => {
    const world = new World();
    const origin = prompted(world, 'origin').answer('One.', 30_000).end();
    const base = { thread_id: origin.id, end_byte_offset: statSync(origin.path).size };
    rollout(world, { header: { history_base: base } }).title('fork');
    compress(origin.prompt('Two.').answer('Two.', 60_000).end());
    expect((await world.verdicts()).fork.context.tokens).toBe(30_000);
  });

  test('is unreadable if it is cut short or corrupt, and the next one is still read', async () => {
    const world = new World();
    const damage = (name: string, change: (bytes: Buffer) => Buffer) => {
      const path = compress(calling(world, name).title(name));
      writeFileSync(path, change(readFileSync(path)));
    };
    damage('cut', (bytes) => bytes.subarray(0, -20));
    damage('corrupt', (bytes) => bytes.fill(0xff, 6, 9));
    damage('whole', (bytes) => bytes);
    const unreadable = (why: string) => ({
      cause: 'unreadable',
      words: { text: expect.stringContaining(why) },
    });
    expect(await world.verdicts()).toMatchObject({
      cut: unreadable('cut short'),
      corrupt: unreadable('corrupt'),
      whole: { cause: 'died' },
    });
  });
});

test('rows of any shape are passed over', async () => {
  const world = new World();
  const kinds = [
    'task_started',
    'task_complete',
    'token_count',
    'thread_rolled_back',
    'item_completed',
    'function_call',
    'message',
  ];
  const fields = [
    'info',
    'usage',
    'error',
    'item',
    'content',
    'arguments',
    'source',
    'rate_limits',
    'history_base',
    'num_turns',
  ];
  const row = fc.record({
    timestamp: fc.jsonValue(),
    type: fc.constantFrom(
      'session_meta',
      'event_msg',
      'response_item',
      'token_usage_record',
      'compacted',
    ),
    payload: fc.record({
      type: fc.constantFrom(...kinds),
      ...Object.fromEntries(fields.map((field) => [field, fc.jsonValue({ maxDepth: 2 })])),
    }),
  });
  for (const rows of fc.sample(fc.array(row, { minLength: 1 }), 100)) {
    const { path } = rollout(world);
    writeFileSync(path, '');
    for (const one of rows) appendFileSync(path, `${JSON.stringify(one)}\n`);
  }
  const fleet = world.fleet();
  await fleet.settle();
  expect(fleet.agents().filter(({ cause }) => cause !== 'unreadable')).toHaveLength(100);
  const { history } = fleet.source(codexHome(world));
  for (const { id } of fleet.agents()) await Promise.all([history.inspect(id), history.usage(id)]);
});

describe('the inspector', () => {
  test('shows prompts, thoughts, calls and endings, and none of what a subagent copied', async () => {
    const world = new World();
    const root = prompted(world, 'root');
    const log = root
      .subagent('audit', 'A', { subagent_history_start_ordinal: 2 })
      .message('user', 'Inherited.')
      .startTurn()
      .message('developer', 'Instructions.')
      .message('user', '<environment_context>\n</environment_context>')
      .mail('/root', 'Audit.')
      .think('Look first.')
      .item('custom_tool_call', {
        call_id: 'c1',
        name: 'exec',
        input: 'await tools.exec_command({"cmd":"echo \\"a\\""})',
      })
      .item('custom_tool_call_output', { call_id: 'c1', output: [{ text: 'Script failed' }] })
      .end({ message: 'Down.', codex_error_info: 'other' });
    const fleet = world.fleet();
    await fleet.settle();
    const { history } = fleet.source(codexHome(world));
    const { entries, evidence } = await history.inspect(log.id);
    expect(entries).toMatchObject([
      { kind: 'context' },
      { kind: 'mail', from: '/root', blocks: [{ text: 'Audit.' }] },
      { kind: 'model', blocks: [{ kind: 'thinking', text: 'Look first.' }] },
      { kind: 'model', blocks: [{ kind: 'call', id: 'c1', gist: 'echo "a"' }] },
      { kind: 'result', blocks: [{ id: 'c1', failed: true }] },
      { kind: 'gap', blocks: [{ text: 'Down.' }] },
    ]);
    expect(evidence).toContainEqual(['Loaded by', 'no process that can be seen']);
    expect(await history.log(log.id)).toMatchObject({
      text: expect.stringContaining('→ exec echo "a"'),
    });
  });

  test.each([false, true])('charts each call once, with old set to %s', async (old) => {
    const world = new World();
    const log = prompted(world, 'a', { old }).run('ls', '', 1000).count(1000);
    log.prompt('Go on.').count(1000).run('ls', '', 1000).row('compacted', {}).count(0, 500);
    log.answer('Done.', 3000).end();
    const fleet = world.fleet();
    await fleet.settle();
    expect(await fleet.source(codexHome(world)).history.usage(log.id)).toMatchObject([
      { tokens: 1000, window: 258_400, model: 'gpt-5.5', marks: [] },
      { tokens: 1000, marks: ['restart'] },
      { tokens: 3000, marks: ['compaction'] },
    ]);
  });
});

test("the demo's threads are finished, titled and measured", async () => {
  const world = new World();
  buildCodexHome(codexHome(world), join(world.home, 'projects'));
  const agents = Object.values(await world.verdicts());
  expect(agents.map(({ state, parent }) => `${state} ${parent !== null}`).sort()).toEqual([
    ...Array(3).fill('resting false'),
    'resting true',
  ]);
  expect(agents.filter(({ context, name, goal }) => !context.percent || name === goal)).toEqual([]);
  expect(readdirSync(join(world.home, 'projects'))).toHaveLength(2);
});
