import { basename, delimiter, dirname, join } from 'node:path';
import { Refusal, type Launch } from '../../core/harness';
import { locateProgram } from '../../core/launch';
import { lastWords } from '../../core/quote';
import { errorMessage } from '../../system/errors';
import { pathsIn } from '../../system/files';
import { homeOf, variable, type Environment } from '../../system/paths';
import { Unfinished, run, searchPath } from '../../system/programs';
import type { AgentPaths } from './agent-paths';
import { ERAS, yogEra, yogPathOf, type Era } from './places';

const COMMAND_TIMEOUT_MS = 30_000;
const VERSION_TIMEOUT_MS = 5000;
const SENDER_VARIABLES = new Set(ERAS.map((era) => `${era.toUpperCase()}_CONV_BRANCH`));

/** How to run the engine's verbs on one workspace. */
interface Engine {
  program: string;
  /** What comes before the verb. */
  prefix: string[];
  workspace: string;
  env: Environment;
}

/** `era` is the engine that left its marks in the workspace, if any did. */
export async function findEngine(
  workspace: string,
  era: Era | null,
  launch: Launch,
): Promise<Engine> {
  const yogPath = yogPathOf(workspace, launch.env);
  if (yogPath !== undefined) return yogEngine(yogPath, launch);
  const chosen = ERAS.filter((name) => launch.executables[name]);
  const names = (chosen.length > 0 ? chosen : ERAS).toSorted(
    (a, b) => Number(b === era) - Number(a === era),
  );
  let impostor = '';
  for (const name of names) {
    for (const program of locateProgram(name, launch, [cargoBin(launch.env)])) {
      const env = engineEnvironment(program, launch.env);
      if (name === 'litany' || (await isOldLernie(program, env)))
        return { program, prefix: [], workspace, env };
      impostor = ` ${program} is not the engine, which lernie was only up to 0.0.x.`;
    }
  }
  throw new Refusal(
    `No litany engine was found on PATH or in ~/.cargo/bin.${impostor} Install litany, or set foundling.executables.litany.`,
  );
}

/** Without yog's environment the deposit succeeds and the driver dies at its first model call. */
function yogEngine(workspace: string, launch: Launch): Engine {
  const [program] = locateProgram('yog', launch, [cargoBin(launch.env)]);
  if (!program) {
    throw new Refusal(
      "This is one of yog's workspaces, and yog was not found on PATH or in ~/.cargo/bin. Install it, or set foundling.executables.yog.",
    );
  }
  const env = { ...engineEnvironment(program, launch.env), YOG_NAME: basename(workspace) };
  return { program, prefix: ['exec', '--ws', workspace, yogEra(launch.env)], workspace, env };
}

export function cargoBin(env: Environment): string {
  return join(variable(env, 'CARGO_HOME') ?? join(homeOf(env), '.cargo'), 'bin');
}

/** The driver inherits this, and needs the `bz` that was installed beside its engine. */
function engineEnvironment(program: string, env: Environment): Environment {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !SENDER_VARIABLES.has(name))),
    PATH: searchPath(env, [dirname(program), cargoBin(env)]).join(delimiter),
  };
}

/** From 0.1.0 the name belongs to yog's graphical client. */
async function isOldLernie(program: string, env: Environment): Promise<boolean> {
  const answer = await run(program, ['--version'], { env, timeoutMs: VERSION_TIMEOUT_MS }).catch(
    () => null,
  );
  return /(?<![\d.])0\.0\.\d+/.test(answer?.stdout ?? '');
}

/** Without the `--`, text that starts with a dash is taken for a flag. */
async function runVerb(
  { program, prefix, workspace, env }: Engine,
  verb: string,
  args: readonly string[],
): Promise<void> {
  const { code, stderr } = await run(program, [...prefix, verb, '--', workspace, ...args], {
    env,
    cwd: workspace,
    timeoutMs: COMMAND_TIMEOUT_MS,
  });
  if (code === 0) return;
  if (code === null) throw new Unfinished('it was killed');
  throw new Error(`it exited with ${code}: ${lastWords(stderr) || 'it printed nothing'}`);
}

export async function sendMessage(engine: Engine, paths: AgentPaths, text: string): Promise<void> {
  const countMail = (): number =>
    [paths.inbox, join(paths.worktree, 'messages')]
      .flatMap(pathsIn)
      .filter((path) => path.endsWith('.md')).length;
  const before = countMail();
  try {
    await runVerb(engine, 'message', [paths.id, text]);
  } catch (error) {
    // The deposit comes before the launch, so a failure can leave the message with the agent.
    const queued = countMail() > before || (error instanceof Unfinished && 'unknown');
    throw new Refusal(`${basename(engine.program)} message failed: ${errorMessage(error)}`, {
      queued,
    });
  }
}

/** Older engines stop only the agent named, so each driven descendant is named too. Stopping twice is harmless. */
export async function stopAgents(engine: Engine, ids: readonly string[]): Promise<void> {
  for (const id of ids) {
    await runVerb(engine, 'stop', [id]).catch((error: unknown) => {
      throw new Refusal(`${basename(engine.program)} stop failed: ${errorMessage(error)}`);
    });
  }
}
