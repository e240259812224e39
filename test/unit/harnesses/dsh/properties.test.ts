import { appendFileSync, linkSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Fleet } from '../../../../src/core/monitor/fleet';
import { blank } from '../../../support/dsh';
import { rawFrame } from '../../../support/frames';
import { fraction, history, words } from '../../../support/properties';
import type { SessionWriter } from '../../../support/stand-ins/dsh/writer';
import { World, holdLock } from '../../../support/world';

const WITHIN_TURNS: ((log: SessionWriter, text: string) => unknown)[] = [
  (log, text) => log.prompt(text).header('initial'),
  (log, text) => log.reply({ text, tokens: 1000 + text.length }),
  (log, text) => log.reply({ calls: [{ id: 'c', name: 'bash', input: { text } }] }),
  (log, text) => log.result('c', text),
  (log, text) => log.queue(text).title(text),
  (log, text) => log.event('approval/asked', { id: text }),
];
const dshHistory = history<SessionWriter>([
  ...WITHIN_TURNS,
  (log, text) =>
    log.end(['completed', 'error', 'aborted', 'interrupted'][text.length % 4], {
      error: { message: text },
    }),
]);
const dshFormat = fc.record({
  version: fc.constantFrom(0, 2, 4),
  frame: fc.constantFrom(rawFrame, undefined),
});

const cuts = fc.array(fraction, { minLength: 1, maxLength: 4 });

/** A fleet that stays open, and a way to ask it or a fresh one about a session. */
function setUp() {
  const world = new World();
  // No host runs here, and searching for one hundreds of times would be most of the cost.
  world.machine.processes.list = async () => [];
  const ask = async (fleet: Fleet, { id }: SessionWriter) => {
    world.clock.time += 1000;
    fleet.refreshSources();
    await fleet.settle();
    return fleet.agents().find((agent) => agent.id === id);
  };
  const follower = world.fleet({ graceSeconds: 0 });
  const follow = (log: SessionWriter) => ask(follower, log);
  const readAfresh = (log: SessionWriter) => {
    const fleet = world.fleet({ graceSeconds: 0 });
    return ask(fleet, log).finally(() => fleet.close());
  };
  return { world, follow, readAfresh };
}

/** Empties a log and writes it again, pausing at each cut and at its end to yield its length. */
function* rewriteInPieces({ path }: SessionWriter, fractions: number[]) {
  const bytes = readFileSync(path);
  let written = 0;
  writeFileSync(path, '');
  for (const share of [...fractions, 1].sort((a, b) => a - b)) {
    appendFileSync(path, bytes.subarray(written, (written = Math.floor(share * bytes.length))));
    yield written;
  }
}

test('a log read in pieces comes to the same as one read whole, and only a torn header is unreadable', async () => {
  const { world, follow, readAfresh } = setUp();
  const reached = new Set<string>();
  await fc.assert(
    fc.asyncProperty(dshHistory, dshFormat, cuts, async (play, format, at) => {
      const log = blank(world, format);
      // Without a lock there is no lock table to read, which is slow on a busy machine.
      rmSync(log.lockPath, { force: true });
      const headerLength = statSync(log.path).size;
      const whole = await readAfresh(play(log));
      for (const length of rewriteInPieces(log, at)) {
        const agent = await follow(log);
        expect(agent?.cause === 'unreadable').toBe(length < headerLength);
        reached.add(`${agent?.cause}`).add(`${agent?.orphan}`);
      }
      expect(await follow(log)).toEqual(whole);
      rmSync(dirname(log.path), { recursive: true });
    }),
    { numRuns: 80 },
  );
  expect([...reached]).toEqual(
    expect.arrayContaining(['unreadable', 'provider-error', 'mail', 'reply', 'tool-window']),
  );
});

test('no prefix of an open turn is an orphan while its lock is held', async () => {
  const { world, follow } = setUp();
  const lock = join(world.home, 'lock');
  await holdLock(lock);
  const format = dshFormat.filter(({ version }) => version >= 2);
  await fc.assert(
    fc.asyncProperty(history(WITHIN_TURNS), format, cuts, async (play, format, at) => {
      const log = blank(world, format).prompt('Begin.');
      const opening = statSync(log.path).size;
      rmSync(log.lockPath);
      linkSync(lock, log.lockPath);
      for (const length of rewriteInPieces(play(log), at)) {
        const agent = await follow(log);
        if (length >= opening)
          expect(agent).toMatchObject({ driver: { kind: 'alive' }, orphan: null, cause: null });
      }
      rmSync(dirname(log.path), { recursive: true });
    }),
    { numRuns: 40 },
  );
});

test('a log that is cut anywhere owes what its last whole event left undone', async () => {
  const { world, follow } = setUp();
  const turns = fc.array(fc.tuple(words, fc.nat(2)), { minLength: 1, maxLength: 3 });
  const reached = new Set<string | null>();
  await fc.assert(
    fc.asyncProperty(turns, dshFormat, fraction, async (turns, format, share) => {
      const log = blank(world, format);
      /** What is owed from each length of the log on, until one more event has been written. */
      const points: { length: number; orphan: string | null }[] = [];
      const owes = (orphan: string | null) =>
        points.push({ length: statSync(log.path).size, orphan });
      for (const [turn, [text, calls]] of turns.entries()) {
        log.prompt(text);
        owes('mail');
        for (let call = 0; call < calls; call++) {
          log.reply({ calls: [{ id: `${turn}-${call}`, name: 'bash', input: { text } }] });
          owes('tool-window');
          log.result(`${turn}-${call}`, text);
          owes('reply');
          log.nextStep();
        }
        log.reply({ text: 'Done.' }).end();
        owes(null);
      }
      const { length, orphan } = points[Math.round(share * (points.length - 1))];
      // No event is shorter than 40 bytes, so this leaves the next one torn.
      writeFileSync(log.path, readFileSync(log.path).subarray(0, length + ((share * 1000) % 40)));
      expect(await follow(log)).toMatchObject({ orphan, attention: orphan !== null });
      reached.add(orphan);
      rmSync(dirname(log.path), { recursive: true });
    }),
    { numRuns: 60 },
  );
  expect(reached).toEqual(new Set(['mail', 'tool-window', 'reply', null]));
});
