import {
  copyFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import type { Entry } from '../../../../src/core/model/inspection';
import type { Observation } from '../../../../src/core/model/vocabulary';
import { Catalogue } from '../../../../src/harnesses/kit/catalogue';
import type { Format } from '../../../../src/harnesses/kit/format';
import { linesBefore, linesFromStart, type Line } from '../../../../src/harnesses/kit/lines';
import { SideFile } from '../../../../src/harnesses/kit/side-file';
import { createSource } from '../../../../src/harnesses/kit/source';
import type { JsonObject } from '../../../../src/system/json';
import { rawFrame } from '../../../support/frames';
import { settleFiles } from '../../../support/settle-files';
import { ToyLog } from '../../../support/toy-home';
import { FORMAT, PidFiles, TRANSCRIPT, ToyFold, observe } from '../../../support/toy/harness';
import { bytesRead } from '../../../support/usage';
import { World, scratch } from '../../../support/world';

const MB = 2 ** 20;

/** The toy's fold, with subagents, and a record of what it was given. */
class TestFold extends ToyFold {
  parentId: string | null = null;
  readonly reported = new Set<unknown>();
  readonly seen: unknown[] = [];

  override take(row: JsonObject) {
    super.take(row);
    if (typeof row.parent === 'string') this.parentId = row.parent;
    if (row.type === 'report') this.reported.add(row.text);
    this.seen.push(row.type);
  }
}

/** A source like the toy's, where a child owes nothing once it is reported, and `titles` names sessions. */
function setUp(changes: Partial<Format<TestFold>> = {}, staysOpen = false) {
  const world = new World();
  const { log } = world.machine;
  const home = join(world.home, '.toy');
  const format = { ...FORMAT, createFold: () => new TestFold(), ...changes } as Format<TestFold>;
  const catalogue = new Catalogue({ root: join(home, 'turns'), format, log, staysOpen });
  const liveness = new PidFiles(join(home, 'drivers'));
  const titles = new SideFile(
    join(home, 'titles'),
    (text) => new Map(Object.entries<string>(JSON.parse(text || '{}'))),
    log,
  );
  const observed: string[] = [];
  const source = createSource({
    label: 'toy',
    catalogue,
    liveness,
    sideFiles: [titles],
    observe(session, lookup) {
      const { id, fold } = session;
      observed.push(id);
      const base = observe(session, liveness.pids.get(id));
      const settled = base.debt && fold.parentId && lookup(fold.parentId)?.fold.reported.has(id);
      const name = titles.values.get(id) ?? base.name;
      return { ...base, name, parent: catalogue.parentOf(id), debt: settled ? null : base.debt };
    },
    transcript: TRANSCRIPT,
    sender: { route: () => Promise.reject(new Error('Unexpected message.')) },
  });
  const agents: Record<string, Observation> = {};
  const poll = async () => {
    observed.length = 0;
    const result = await source.poller.poll({ pollId: 0, confirm: new Set() });
    for (const agent of result.changed) agents[agent.id] = agent;
    for (const id of result.removed) Reflect.deleteProperty(agents, id);
    return result;
  };
  const create = (id: string, options = {}) => new ToyLog(world.home, id, options);
  const drive = (id: string) => {
    mkdirSync(join(home, 'drivers'), { recursive: true });
    writeFileSync(join(home, 'drivers', id), String(process.pid));
  };
  return { world, home, catalogue, source, agents, observed, poll, create, drive };
}

test('lines come out the same from either end, with their offsets, and a torn tail is left out', () => {
  const path = join(scratch(), 'log');
  const line = fc.tuple(
    fc.constantFrom('', 'a', 'é'),
    fc.constantFrom(0, 1, 8191, 32_767, 40_000, 600_000),
  );
  fc.assert(
    fc.property(fc.array(line, { maxLength: 6 }), line, (whole, torn) => {
      const texts = whole.map(([text, count]) => text.repeat(count));
      const file = texts.map((text) => `${text}\n`).join('') + torn[0].repeat(torn[1]);
      writeFileSync(path, file);
      const copy = ({ text, start, end }: Line) => ({ text: text.trim(), start, end });
      const forwards = Array.from(linesFromStart(path), copy);
      expect(forwards.map(({ text }) => text)).toEqual(texts);
      const backwards = Array.from(linesBefore(path, Buffer.byteLength(file)), copy);
      expect(backwards.reverse()).toEqual(forwards);
    }),
    { numRuns: 60 },
  );
});

test('a file that shrinks while it is read backwards yields no mixed-up line', () => {
  const path = join(scratch(), 'log');
  writeFileSync(path, `${'x'.repeat(100_000)}\nlast\n`);
  const lines = linesBefore(path, statSync(path).size);
  expect(lines.next().value.text).toBe('last\n');
  truncateSync(path, 10);
  expect(() => lines.next()).toThrow('shrank');
});

describe('a log that is read tail first', () => {
  const noteSkips: Partial<Format<TestFold>> = {
    tailFirst: {
      findStart: () => (row) => row.type === 'prompt',
      skipped: (fold, midTurn) => fold.seen.push(midTurn ? 'mid-turn' : 'skipped'),
    },
  };

  test('gives its first row and newest turn, and then each row that is added', async () => {
    const { catalogue, create, poll } = setUp(noteSkips);
    const log = create('a').turn().turn().add('prompt').add('call').add('title');
    create('short').turn();
    await poll();
    log.add('reply');
    await poll();
    await poll();
    expect(catalogue.require('a').fold.seen).toEqual(
      'session skipped prompt call title reply'.split(' '),
    );
    expect(catalogue.require('short').fold.seen).toEqual(['session', 'prompt', 'reply']);
  });

  test('gives as much of its start as the fold asks for', async () => {
    const needsMoreHead = ({ promptedAt }: TestFold) => promptedAt === null;
    const { catalogue, create, poll } = setUp({
      tailFirst: { ...noteSkips.tailFirst!, needsMoreHead },
    });
    create('a').add('title').turn().turn().add('prompt');
    await poll();
    expect(catalogue.require('a').fold.seen).toEqual(
      'session title prompt skipped prompt'.split(' '),
    );
  });

  test.each([
    ['short', 1, 'skipped'],
    ['very long', 5000, 'mid-turn'],
  ])('of 1 GB, with a %s last turn, is judged from under 2 MB', async (_, calls, mark) => {
    const { catalogue, agents, create, poll } = setUp(noteSkips);
    const log = create('a');
    truncateSync(log.path, 1024 * MB);
    log
      .write('\n')
      .add('prompt')
      .write(log.line('call', 'x'.repeat(1000)).repeat(calls));
    const before = bytesRead();
    await poll();
    expect(bytesRead() - before).toBeLessThan(2 * MB);
    expect(agents.a).toMatchObject({ name: 'a', debt: { shape: 'tool-window' } });
    expect(catalogue.require('a').fold.seen[1]).toBe(mark);
  });

  test('is observed just as one that is read whole', async () => {
    const types = fc.array(fc.constantFrom('prompt', 'call', 'reply', 'title'), { maxLength: 8 });
    const [tailFirst, whole] = [setUp(), setUp({ tailFirst: undefined })];
    for (const [index, rows] of fc.sample(types, 100).entries()) {
      const log = tailFirst.create(`s${index}`);
      for (const type of rows) log.add(type);
      copyFileSync(log.path, whole.create(log.id).path);
    }
    await Promise.all([tailFirst.poll(), whole.poll()]);
    for (const [id, agent] of Object.entries(whole.agents))
      expect(tailFirst.agents[id]).toEqual({
        ...agent,
        log: expect.any(String),
        changedAt: agent.newestEntry ? agent.changedAt : expect.any(Number),
      });
  });

  test('is searched past the usual limit for its newest message', async () => {
    const { agents, create, poll } = setUp();
    const log = create('a').turn().add('prompt').add('call');
    log.write(log.line('snapshot', 'x'.repeat(100_000)).repeat(30));
    await poll();
    expect(agents.a.debt?.shape).toBe('tool-window');
  });

  test('is unreadable, and not at rest, while no message is within reach', async () => {
    const { source, agents, create, poll } = setUp();
    const log = create('a').add('prompt').add('call');
    log.write(log.line('snapshot', 'x'.repeat(MB)).repeat(17));
    await poll();
    expect(agents.a.fault?.cause).toBe('unreadable');
    expect(source.poller.explain('a')?.text).toContain('its last 16 MB hold no message');
    log.turn();
    await poll();
    expect(agents.a).toMatchObject({ fault: null, endedCleanly: true });
  });
});

test.each([
  ['from its end', {}],
  ['from its start', { tailFirst: undefined }],
])('a log that is read %s is unreadable while every line is skipped', async (_, format) => {
  const { source, agents, create, poll } = setUp(format);
  const log = create('a').add('prompt');
  const text = readFileSync(log.path, 'utf8');
  writeFileSync(log.path, text, 'utf16le');
  await poll();
  expect(source.poller.explain('a')?.text).toContain('none of its lines is a JSON object in UTF-8');
  log.write(`\n${text}`);
  await poll();
  expect(agents.a).toMatchObject({ fault: null, debt: { shape: 'mail' } });
});

describe('a torn line in the middle', () => {
  const tear = (log: ToyLog) => log.add('prompt').write('{"type":"rep\n').add('call', 'secret');

  test('is skipped, and logged once without its text', async () => {
    const { world, source, agents, create, poll } = setUp();
    const log = tear(create('a'));
    await poll();
    tear(log).add('reply', 'Done.', { tokens: 7 });
    await poll();
    await poll();
    expect(agents.a).toMatchObject({ endedCleanly: true, fault: null });
    expect(world.logged).toEqual([`warn: Skipped a line of ${log.path}: it is not valid JSON.`]);
    expect((await source.history.inspect('a')).entries).toHaveLength(5);
    expect(await source.history.usage('a')).toMatchObject([{ tokens: 7 }]);
  });

  test('makes the session unreadable if the format says so', async () => {
    const { source, agents, create, poll } = setUp({ badLines: { fatal: (_, why) => why } });
    tear(create('a'));
    await poll();
    expect(agents.a).toMatchObject({ debt: null, fault: { cause: 'unreadable' } });
    expect(source.poller.explain('a')?.text).toBe('a.jsonl cannot be read: it is not valid JSON');
  });
});

test('a log is followed through a torn tail, a shrink, a rewrite, a move, compression and deletion', async () => {
  const { home, agents, create, poll } = setUp();
  const log = create('a').turn();
  const shape = async () => {
    expect([...(await poll()).removed, ...(await poll()).removed]).toEqual([]);
    return agents.a.debt?.shape ?? 'none';
  };
  const size = statSync(log.path).size;
  const prompt = log.line('prompt');
  log.write(prompt.slice(0, 9));
  expect(await shape()).toBe('none');
  log.write(prompt.slice(9));
  expect(await shape()).toBe('mail');
  truncateSync(log.path, size);
  expect(await shape()).toBe('none');
  writeFileSync(log.path, '');
  log.add('session').add('prompt', 'x'.repeat(size)).add('call');
  expect(await shape()).toBe('tool-window');

  const moved = join(home, 'turns/2027/a.jsonl');
  mkdirSync(dirname(moved));
  renameSync(log.path, moved);
  expect([await shape(), agents.a.log]).toEqual(['tool-window', moved]);
  writeFileSync(`${moved}.zst`, rawFrame(readFileSync(moved)));
  rmSync(moved);
  expect([await shape(), agents.a.log]).toEqual(['tool-window', `${moved}.zst`]);
  rmSync(`${moved}.zst`);
  expect((await poll()).removed).toEqual(['a']);
});

describe('a copy that was taken in the middle of a turn', () => {
  function copyMidTurn(log: ToyLog) {
    const copy = join(dirname(log.path), '../a.jsonl');
    copyFileSync(log.add('prompt').path, copy);
    log.add('reply');
    return copy;
  }

  test('gives way to the original, though its date is newer', async () => {
    const { agents, create, poll } = setUp();
    const log = create('a');
    copyMidTurn(log);
    await poll();
    expect(agents.a).toMatchObject({ log: log.path, debt: null });
  });

  test('is not reported while the original has yet to be read', async () => {
    let now = 0;
    vi.spyOn(performance, 'now').mockImplementation(() => now);
    // Each log takes up the whole of a poll's time.
    const createFold = () => Object.assign(new TestFold(), { reachedEnd: () => (now += 1000) });
    const { create, poll } = setUp({ createFold }, true);
    copyMidTurn(create('a'));
    await settleFiles();
    expect(await poll()).toMatchObject({ partial: true, changed: [] });
    const later = [...(await poll()).changed, ...(await poll()).changed];
    expect(later).toMatchObject([{ id: 'a', debt: null }]);
  });
});

test.each([
  ['from its end', {}, false],
  ['from its start', { tailFirst: undefined }, false],
  ['as one zstd frame', {}, true],
])('the pages of a log that is read %s hold each entry once', async (_, format, compress) => {
  const { source, create, poll } = setUp(format);
  const log = create('a');
  const texts = Array.from({ length: 230 }, (_, index) => `${index} ${'é'.repeat(300)}`);
  log.write(texts.map((text) => `${log.line('prompt', text)}\n${log.line('title')}`).join(''));
  if (compress) {
    writeFileSync(`${log.path}.zst`, rawFrame(readFileSync(log.path)));
    rmSync(log.path);
  }
  await poll();
  let page: { entries: Entry[]; older: number | null } = await source.history.inspect('a');
  const entries = [...page.entries];
  expect(entries.length).toBeLessThanOrEqual(100);
  while (page.older !== null) {
    page = await source.history.olderEntries('a', page.older);
    entries.unshift(...page.entries);
  }
  expect(entries.map(({ blocks }) => blocks[0].text)).toEqual(texts);
  const positions = entries.map(({ position }) => position);
  expect(positions).toEqual([...new Set(positions)].sort((a, b) => a - b));
});

describe('the newest page of a log that is read from its end', () => {
  test('stops at a line that is too long to read', async () => {
    const { source, create, poll } = setUp();
    const log = create('a');
    truncateSync(log.path, 100 * MB);
    log.write('\n').turn();
    await poll();
    expect((await source.history.inspect('a')).entries).toHaveLength(2);
  });

  test('is not used up by a long torn line', async () => {
    const { source, create, poll } = setUp();
    create('a')
      .turn()
      .write('x'.repeat(9 * MB));
    await poll();
    expect((await source.history.inspect('a')).entries).toHaveLength(2);
  });

  test('says on the log page why the file cannot be read', async () => {
    const { source, create, poll } = setUp();
    const { path } = create('a');
    rmSync(path);
    mkdirSync(path);
    await poll();
    expect(await source.history.log('a')).toMatchObject({
      text: expect.stringContaining('it is not a regular file'),
    });
  });
});

test('usage that is asked for twice at once counts each call once', async () => {
  const { source, create, poll } = setUp();
  const log = create('a').turn().turn();
  await poll();
  await Promise.all([source.history.usage('a'), source.history.usage('a')]);
  log.turn();
  expect(await source.history.usage('a')).toHaveLength(3);
});

describe('among hundreds of old sessions in folders by date', () => {
  async function crowd(changes: Partial<Format<TestFold>> = {}) {
    const setting = setUp(changes);
    const logs = Array.from({ length: 400 }, (_, index) => {
      const log = setting.create(`s${index}`, { day: `2026/${index % 12}/${index}` }).turn();
      utimesSync(dirname(log.path), 1000 + index, 1000 + index);
      return log;
    });
    await setting.poll();
    await setting.poll();
    return { ...setting, logs };
  }

  test('one that is resumed shows at the next poll, even if it writes only after its driver is seen', async () => {
    const { logs, agents, observed, poll, drive } = await crowd();
    drive('s9');
    await poll();
    logs[9].add('prompt');
    await poll();
    expect(agents.s9.driver.kind).toBe('alive');
    expect(observed.length).toBeLessThan(50);
  });

  test('one that liveness names is found at once in an old folder', async () => {
    const { agents, create, poll, drive } = await crowd();
    create('new', { day: '2026/9/9' }).add('prompt');
    drive('new');
    await poll();
    expect(agents.new.driver.kind).toBe('alive');
  });

  test('a subagent of a driven session is found at once in an old folder', async () => {
    const { agents, create, poll, drive } = await crowd({
      subagentFolders: (path) => [dirname(path)],
    });
    drive('s9');
    await poll();
    create('child', { day: '2026/9/9', header: { parent: 's9' } });
    await poll();
    expect(agents.child.parent).toBe('s9');
  });

  test('a first subagent is found at once, in a folder that is made for it', async () => {
    const { agents, create, poll, drive } = await crowd({
      subagentFolders: (path) => [join(dirname(path), '1/2')],
    });
    drive('s9');
    await poll();
    create('child', { day: '2026/9/9/1/2', header: { parent: 's9' } });
    await poll();
    expect(agents.child.parent).toBe('s9');
  });

  test('a birth has no other session read or observed, and an idle poll none at all', async () => {
    const { observed, create, poll } = await crowd();
    for (let polls = 0; polls < 11; polls++) await poll();
    expect(observed).toEqual([]);
    create('new', { day: '2026/3/399' }).turn();
    const before = bytesRead();
    await poll();
    expect(observed).toEqual(['new']);
    expect(bytesRead() - before).toBeLessThan(4096);
  });
});

test("a subagent's verdict follows its parent's log, and its parent's coming and going", async () => {
  const { agents, observed, create, poll } = setUp();
  create('child', { header: { parent: 'parent' } }).add('prompt');
  create('finished', { header: { parent: 'parent' } }).turn();
  await poll();
  expect(agents.child).toMatchObject({ parent: null, debt: { shape: 'mail' } });
  const parent = create('parent').add('prompt');
  await poll();
  expect([agents.child.parent, agents.finished.parent]).toEqual(['parent', 'parent']);
  for (let polls = 0; polls < 3; polls++) await poll();
  parent.add('report', 'child');
  await poll();
  expect(agents.child.debt).toBeNull();
  expect(observed).toContain('child');
  rmSync(parent.path);
  await poll();
  expect(agents.child).toMatchObject({ parent: null, debt: { shape: 'mail' } });
});

test('a side file changes the sessions that it names, and a corrupt one is logged and passed over', async () => {
  const { world, home, agents, create, poll } = setUp();
  create('a').turn();
  create('b').turn();
  await poll();
  writeFileSync(join(home, 'titles'), '{"a":"Scout"}');
  expect((await poll()).changed).toMatchObject([{ id: 'a', name: 'Scout' }]);
  writeFileSync(join(home, 'titles'), '{');
  await poll();
  expect(agents.a.name).toBe('a');
  expect(world.logged).toEqual([expect.stringMatching(/^warn: Passed over .*titles/)]);
});
