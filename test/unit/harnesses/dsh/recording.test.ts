import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { logsIn } from '../../../../src/harnesses/dsh/layout';
import { rebuildRequest, requestHistory } from '../../../../src/harnesses/dsh/requests';
import { RECORDINGS, expectReport, expectedOf, unpackRecording } from '../../../support/recordings';
import { World } from '../../../support/world';

describe.skipIf(!RECORDINGS)('logs that the real dsh wrote', () => {
  function unpack() {
    const world = new World();
    unpackRecording('dsh', world.home);
    const root = join(world.home, 'dsh');
    const copies = expectedOf('dsh').flatMap((entry) =>
      [entry.file, entry.v3File]
        .filter(Boolean)
        .map((file) => ({ ...entry, path: join(root, file) })),
    );
    return { world, root, copies };
  }

  test('are judged as expected, converted copies included', async () => {
    const { world, root, copies } = unpack();
    const { agents } = JSON.parse((await world.cli('status', '--json', '--root', root)).out);
    expect(agents).toHaveLength(copies.length);
    for (const { path, expect: expected } of copies) {
      expectReport(
        agents.find(({ log }: any) => log === path),
        expected,
        path,
      );
    }
  });

  test('name the same reply and run after a migration', async () => {
    const { world, root, copies } = unpack();
    const fleet = world.fleet({ roots: [root] });
    await fleet.settle();
    const namesIn = (file: string) => {
      const { newestReply, newestRun } = fleet
        .agents()
        .find(({ log }) => log === join(root, file))!;
      return { newestReply, newestRun };
    };
    const migrated = copies.filter(({ v3File }) => v3File);
    expect(migrated.length).toBeGreaterThan(0);
    for (const { file, v3File } of migrated) expect(namesIn(v3File), file).toEqual(namesIn(file));
    expect(fleet.agents().filter(({ fault }) => fault?.remedy?.includes('to load'))).toEqual([]);
  });

  test('give back every request byte for byte, and every header', async () => {
    const { root, copies } = unpack();
    let compared = 0;
    for (const { path, facts } of copies) {
      const [file] = logsIn(dirname(path));
      const { snapshots, steps } = await requestHistory(file);
      if (facts.headerReasons)
        expect(
          snapshots.map(({ reason }) => reason),
          path,
        ).toEqual(facts.headerReasons);
      if (!facts.requestsFile) continue;
      const sent = readFileSync(join(root, facts.requestsFile), 'utf8')
        .split('\n')
        .filter((line) => line.startsWith('{"kind":"step"'))
        .map((line) => line.slice(line.indexOf('"body":') + '"body":'.length, -1));
      expect(
        await Promise.all(
          steps.map(async (_, index) => (await rebuildRequest(file, index)) === sent[index]),
        ),
      ).toEqual(sent.map(() => true));
      compared += sent.length;
    }
    expect(compared).toBeGreaterThan(0);
  });
});
