import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { ClaudeWriter } from '../../../../src/demo/claude-writer';
import { BASH, ClaudeWorld, processWithArguments } from '../../../support/claude';
import { HOUR } from '../../../support/world';

/** A session in the middle of a tool, and a fleet that looks again each time that it is asked. */
function setUp(fields = {}) {
  const world = new ClaudeWorld();
  const session = world.session('a', { fields }).reply({ calls: [BASH] });
  const watching = world.fleet();
  async function cautions(fleet = watching, { id } = session) {
    await fleet.settle();
    return fleet.source(world.claude).sender.cautionsFor!(id);
  }
  async function seenRunning(entry = {}) {
    const driver = await world.hold(session, entry);
    await watching.settle();
    return driver;
  }
  return { world, session, cautions, seenRunning };
}

describe('how its process ended', () => {
  test('a kill is remembered after its entry is swept, also by another watcher', async () => {
    const { world, cautions, seenRunning } = setUp();
    const driver = await seenRunning();
    await driver.kill();
    expect(await cautions()).toEqual([]);
    rmSync(driver.path);
    expect([await cautions(), await cautions(world.fleet())]).toEqual([[], []]);
  });

  test('a process that removed its entry may have been closed', async () => {
    const { cautions, seenRunning } = setUp();
    const driver = await seenRunning();
    rmSync(driver.path);
    await driver.kill();
    expect(await cautions()).toEqual(['maybe-closed']);
  });

  test("an earlier process's entry does not count, whether or not the later one was seen", async () => {
    const { session, cautions, seenRunning } = setUp();
    await (await seenRunning()).kill();
    session.prompt('Go on.').note('cost-state', { totalCostUSD: 1 });
    expect(await cautions()).toEqual(['maybe-closed']);

    const later = await seenRunning({ startedAt: Date.now() - HOUR });
    session.prompt('Go on again.');
    rmSync(later.path);
    await later.kill();
    expect(await cautions()).toEqual(['maybe-closed']);
  });

  test('a later process counts even if its arguments could not be read', async () => {
    const { world, session, cautions, seenRunning } = setUp();
    await (await seenRunning()).kill();
    const later = await processWithArguments(['', '', '']);
    const { path } = await world.hold(session, { startedAt: Date.now() - HOUR }, later);
    await cautions();
    rmSync(path);
    await later.kill();
    expect(await cautions(world.fleet())).toEqual(['maybe-closed', 'flags-unseen']);

    await (await seenRunning({ startedAt: Date.now() })).kill();
    expect(await cautions()).toEqual([]);
  });

  test('a closed session that was revived as a job, and then killed, has none', async () => {
    const { world, session, cautions, seenRunning } = setUp();
    session.note('cost-state', { totalCostUSD: 1 });
    expect(await cautions()).toEqual(['maybe-closed', 'flags-unseen']);
    world.job(session, { state: 'working' });
    session.prompt('Go on.', { sessionKind: 'bg' });
    await (await seenRunning({ kind: 'bg' })).kill();
    expect(await cautions()).toEqual([]);
  });

  test('the flags of a process that was never seen alive stay unseen after a sweep', async () => {
    const { world, session, cautions, seenRunning } = setUp();
    await (await seenRunning()).kill();
    const unseen = await world.hold(session, { startedAt: Date.now() - HOUR });
    await unseen.kill();
    expect(await cautions()).toEqual(['flags-unseen']);
    rmSync(unseen.path);
    expect(await cautions()).toEqual(['flags-unseen']);
  });
});

describe('superseded', () => {
  /** Copies a transcript from one of its rows on, as `--fork-session` does. */
  function fork({ id, path }: ClaudeWriter, from = 0) {
    const copy = randomUUID();
    const rows = readFileSync(path, 'utf8').split('\n').slice(from);
    writeFileSync(path.replace(id, copy), rows.join('\n').replaceAll(id, copy));
  }

  test.each([
    ['a fork', (session: ClaudeWriter) => fork(session)],
    ['a fork after a compaction', (session: ClaudeWriter) => fork(session.compact('So far.'), 2)],
    [
      '/background',
      (session: ClaudeWriter) => session.event('continued-in', { continuedInSessionId: 'b' }),
    ],
  ])('by %s, until it goes on itself', async (_, supersede) => {
    const { session, cautions } = setUp();
    supersede(session);
    expect(await cautions()).toContain('superseded');
    session.prompt('Go on.', { timestamp: new Date(Date.now() + 1000) });
    expect(await cautions()).not.toContain('superseded');
  });

  test('not by another session that ran beside it, or by a fork of that', async () => {
    const { world, cautions } = setUp();
    fork(world.session('b', { ageMs: 2 * HOUR }));
    expect(await cautions()).not.toContain('superseded');
  });
});

const LIMIT = "You've hit your session limit · resets 5:30pm (Europe/Kyiv)";

test.each([
  [true, '2.1.234', LIMIT, {}],
  [true, '2.2.0', LIMIT, {}],
  [false, '2.1.99', LIMIT, {}],
  [false, '2.1.358', 'Rate limit reached', {}],
  [false, '2.1.358', LIMIT, { startedAt: Date.now() }],
])('resumes itself: %s for %s after "%s", held with %j', async (does, version, words, entry) => {
  const { session, cautions, seenRunning } = setUp({ version });
  session.result('c1', 'ok').failure('rate_limit', words);
  const driver = await seenRunning({ status: 'idle', ...entry });
  expect((await cautions()).includes('resumes-itself')).toBe(does);
  expect(await cautions()).not.toContain('flags-unseen');
  await driver.kill();
  expect(await cautions()).toEqual([]);
});
