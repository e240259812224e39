import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import type { Observation } from '../../../../src/core/model/vocabulary';
import { observe as observeSession } from '../../../../src/harnesses/dsh/observe';
import { Session } from '../../../../src/harnesses/dsh/session';
import { loadZstd } from '../../../../src/system/zstd';
import { blank } from '../../../support/dsh';
import { rawFrame } from '../../../support/frames';
import type { SessionWriter } from '../../../support/stand-ins/dsh/writer';
import { World } from '../../../support/world';

import { STATES, cutsOf, fractions, history, verdictOf } from '../../../support/properties';

beforeAll(loadZstd);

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

test('every prefix of a log has a verdict, pieces read as the whole, and a driven session is no orphan', () => {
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
