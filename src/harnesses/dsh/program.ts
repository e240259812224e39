import { delimiter, dirname, join } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import { homeOf, type Environment } from '../../system/paths';
import { run, searchPath } from '../../system/programs';
import { locateProgram } from '../kit/programs';
import { lastWords } from '../kit/quote';

const VERSION_TIMEOUT_MS = 20_000;

export interface DshProgram {
  path: string;
  env: Environment;
  version: string;
  /** From 0.1.2 the web API wants a login, and ACP can resume a session. */
  speaksAcp: boolean;
}

export function userBins(env: Environment): string[] {
  return ['.local/bin', '.npm-global/bin'].map((bin) => join(homeOf(env), bin));
}

export async function findDsh(home: string, launch: Launch): Promise<DshProgram> {
  const [path] = locateProgram('dsh', launch, userBins(launch.env));
  if (!path)
    throw new Refusal('dsh was not found on PATH. Install it, or set foundling.executables.dsh.', {
      missingProgram: true,
    });
  // A version manager keeps the node that dsh needs beside it.
  const env = {
    ...launch.env,
    DSH_HOME: home,
    PATH: [...new Set([dirname(path), ...searchPath(launch.env)])].join(delimiter),
  };
  const { stdout, stderr } = await run(path, ['--version'], { env, timeoutMs: VERSION_TIMEOUT_MS });
  const [version, ...parts] = /(\d+)\.(\d+)\.(\d+)\S*/.exec(stdout) ?? [];
  if (!version)
    throw new Refusal(
      `${path} did not tell its version: ${lastWords(stderr) || 'it printed nothing'}`,
    );
  const [major = 0, minor = 0, patch = 0] = parts.map(Number);
  return { path, env, version, speaksAcp: major > 0 || minor > 1 || (minor === 1 && patch >= 2) };
}
