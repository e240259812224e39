import { errorMessage } from '../../system/errors';
import { run } from '../../system/programs';
import { countOf, joinParts, nonBlankLines, plain } from '../wording/text';
import type { Fleet } from './fleet';

const VERSION_TIMEOUT_MS = 10_000;

/**
 * The text of the diagnostics page. It holds no token, environment variable or text from an agent.
 */
export async function diagnose(fleet: Fleet): Promise<string> {
  const sources = fleet
    .sources()
    .flatMap(({ location, harness, problem, gap, note }) => [
      location,
      `  ${joinParts([harness, countOf(fleet.agentsIn(location).length, 'agent'), problem, gap, note])}`,
      ...(fleet.isOpen(location) ? [`  ${fleet.source(location).poller.health()}`] : []),
    ]);
  const sections = {
    'Places searched': fleet.searched(),
    Sources: sources,
    Engines: await describePrograms(fleet),
    Liveness: [fleet.machine.locks.method],
    Runtime: [`Node ${process.versions.node} on ${process.platform} ${process.arch}`],
  };
  const text = Object.entries(sections).map(([title, lines]) =>
    [title, ...(lines.length > 0 ? lines : ['none']).map((line) => `  ${line}`)].join('\n'),
  );
  return plain(`${text.join('\n\n')}\n`);
}

/** Only a harness that has agents here is asked for its version, since a first run may create its home. */
async function describePrograms(fleet: Fleet): Promise<string[]> {
  try {
    fleet.requireTrust();
  } catch (error) {
    return [errorMessage(error)];
  }
  const inUse = new Set(fleet.sources().map(({ harness, demo }) => !demo && harness));
  const programs = fleet
    .localHarnesses()
    .flatMap((harness) => harness.programs.map((name) => ({ harness, name })));
  return Promise.all(
    programs.map(async ({ harness, name }) => {
      try {
        const launch = fleet.launchOf(harness);
        const [path] = harness.findProgram(name, launch);
        if (path === undefined) return `${name}: not found`;
        if (!inUse.has(harness.name)) return `${name}: ${path}`;
        const { stdout } = await run(path, ['--version'], {
          env: launch.env,
          timeoutMs: VERSION_TIMEOUT_MS,
        });
        return `${name}: ${path}, ${nonBlankLines(stdout)[0] ?? 'version unknown'}`;
      } catch (error) {
        return `${name}: ${errorMessage(error)}`;
      }
    }),
  );
}
