import { errorMessage } from '../../system/errors';
import { run } from '../../system/programs';
import type { Harness, Launch } from '../model/harness';
import { countOf, joinParts, nonBlankLines, plain } from '../wording/text';
import type { Fleet } from './fleet';

const VERSION_TIMEOUT_MS = 10_000;

/**
 * The text of the diagnostics page. It holds no token, environment variable or text from an agent.
 */
export async function diagnose(fleet: Fleet, harnesses: readonly Harness[]): Promise<string> {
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
    Engines: await describePrograms(fleet, harnesses),
    Liveness: [fleet.machine.locks.method],
    Runtime: [`Node ${process.versions.node} on ${process.platform} ${process.arch}`],
  };
  const text = Object.entries(sections).map(([title, lines]) =>
    [title, ...(lines.length > 0 ? lines : ['none']).map((line) => `  ${line}`)].join('\n'),
  );
  return plain(`${text.join('\n\n')}\n`);
}

async function describePrograms(fleet: Fleet, harnesses: readonly Harness[]): Promise<string[]> {
  let launch: Launch;
  try {
    launch = fleet.launchFor('');
  } catch (error) {
    return [errorMessage(error)];
  }
  const programs = harnesses.flatMap((harness) =>
    'programs' in harness ? harness.programs.map((name) => ({ harness, name })) : [],
  );
  return Promise.all(
    programs.map(async ({ harness, name }) => {
      try {
        const [path] = harness.findProgram(name, launch);
        if (path === undefined) return `${name}: not found`;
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
