import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Fleet } from '../../../../src/core/monitor/fleet';
import { FORMAT } from '../../../../src/harnesses/claude/format';
import { ClaudeWorld } from '../../../support/claude';
import { RECORDINGS, expectReport, expectedOf, unpackRecording } from '../../../support/recordings';

describe.skipIf(!RECORDINGS)('transcripts that the real Claude Code wrote', () => {
  function unpack() {
    const world = new ClaudeWorld();
    unpackRecording('claude', world.home);
    world.roots.push(join(world.home, 'home'));
    const expected = expectedOf('claude').filter((entry) => entry.id);
    const logs = expected.map(({ file }) => join(world.home, file));
    const times = logs.flatMap((log) =>
      [...readFileSync(log, 'utf8').matchAll(/"timestamp":"([^"]+)"/g)].map(([, time]) => time),
    );
    world.clock.time = Date.parse(times.sort().at(-1)!) + 60_000;
    return { world, expected, logs };
  }

  async function settled(fleet: Fleet) {
    await fleet.settle();
    return Object.fromEntries(fleet.agents().map((agent) => [agent.id, agent]));
  }

  test('are judged as expected, and warm-ups are not listed', async () => {
    const { world, expected } = unpack();
    const { agents } = JSON.parse(
      (await world.cli('status', '--json', '--root', world.roots[0])).out,
    );
    expect(agents).toHaveLength(expected.length);
    for (const { id, scenario, expect: fields } of expected)
      expectReport(
        agents.find((agent: any) => agent.id === id),
        fields,
        scenario,
      );
  });

  test('read the same from their ends, whole, and growing row by row', async () => {
    const { world, logs } = unpack();
    const fromEnds = await settled(world.fleet());

    const { tailFirst } = FORMAT;
    onTestFinished(() => void (FORMAT.tailFirst = tailFirst));
    FORMAT.tailFirst = undefined;
    expect(await settled(world.fleet())).toEqual(fromEnds);
    FORMAT.tailFirst = tailFirst;

    const lines = logs.map((log) => readFileSync(log, 'utf8').split(/(?<=\n)/));
    for (const log of logs) writeFileSync(log, '');
    const { fleet } = await world.watch();
    while (lines.some((left) => left.length > 0)) {
      logs.forEach((log, at) => appendFileSync(log, lines[at].shift() ?? ''));
      await fleet.poll();
    }
    // Old logs are checked a few at a time.
    for (let turn = 0; turn < logs.length; turn++) await fleet.poll();
    expect(await settled(fleet)).toEqual(fromEnds);
  });
});
