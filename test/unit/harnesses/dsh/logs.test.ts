import { appendFileSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { FORMAT } from '../../../../src/harnesses/dsh/format';
import { Session } from '../../../../src/harnesses/kit/session';
import { NO_LOG } from '../../../../src/system/log';
import { loadZstd } from '../../../../src/system/zstd';
import { calling, lookalike, prompted } from '../../../support/dsh';
import { rawFrame } from '../../../support/frames';
import { bytesRead } from '../../../support/usage';
import { HOUR, World, byName } from '../../../support/world';

beforeAll(loadZstd);

describe('a log that was migrated', () => {
  function migrate() {
    const world = new World();
    const log = prompted(world, 'a', { frame: undefined }).reply({ text: 'Done.' }).end();
    const copy = join(dirname(log.path), 'session.v3.jsonl');
    writeFileSync(copy, readFileSync(log.path, 'utf8').replace('"version":0', '"version":3'));
    writeFileSync(log.lockPath, '');
    return { world, log, copy };
  }

  test('is followed again when an older dsh goes on with it, which takes no lock', async () => {
    const { world, log, copy } = migrate();
    const fleet = world.fleet();
    await fleet.settle();
    expect(byName(fleet).a).toMatchObject({ state: 'resting', log: copy });
    log.aged(HOUR / 2).prompt('More.');
    await fleet.settle();
    expect(byName(fleet).a).toMatchObject({ cause: 'died', log: log.path });
    await lookalike(world, {});
    expect((await world.verdicts()).a).toMatchObject({ uncertain: true });
  });

  test('is not left for a copy that a newer dsh would resume without its latest work', async () => {
    const { world, log } = migrate();
    log.aged(HOUR / 2).prompt('More.');
    world.program('dsh', 'echo 0.1.5');
    expect(await world.cli('revive', 'a')).toMatchObject({
      code: 1,
      err: expect.stringContaining('would resume session.v3.jsonl without that work'),
    });
  });

  test('does not come back by being touched or copied', async () => {
    const { world, copy } = migrate();
    const turn = { type: 'turn/start', seq: 11, time: Date.now() - HOUR / 2, data: {} };
    appendFileSync(copy, `${JSON.stringify(turn)}\n`);
    utimesSync(copy, 1, 1);
    expect((await world.verdicts()).a).toMatchObject({ cause: 'died', log: copy });
  });
});

const inSmallFrames = (bytes: Buffer) =>
  Buffer.concat(
    Array.from({ length: Math.ceil(bytes.length / 1024) }, (_, index) =>
      rawFrame(bytes.subarray(index * 1024, (index + 1) * 1024)),
    ),
  );

test.each([
  ['many small frames', inSmallFrames],
  ['one frame', rawFrame],
  ['a plain log', undefined],
])('one long record in %s is read a part at a time, and once', (_, frame) => {
  const size = 32 * 2 ** 20;
  const log = calling(new World(), 'a', { frame }).result('c1', 'x'.repeat(size)).end();
  const session = new Session(dirname(log.path), FORMAT, NO_LOG);
  for (let pause = 0; pause < 20; pause++) expect(session.read(0)).toBe(false);
  expect(session.fold.unanswered).toHaveLength(1);
  const before = bytesRead();
  expect(session.read(Infinity)).toBe(true);
  expect([session.problem, session.fold.turnEnd?.kind]).toEqual([null, 'completed']);
  expect(bytesRead() - before).toBeLessThan(1.1 * size);
});

test('a first frame that holds half of the header is one that dsh refuses', async () => {
  const world = new World();
  const frame = (bytes: Buffer) =>
    Buffer.concat([rawFrame(bytes.subarray(0, 9)), rawFrame(bytes.subarray(9))]);
  calling(world, 'a', { frame });
  expect((await world.verdicts()).a).toMatchObject({ orphan: 'tool-window', revivable: false });
});
