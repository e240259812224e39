import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endingOf } from '../../../../src/harnesses/litany/step';
import { asked } from '../../../support/litany';
import { fraction, words } from '../../../support/properties';
import { World, byName, holdLock } from '../../../support/world';

test('a torn newest entry is unreadable and a whole one is owed its result, but neither alarms under a driver', async () => {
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
  const share = fc.oneof(fraction, fc.constant(1));
  await fc.assert(
    fc.asyncProperty(share, share, async (ofEntry, ofResponse) => {
      for (const { path, bytes } of files) {
        const kept = path.endsWith('response.json') ? ofResponse : ofEntry;
        rmSync(path);
        writeFileSync(path, bytes.subarray(0, Math.floor(kept * bytes.length)));
      }
      await follower.settle();
      const agents = byName(follower);
      expect(agents.free).toMatchObject(
        ofEntry < 1
          ? { attention: true, cause: 'unreadable' }
          : { attention: true, orphan: 'tool-window' },
      );
      expect(agents.driven).toMatchObject({ state: 'working', orphan: null, cause: null });
      expect(agents).toEqual(await world.verdicts({ graceSeconds: 0 }));
    }),
    { numRuns: 30 },
  );
});

const ENDINGS = Object.entries({
  complete: { type: 'finish', reason: 'stop' },
  truncated: { type: 'finish', reason: 'length' },
  failed: { type: 'error', message: 'No.' },
});
/** An attempt's text may be one of the words that end an attempt. */
const attempt = fc
  .tuple(fc.constantFrom(...ENDINGS), fc.oneof(words, fc.constantFrom('end', 'error', 'finish')))
  .map(([[kind, event], text]) => ({
    kind,
    lines: [{ type: 'content_delta', text }, event, { type: 'end' }]
      .map((each) => `${JSON.stringify(each)}\n`)
      .join(''),
  }));
const earlierAttempts = fc
  .array(attempt, { maxLength: 3 })
  .map((attempts) => attempts.map(({ lines }) => lines).join(''));

test("only a response's last attempt decides its ending", () => {
  fc.assert(
    fc.property(earlierAttempts, attempt, (earlier, { kind, lines }) => {
      expect(endingOf(earlier + lines)?.kind).toBe(kind);
    }),
  );
});

test('a response whose last attempt is cut after any of its lines, or within a later one, was killed', () => {
  fc.assert(
    fc.property(earlierAttempts, attempt, (earlier, { lines }) => {
      for (let length = lines.indexOf('\n') + 1; length < lines.length; length++)
        expect(endingOf(earlier + lines.slice(0, length))).toEqual({ kind: 'killed' });
    }),
    { numRuns: 30 },
  );
});

test('a response of any other text was killed', () => {
  fc.assert(
    fc.property(
      fc.array(fc.oneof(words, fc.json())),
      (lines) => void expect(endingOf(lines.join('\n'))).toEqual({ kind: 'killed' }),
    ),
  );
});
