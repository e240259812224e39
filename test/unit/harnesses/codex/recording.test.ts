import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ThreadFold } from '../../../../src/harnesses/codex/fold';
import { FORMAT } from '../../../../src/harnesses/codex/format';
import { Session } from '../../../../src/harnesses/kit/session';
import { NO_LOG } from '../../../../src/system/log';
import { summaryOf } from '../../../support/codex';
import { RECORDINGS, expectReport, expectedOf, unpackRecording } from '../../../support/recordings';
import { HOUR, World } from '../../../support/world';

describe.skipIf(!RECORDINGS)('rollouts that the real Codex wrote', () => {
  function unpack() {
    const world = new World();
    unpackRecording('codex', world.home);
    const threads = expectedOf('codex').map((one) => ({
      ...one,
      path: join(world.home, one.file),
    }));
    // Old alarms lapse, so they are judged as on the day of the recording.
    const times = threads.map(({ id }) => parseInt(id.replace('-', '').slice(0, 12), 16));
    world.clock.time = Math.max(...times) + HOUR;
    return { world, root: join(world.home, 'home'), threads };
  }

  test('are judged as expected', async () => {
    const { world, root, threads } = unpack();
    const { agents } = JSON.parse((await world.cli('status', '--json', '--root', root)).out);
    expect(agents).toHaveLength(threads.length);
    for (const { id, path, scenario, expect: expected } of threads)
      expectReport(
        agents.find((agent: any) => agent.id === id),
        { ...expected, harness: 'codex', log: path },
        scenario,
      );
  });

  test('read the same from their ends, whole, and as they grow', async () => {
    const { world, threads } = unpack();
    const plain = threads.filter(({ path }) => path.endsWith('.jsonl'));
    expect(plain.length).toBeGreaterThan(0);
    for (const { path, scenario } of plain) {
      const copy = join(world.home, 'growing', 'rollout.jsonl');
      mkdirSync(dirname(copy), { recursive: true });
      writeFileSync(copy, '');
      const growing = new Session(copy, FORMAT, NO_LOG);
      const whole = new ThreadFold();
      for (const line of readFileSync(path, 'utf8').split(/(?<=\n)/)) {
        appendFileSync(copy, line);
        if (line.endsWith('}\n') && !FORMAT.boilerplate!.test(line.slice(0, 200)))
          whole.take(JSON.parse(line));
        const fresh = new Session(copy, FORMAT, NO_LOG);
        for (const session of [growing, fresh]) {
          await session.readToEnd();
          expect(summaryOf(session.fold), scenario).toEqual(summaryOf(whole));
        }
      }
    }
  });

  test('can each be resumed with pins, through a root, or once unarchived', async () => {
    const { world, root, threads } = unpack();
    const fleet = world.fleet({ roots: [root] });
    await fleet.settle();
    world.program('codex', 'exit 1');
    for (const { id, scenario } of threads) {
      const route = fleet.source(root).sender.route(id, fleet.launchFor(root));
      // The folders are those of the recording's machine, and are checked after the pins.
      await expect(route, scenario).rejects.toThrow(
        /folder, .* is gone|its root|its parent|unarchive/,
      );
    }
  });
});
