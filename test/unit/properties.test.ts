import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { FamilyIndex, familiesOf, membersOf } from '../../src/core/model/family';
import { judge } from '../../src/core/model/verdict';
import type { Observation } from '../../src/core/model/vocabulary';
import { plain } from '../../src/core/wording/text';
import type { SessionWriter } from '../../src/demo/dsh/writer';
import { SimulatedAgent } from '../../src/demo/iterate/agent';
import { observe as observeSession } from '../../src/harnesses/dsh/observe';
import { Session } from '../../src/harnesses/dsh/session';
import { parseEvent } from '../../src/harnesses/iterate/events';
import { AgentFold } from '../../src/harnesses/iterate/fold';
import { observe as observeStream } from '../../src/harnesses/iterate/observe';
import { endingOf } from '../../src/harnesses/litany/step';
import { parseJson } from '../../src/system/json';
import { loadZstd } from '../../src/system/zstd';
import { agent } from '../support/agents';
import { blank } from '../support/dsh';
import { rawFrame } from '../support/frames';
import { deployed } from '../support/iterate';
import { asked } from '../support/litany';
import { World, byName, holdLock } from '../support/world';

beforeAll(loadZstd);
fc.configureGlobal({ seed: 20_261_001, numRuns: 150 });

const STATES = ['streaming', 'working', 'waiting', 'resting', 'stopped'];
const words = fc.string({ unit: 'binary', maxLength: 30 });
const fractions = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), {
  minLength: 1,
  maxLength: 6,
});
const cutsOf = (bytes: Buffer, at: number[]) =>
  at.map((share) => Math.floor(share * bytes.length)).sort((a, b) => a - b);
const verdictOf = (observation: Observation) => judge(observation, { words: null }, {});

/** A run of things that can happen to an agent, each with some text. */
function history<Subject>(acts: ((subject: Subject, text: string) => unknown)[], maxLength = 25) {
  return fc
    .array(fc.tuple(fc.nat(acts.length - 1), words), { maxLength })
    .map((steps) => (subject: Subject) => {
      for (const [act, text] of steps) acts[act](subject, text);
      return subject;
    });
}

const dshHistory = history<SessionWriter>([
  (log, text) => log.prompt(text).header('initial'),
  (log, text) => log.reply({ text, tokens: 1000 + text.length }),
  (log, text) => log.reply({ calls: [{ id: 'c', name: 'bash', input: { text } }] }),
  (log, text) => log.result('c', text),
  (log, text) => log.queue(text).title(text),
  (log, text) => log.event('approval/asked', { id: text }),
  (log, text) =>
    log.end(['completed', 'error', 'aborted', 'interrupted'][text.length % 4], {
      error: { message: text },
    }),
]);
const dshFormat = fc.record({
  version: fc.constantFrom(0, 2, 4),
  frame: fc.constantFrom(rawFrame, undefined),
});

function seenIn(session: Session, driver: Observation['driver'] = { kind: 'gone' }) {
  session.read();
  return observeSession(session, {
    driver,
    page: null,
    parent: undefined,
    held: false,
    hostNearby: false,
    unreachable: null,
    archived: false,
    cancellable: false,
    sessionOf: () => undefined,
  });
}

test('dsh: every prefix of a log has a verdict, pieces read as the whole, and a driven session is no orphan', () => {
  const world = new World();
  fc.assert(
    fc.property(dshHistory, dshFormat, fractions, (play, format, at) => {
      const { path } = play(blank(world, format));
      const bytes = readFileSync(path);
      const headerLength = readFileSync(blank(world, format).path).length;
      const whole = seenIn(new Session(dirname(path)));
      const follower = new Session(dirname(path));
      let written = 0;
      writeFileSync(path, '');
      for (const cut of [...cutsOf(bytes, at), bytes.length]) {
        appendFileSync(path, bytes.subarray(written, (written = cut)));
        const { state, cause } = verdictOf(seenIn(follower));
        expect(STATES).toContain(state);
        // A log is created with its header, so only one that lacks it is damaged.
        const damaged = cut >= headerLength ? null : 'unreadable';
        expect(cause === 'unreadable').toBe(damaged !== null);
        expect(
          verdictOf(seenIn(follower, { kind: 'alive', streaming: false, pid: 1 })),
        ).toMatchObject({ orphan: null, cause: damaged });
      }
      expect(seenIn(follower)).toEqual(whole);
    }),
  );
});

const iterateHistory = history<SimulatedAgent>([
  (agent, text) => agent.message(text),
  (agent) => agent.request(),
  (agent, text) => agent.answer(text),
  (agent, text) =>
    agent.settle(
      text.length % 2
        ? { status: 'failed', errorMessage: text }
        : { status: 'cancelled', reason: 'expired' },
    ),
  (agent, text) =>
    agent.append('agent/configured', { config: { [text]: 1, interpretResponses: false } }),
  (agent, text) =>
    agent.append('capability-host/script-run-requested', {
      code: text,
      executionId: 'agent-output:1',
    }),
  (agent, text) => agent.append(text.length % 2 ? 'agent/paused' : 'agent/resumed'),
]);

test('iterate: every prefix of a stream has a verdict at any time, and an open request that has not expired is no orphan', () => {
  fc.assert(
    fc.property(
      iterateHistory,
      fc.constantFrom('A', 'B'),
      fc.nat(2_000_000),
      (play, generation, now) => {
        const fold = new AgentFold(generation);
        for (const event of play(new SimulatedAgent(generation, '/agents/a', () => 1)).events) {
          fold.take(parseEvent(event)!);
          const { state, orphan } = verdictOf(
            observeStream(fold, { id: 'a', project: 'p', parent: null, name: 'a', now, skew: 0 }),
          );
          expect(STATES).toContain(state);
          if (fold.loop.open && now <= fold.loop.open.expiresAt)
            expect([state, orphan]).toEqual(['streaming', null]);
        }
      },
    ),
  );
});

test('iterate: a stream followed as it grows comes to the same as one read whole', async () => {
  const { world, server, remote, fleet, look } = await deployed('A');
  await fc.assert(
    fc.asyncProperty(fc.array(iterateHistory, { minLength: 2, maxLength: 3 }), async (pieces) => {
      server.projects.get('shop')?.clear();
      await look();
      const agent = server.spawn('shop', 'a');
      for (const play of pieces) {
        play(agent);
        await look();
      }
      const fresh = world.fleet({ remotes: [remote] });
      await fresh.settle();
      expect(fleet.agents()).toEqual(fresh.agents());
      fresh.close();
    }),
    { numRuns: 25 },
  );
});

test('litany: any prefix of the newest entry and response has a verdict, and none alarms under a driver', async () => {
  const world = new World();
  const ws = world.workspace();
  const [free, driven] = [asked(ws, 'free'), asked(ws, 'driven')];
  await holdLock(driven.inbox);
  const files = [free, driven].flatMap((agent) => {
    agent.commitReply(
      agent
        .step({ text: 'Pêches 雪', calls: [{ id: 't1' }] })
        .fail({ kind: 'auth', message: 'no' })
        .stream()
        .finish(),
    );
    return [
      join(agent.worktree, 'messages/002-demo-large-2.json'),
      join(agent.steps, '001/response.json'),
    ].map((path) => ({ path, bytes: readFileSync(path) }));
  });
  const follower = world.fleet({ graceSeconds: 0 });
  await fc.assert(
    fc.asyncProperty(fractions, async (at) => {
      for (const [index, { path, bytes }] of files.entries()) {
        rmSync(path);
        writeFileSync(path, bytes.subarray(0, cutsOf(bytes, [at[index % at.length]])[0]));
      }
      await follower.settle();
      const agents = byName(follower);
      expect(agents.free.attention).toBe(true);
      expect(agents.driven).toMatchObject({ state: 'working', orphan: null, cause: null });
      expect(agents).toEqual(await world.verdicts({ graceSeconds: 0 }));
    }),
    { numRuns: 40 },
  );
});

test('any text is survived, and our JSON reader agrees with the standard one', () => {
  fc.assert(
    fc.property(
      fc.json({ stringUnit: 'binary' }),
      (json) => void expect(parseJson(json.padEnd(2000))).toEqual(JSON.parse(json)),
    ),
  );
  fc.assert(
    fc.property(
      fc.array(fc.oneof(words, fc.json())),
      (lines) => void expect(endingOf(lines.join('\n'))).toEqual({ kind: 'killed' }),
    ),
  );
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary-ascii' }),
      (text) => void expect(plain(text).replace(/[\n\t]/g, '')).not.toMatch(/\p{Cc}/u),
    ),
  );
});

test('brackets inside a string are not nesting, whatever escapes come before them', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('"', '\\', 'a') }), (start) => {
      const value = [start, `${start}${'['.repeat(2000)}`];
      expect(parseJson(JSON.stringify(value))).toEqual(value);
    }),
  );
});

test("only a response's last attempt decides its ending", () => {
  const endings = {
    complete: { type: 'finish', reason: 'stop' },
    truncated: { type: 'finish', reason: 'length' },
    failed: { type: 'error', message: 'No.' },
  };
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...Object.entries(endings)), { minLength: 1 }),
      words,
      (attempts, text) => {
        const events = attempts.flatMap(([, event]) => [
          { type: 'content_delta', text },
          event,
          { type: 'end' },
        ]);
        const response = events.map((event) => `${JSON.stringify(event)}\n`).join('');
        expect(endingOf(response)?.kind).toBe(attempts.at(-1)![0]);
      },
    ),
  );
});

test('families kept up as agents come, change and go are those that a rebuild gives', () => {
  const name = fc.constantFrom(...'abcdef');
  const facts = fc.record({
    parent: fc.option(name),
    changedAt: fc.nat(3),
    debt: fc.constantFrom(null, { shape: 'mail' as const }),
  });
  fc.assert(
    fc.property(fc.array(fc.tuple(name, fc.option(facts)), { maxLength: 40 }), (changes) => {
      const [index, agents] = [new FamilyIndex(), new Map<string, ReturnType<typeof agent>>()];
      for (const [id, change] of changes) {
        if (change) index.put(agents.set(id, agent(id, change)).get(id)!);
        else if (agents.delete(id)) index.remove(id);
        expect(index.roots).toEqual(familiesOf(agents.values()));
        expect([...membersOf(index.roots)]).toHaveLength(agents.size);
      }
    }),
  );
});
