import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endingOf } from '../../../../src/harnesses/litany/step';
import { asked } from '../../../support/litany';
import { World, byName, holdLock } from '../../../support/world';

import { cutsOf, fractions, words } from '../../../support/properties';

test('any prefix of the newest entry and response has a verdict, and none alarms under a driver', async () => {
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

test('a response of any other text was killed', () => {
  fc.assert(
    fc.property(
      fc.array(fc.oneof(words, fc.json())),
      (lines) => void expect(endingOf(lines.join('\n'))).toEqual({ kind: 'killed' }),
    ),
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
