import { basename, delimiter, dirname, join } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import { homeOf, variable, type Environment } from '../../system/paths';
import { InterruptedError, run, searchPath, type ProgramResult } from '../../system/programs';
import { Probe } from '../kit/probes';
import { locateProgram, startDetached } from '../kit/programs';
import { lastWords } from '../kit/quote';
import type { AgentPaths } from './agent-paths';
import { ENGINE_NAMES, yogEngineName, yogPathOf, type EngineName } from './discovery';

const COMMAND_TIMEOUT_MS = 30_000;
const VERSION_TIMEOUT_MS = 5000;
const versions = new Probe<ProgramResult>();
const SEARCHED = 'on PATH, in ~/.cargo/bin or in ~/.local/bin';
const SENDER_VARIABLES = new Set(
  ENGINE_NAMES.map((engineName) => `${engineName.toUpperCase()}_CONV_BRANCH`),
);

/** How to run the engine's subcommands on one workspace. */
export interface Engine {
  program: string;
  /** The arguments that come before the subcommand. */
  prefix: string[];
  workspace: string;
  env: Environment;
}

/** Finds the engine to run, preferring `engineName`, the one whose marks are in the workspace. */
export async function findEngine(
  workspace: string,
  engineName: EngineName | null,
  launch: Launch,
): Promise<Engine> {
  const yogPath = yogPathOf(workspace, launch.env);
  if (yogPath !== undefined) return yogEngine(yogPath, launch);
  const chosen = ENGINE_NAMES.filter((name) => launch.executables[name]);
  const names = (chosen.length > 0 ? chosen : ENGINE_NAMES).toSorted(
    (a, b) => Number(b === engineName) - Number(a === engineName),
  );
  let wrongProgram = '';
  for (const name of names) {
    for (const program of locateProgram(name, launch, installFolders(launch.env))) {
      const env = engineEnvironment(program, launch.env);
      if (name === 'litany' || (await isOldLernie(program, env)))
        return { program, prefix: [], workspace, env };
      wrongProgram = ` ${program} is not the engine, which lernie was only up to 0.0.x.`;
    }
  }
  throw new Refusal(
    `No litany engine was found ${SEARCHED}.${wrongProgram} Install litany, or in the editor set foundling.executables.litany.`,
    { missingProgram: true },
  );
}

/**
 * Returns the engine as run through `yog exec`. Without yog's environment a message is queued, but
 * its driver dies at the first model call.
 */
function yogEngine(workspace: string, launch: Launch): Engine {
  const [program] = locateProgram('yog', launch, installFolders(launch.env));
  if (!program) {
    throw new Refusal(
      `This is one of yog's workspaces, and yog was not found ${SEARCHED}. If yog runs in a container, do this there. If it is on this machine, set foundling.executables.yog.`,
      { missingProgram: true },
    );
  }
  const env = { ...engineEnvironment(program, launch.env), YOG_NAME: basename(workspace) };
  return {
    program,
    prefix: ['exec', '--ws', workspace, yogEngineName(launch.env)],
    workspace,
    env,
  };
}

/** Where the engines and yog install themselves, which an editor's PATH may leave out. */
export function installFolders(env: Environment): string[] {
  return [cargoBin(env), join(homeOf(env), '.local', 'bin')];
}

function cargoBin(env: Environment): string {
  return join(variable(env, 'CARGO_HOME') ?? join(homeOf(env), '.cargo'), 'bin');
}

/**
 * Returns the driver's environment, whose PATH must lead to the `bz` installed beside the engine.
 */
function engineEnvironment(program: string, env: Environment): Environment {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !SENDER_VARIABLES.has(name))),
    PATH: searchPath(env, [dirname(program), cargoBin(env)]).join(delimiter),
  };
}

/** Whether a `lernie` is the engine. From 0.1.0 that name belongs to yog's graphical client. */
async function isOldLernie(program: string, env: Environment): Promise<boolean> {
  const answer = await versions
    .of(program, () => run(program, ['--version'], { env, timeoutMs: VERSION_TIMEOUT_MS }))
    .catch(() => null);
  return /(?<![\d.])0\.0\.\d+/.test(answer?.stdout ?? '');
}

/**
 * Runs a subcommand to its end. The `--` keeps text that starts with a dash from being read as a
 * flag.
 */
async function runSubcommand(
  { program, prefix, workspace, env }: Engine,
  subcommand: string,
  args: readonly string[],
): Promise<void> {
  const { code, stderr } = await run(program, [...prefix, subcommand, '--', workspace, ...args], {
    env,
    cwd: workspace,
    timeoutMs: COMMAND_TIMEOUT_MS,
  });
  if (code === 0) return;
  if (code === null) throw new InterruptedError('it was killed');
  throw new Error(`it exited with ${code}: ${lastWords(stderr) || 'it printed nothing'}`);
}

/** Sends a message under the name of `sender`: an agent's id, or null for the person. */
export function sendMessage(
  engine: Engine,
  id: string,
  text: string,
  sender: string | null,
): Promise<void> {
  // Both variables are set, since a chosen executable or yog's embedded engine may be litany or
  // lernie.
  const named = sender === null ? [] : [...SENDER_VARIABLES].map((name) => [name, sender] as const);
  return runSubcommand(
    { ...engine, env: { ...engine.env, ...Object.fromEntries(named) } },
    'message',
    [id, text],
  );
}

/** Starts a driver without a message. `advance` runs in the foreground, so it is detached here. */
export async function startDriver(
  { program, prefix, workspace, env }: Engine,
  { id, resumeLog }: AgentPaths,
): Promise<void> {
  const args = [...prefix, 'advance', '--', workspace, id];
  await startDetached(program, args, { env, cwd: workspace, log: resumeLog, stderrOnly: true });
}

/**
 * Stops each agent in turn. Older engines do not stop descendants, and stopping twice is harmless.
 */
export async function stopAgents(engine: Engine, ids: readonly string[]): Promise<void> {
  for (const id of ids) {
    await runSubcommand(engine, 'stop', [id]).catch((error: unknown) => {
      throw new Refusal(`${basename(engine.program)} stop failed: ${errorMessage(error)}`);
    });
  }
}
