import { delimiter, dirname } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import type { Environment } from '../../system/paths';
import { run, searchPath } from '../../system/programs';
import { Probe } from '../kit/probes';
import { requireProgram, userBins } from '../kit/programs';
import { lastWords } from '../kit/quote';

const VERSION_TIMEOUT_MS = 20_000;
const versions = new Probe<string>();

export interface DshProgram {
  path: string;
  env: Environment;
  version: string;
  /** From 0.1.2 the web API wants a login, and ACP can resume a session. */
  speaksAcp: boolean;
}

export async function findDsh(home: string, launch: Launch): Promise<DshProgram> {
  const path = requireProgram('dsh', launch, userBins(launch.env));
  // A version manager keeps the node that dsh needs beside it.
  const env = {
    ...launch.env,
    DSH_HOME: home,
    PATH: [...new Set([dirname(path), ...searchPath(launch.env)])].join(delimiter),
  };
  const version = await versions.of(path, () => askVersion(path, env));
  const [major = 0, minor = 0, patch = 0] = version.split('.').map((part) => parseInt(part));
  return { path, env, version, speaksAcp: major > 0 || minor > 1 || (minor === 1 && patch >= 2) };
}

async function askVersion(path: string, env: Environment): Promise<string> {
  const { stdout, stderr } = await run(path, ['--version'], { env, timeoutMs: VERSION_TIMEOUT_MS });
  const version = /\d+\.\d+\.\d+\S*/.exec(stdout)?.[0];
  if (version) return version;
  throw new Refusal(
    `${path} did not tell its version: ${lastWords(stderr) || 'it printed nothing'}`,
  );
}
