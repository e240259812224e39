import { once } from 'node:events';
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { search, type SearchRequest } from '../../../../src/core/history/search';
import type { Entry } from '../../../../src/core/model/inspection';
import { DEFAULT_SETTINGS, type Settings } from '../../../../src/core/model/settings';
import { Fleet } from '../../../../src/core/monitor/fleet';
import { Journal } from '../../../../src/core/revive/journal';
import { compact } from '../../../../src/demo/litany/compaction';
import { ClaudeWorld } from '../../../support/claude';
import * as codex from '../../../support/codex';
import * as dsh from '../../../support/dsh';
import { rawFrame } from '../../../support/frames';
import { deployed } from '../../../support/iterate';
import { asked } from '../../../support/litany';
import { RECORDINGS, unpackRecording } from '../../../support/recordings';
import { ToyLog } from '../../../support/toy-home';
import { Toy } from '../../../support/toy/harness';
import { HOUR, World } from '../../../support/world';

async function run(fleet: Fleet, text: string, request: Partial<SearchRequest> = {}) {
  const steps = [];
  for await (const step of search(fleet, { text, since: -Infinity, limit: 1000, ...request }))
    steps.push(step);
  const matches = steps.flatMap((step) => step.matches);
  return {
    steps,
    matches,
    excerpts: matches.map(({ excerpt }) => excerpt),
    reasons: steps.flatMap((step) => step.unsearched.map(({ reason }) => reason)),
    limited: steps.at(-1)!.limited,
  };
}

/** An agent named scout says each of `said`, then runs `command` and gets `output`. */
interface Script {
  said: string[];
  command: string;
  output: string;
}

function compress(path: string) {
  writeFileSync(`${path}.zst`, rawFrame(readFileSync(path)));
  rmSync(path);
}

function inCodex({ said, command, output }: Script) {
  const world = new World();
  const log = codex.prompted(world, 'Go.').title('scout');
  for (const text of said) log.message('assistant', text);
  log.call('id_7', { command }).result('id_7', output);
  return { world, log };
}

function inDsh({ said, command, output }: Script, options = {}) {
  const world = new World();
  const log = dsh.blank(world, options).prompt('Go.').title('scout');
  for (const text of said) log.reply({ text, tokens: 900 });
  log.reply({ calls: [{ id: 'id_7', name: 'bash', input: { command } }], tokens: 900 });
  log.result('id_7', output);
  return () => world.fleet();
}

function inLitany({ said, command, output }: Script) {
  const world = new World();
  const agent = asked(world.workspace(), 'scout', { goal: 'Go.' });
  const files = said.map((content, index) => [
    `messages/${index + 2}-m.json`,
    JSON.stringify({ content }),
  ]);
  if (said.length > 0) agent.commit('grow', Object.fromEntries(files));
  agent.reply({ calls: [{ id: 'id_7', name: 'bash', input: { command } }] });
  agent.toolResult('id_7', output);
  return { world, agent };
}

/** Each writes the script, and returns a maker of fleets that see it. */
const HARNESSES: Record<string, (script: Script) => (() => Fleet) | Promise<() => Fleet>> = {
  claude({ said, command, output }) {
    const world = new ClaudeWorld();
    const log = world.session('Go.');
    for (const text of said) log.reply({ text });
    log.reply({ calls: [{ id: 'id_7', name: 'Bash', input: { command } }] });
    log.result('id_7', output).title('scout');
    return () => world.fleet();
  },
  codex(script) {
    const { world } = inCodex(script);
    return () => world.fleet();
  },
  'compressed codex'(script) {
    const { world, log } = inCodex(script);
    compress(log.path);
    return () => world.fleet();
  },
  dsh: (script) => inDsh(script, { frame: undefined }),
  'compressed dsh': (script) => inDsh(script, { version: 4 }),
  litany(script) {
    const { world } = inLitany(script);
    return () => world.fleet();
  },
  'litany without its worktree'(script) {
    const { world, agent } = inLitany(script);
    rmSync(agent.worktree, { recursive: true });
    return () => world.fleet();
  },
  async iterate({ said, command, output }) {
    const { world, server, remote } = await deployed('B');
    const agent = server.spawn('shop', 'scout');
    for (const content of said)
      agent.append('agents/context-added', { role: 'assistant', content });
    agent.append('capability-host/script-run-requested', { executionId: 'id_7', code: command });
    const settlement = { status: 'succeeded', result: { stdout: output } };
    agent.append('capability-host/script-run-settled', { executionId: 'id_7', settlement });
    return () => world.fleet({ remotes: [remote] });
  },
  toy({ said, command, output }) {
    const { home, machine } = new World();
    const log = new ToyLog(home, 'scout');
    for (const text of said) log.add('reply', text);
    log.add('call', command).add('reply', output);
    return () => new Fleet([new Toy(machine)], machine, new Journal(machine.env), DEFAULT_SETTINGS);
  },
};

describe.each(Object.keys(HARNESSES))('in %s', (harness) => {
  test('text is found in messages, calls and results, and nowhere else', async () => {
    const fleet = await HARNESSES[harness]({
      said: ['ÜBER die Straße, ΟΔΟΣ 🎈', 'First line\nsecond (line)', 'a.c costs $5'],
      command: 'grep "a\\b" C:\\temp',
      output: `${'filler '.repeat(9000)}far \x1b[31merror\x1b[0m: out\r\nof room`,
    });
    const expected = {
      'über die straße': 'ÜBER die Straße',
      'u\u0308ber': 'ÜBER',
      'οδος 🎈': 'ΟΔΟΣ 🎈',
      'line\nsecond (line)': 'First line second (line)',
      'A.C costs $': 'a.c costs $5',
      'GREP "a\\b" c:\\t': 'grep "a\\b" C:\\temp',
      'far error: out\nof': 'far error: out of room',
    };
    for (const [text, excerpt] of Object.entries(expected)) {
      const { matches, reasons } = await run(fleet(), text);
      expect([text, matches, reasons]).toMatchObject([
        text,
        [{ name: 'scout', excerpt: expect.stringContaining(excerpt) }],
        [],
      ]);
    }
    for (const text of ['id_7', 'content', 'command"', 'type', 'nsecond', 'a.. costs', '31m'])
      if (harness !== 'iterate' || !/nsecond|31m/.test(text))
        expect([text, (await run(fleet(), text)).excerpts]).toEqual([text, []]);
  });

  test('a match leads to its entry, and pages lead from there to both ends', async () => {
    const said = Array.from({ length: 230 }, (_, index) => `Reply ${index}.`);
    const makeFleet = await HARNESSES[harness]({ said, command: 'make', output: 'built' });
    const fleet = makeFleet();
    await fleet.settle();
    const textsOf = (entries: Entry[]) => entries.map(({ blocks }) => blocks[0].text);
    for (const text of [said[0], said[49], said[120], said[229]]) {
      const [{ source, id, entry }] = (await run(makeFleet(), text)).matches;
      const { history } = fleet.source(source);
      let { entries, older, newer } = await history.entriesFrom(id, entry!);
      expect(entries.length).toBeLessThanOrEqual(55);
      expect(textsOf(entries.filter(({ position }) => position === entry))).toEqual([text]);
      while (newer !== null) {
        const page = await history.entriesFrom(id, newer);
        const last = entries.at(-1)!.position;
        entries.push(...page.entries.filter(({ position }) => position > last));
        ({ newer } = page);
      }
      while (older !== null) {
        const page = await history.olderEntries(id, older);
        [entries, older] = [[...page.entries, ...entries], page.older];
      }
      expect(textsOf(entries).filter((one) => one.startsWith('Reply'))).toEqual(said);
    }

    const newest = await run(makeFleet(), 'reply', { limit: 100 });
    expect([newest.excerpts, newest.limited]).toEqual([said.slice(-100).reverse(), true]);
    expect((await run(makeFleet(), 'reply', { limit: 230 })).limited).toBe(false);
  });
});

test('matches come newest first across harnesses, and before older logs are read', async () => {
  const world = new ClaudeWorld();
  const long = world
    .session('pear 5', { ageMs: 5 * HOUR })
    .pause(4 * HOUR)
    .prompt('pear 1');
  const middle = codex.prompted(world, 'pear 3', { ageMs: 3 * HOUR });
  const old = dsh.blank(world, { ageMs: 9 * HOUR }).prompt('pear 9');
  for (const [{ path }, hours] of [
    [long, 0.9],
    [middle, 2.9],
    [old, 8.9],
  ] as const)
    utimesSync(path, new Date(), new Date(Date.now() - hours * HOUR));
  const { steps, excerpts } = await run(world.fleet(), 'pear');
  expect(excerpts).toEqual(['pear 1', 'pear 3', 'pear 5', 'pear 9']);
  expect(steps[0]).toMatchObject({ done: 1, total: 3, matches: [{ excerpt: 'pear 1' }] });
  expect((await run(world.fleet(), 'pear', { limit: 2 })).steps.at(-1)!.done).toBe(2);
  const since = Date.now() - 4 * HOUR;
  expect((await run(world.fleet(), 'pear', { since })).excerpts).toEqual(['pear 1', 'pear 3']);
  const one = { source: world.claude, id: long.id };
  expect((await run(world.fleet(), 'pear', one)).excerpts).toEqual(['pear 1', 'pear 5']);
});

test('text that another writer escaped as \\uXXXX is found', async () => {
  const world = new ClaudeWorld();
  const { path } = world.session('Grüße <b> 🎈 a/b');
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const ascii = readFileSync(path, 'utf8').replace(/[^\0-~]|[<>]/g, escape);
  writeFileSync(path, ascii.replace('a/b', 'a\\/b'));
  for (const text of ['GRÜẞE', 'ü', '<B>', '🎈 a/b'])
    expect((await run(world.fleet(), text)).excerpts).toEqual(['Grüße <b> 🎈 a/b']);
});

test('only the lines that may match are parsed', async () => {
  const world = new ClaudeWorld();
  const log = world.session('Go.');
  for (let turn = 0; turn < 200; turn++) log.prompt('Go on.').reply({ text: `Hay ${turn}.` });
  const parse = vi.spyOn(JSON, 'parse');
  onTestFinished(() => parse.mockRestore());
  const parsedHay = () => parse.mock.calls.filter(([text]) => text.includes('Hay ')).length;
  expect([(await run(world.fleet(), 'needle')).matches.length, parsedHay()]).toEqual([0, 0]);
  expect((await run(world.fleet(), 'hay 77.')).matches).toHaveLength(1);
  expect(parsedHay()).toBeLessThan(6);
});

test('a copy of a log adds no match, and a replaced one adds what only it holds', async () => {
  const world = new World();
  const first = codex.prompted(world, 'pear before', { ageMs: 2 * HOUR });
  const second = codex.prompted(world, 'pear after', { reverts: first.id });
  const archive = join(codex.codexHome(world), 'archived_sessions');
  mkdirSync(archive);
  copyFileSync(second.path, join(archive, basename(second.path)));
  expect((await run(world.fleet(), 'pear')).matches).toMatchObject([
    { id: first.id, excerpt: 'pear after', entry: expect.any(Number) },
    { id: first.id, excerpt: 'pear before', entry: null },
  ]);
});

test("the summary of litany's compaction is found at its gap", async () => {
  const { world, agent } = inLitany({ said: ['a', 'b'], command: 'make', output: 'built' });
  compact(agent, 'We picked pears.');
  const { matches } = await run(world.fleet(), 'picked pears', { id: agent.id });
  expect(matches.map(({ entry }) => entry! % 1)).toEqual([0.5]);
});

test('whatever cannot be read is named, and the rest is still searched', async () => {
  const world = new ClaudeWorld();
  world.session('pear');
  const link = world.session('Gone.').path;
  rmSync(link);
  symlinkSync(join(world.home, 'nowhere'), link);
  const utf16 = world.session('pear').path;
  writeFileSync(utf16, readFileSync(utf16, 'utf8'), 'utf16le');
  const cut = codex.prompted(world, 'Cut.').path;
  writeFileSync(`${cut}.zst`, rawFrame(readFileSync(cut)).subarray(0, -9));
  rmSync(cut);
  const damaged = dsh.prompted(world, 'damaged', { frame: undefined }).path;
  appendFileSync(damaged, '{"type":"user/mess\n');
  const entry = join(asked(world.workspace(), 'torn').worktree, 'messages/002-m.json');
  writeFileSync(entry, '{"content":"a pea');
  // A last line that is still being written is no damage.
  appendFileSync(dsh.prompted(world, 'writing').path, rawFrame(Buffer.from('{}\n')).subarray(0, 9));
  const server = { harness: 'iterate', address: 'not a URL', token: '', login: null, projects: [] };

  const { excerpts, reasons } = await run(world.fleet({ remotes: [server] }), 'pea');
  expect(excerpts).toEqual(['pear']);
  expect(reasons.map((reason) => reason.split(' cannot be read: ')[0]).sort()).toEqual(
    [link, utf16, `${cut}.zst`, damaged, entry, 'not a URL'].sort(),
  );
});

test('a server that hangs holds up no local match, and is named even at the limit', async () => {
  const world = new ClaudeWorld();
  world.session('pear 1').prompt('pear 2');
  const sockets: Socket[] = [];
  const server = createServer((socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const remotes = [{ harness: 'iterate', address, token: 't', login: null, projects: [] }];
  const steps = search(world.fleet({ remotes }), { text: 'pear', since: 0, limit: 1 });
  expect((await steps.next()).value).toMatchObject({ matches: [{ excerpt: 'pear 2' }] });
  server.close();
  for (const socket of sockets) socket.destroy();
  expect((await steps.next()).value.unsearched).toMatchObject([{ isNamedSource: true }]);
});

describe.skipIf(!RECORDINGS)('on the recordings', () => {
  test.each([
    ['claude', 'home'],
    ['codex', 'home'],
    ['dsh', 'dsh'],
    ['litany', 'orchard'],
  ])('a search of %s finds just what its inspector shows', async (harness, folder) => {
    const world = new World();
    unpackRecording(harness, world.home);
    const settings: Partial<Settings> = { roots: [join(world.home, folder)] };
    const fleet = world.fleet(settings);
    await fleet.settle();
    const shown: { key: string; texts: string[] }[] = [];
    for (const { source, id, name } of fleet.agents()) {
      const { history } = fleet.source(source);
      let page = await history.olderEntries(id, Infinity);
      for (; ; page = await history.olderEntries(id, page.older)) {
        for (const { blocks } of page.entries) {
          const texts = blocks.map(
            (block) => (block.kind === 'call' ? block.tool : '') + block.text,
          );
          shown.push({ key: `${id} ${name}`, texts });
        }
        if (page.older === null) break;
      }
    }
    for (const text of ['the ', 'sleep', 'Done', '. ']) {
      const holds = (one: string) => one.toLowerCase().includes(text.toLowerCase());
      const expected = shown.filter(({ texts }) => texts.some(holds)).map(({ key }) => key);
      const { matches } = await run(world.fleet(settings), text, { limit: 1e5 });
      const found = matches.filter(({ entry }) => entry !== null);
      expect(new Set(found.map(({ id, name }) => `${id} ${name}`))).toEqual(new Set(expected));
      expect(found.length).toBeGreaterThanOrEqual(
        Math.max(expected.length, text === 'the ' ? 1 : 0),
      );
    }
  });
});
