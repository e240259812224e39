import { delimiter, dirname, join } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import { homeOf, type Environment } from '../../system/paths';
import { searchPath } from '../../system/programs';
import { locateProgram } from '../kit/programs';

/** Starting the daemon would copy 400 MB into the home and leave an updater running. */
export const NO_NEW_DAEMON = ['-c', 'features.daemon_auto_start=false'];

export interface CodexProgram {
  path: string;
  env: Environment;
}

export function locateCodex(launch: Launch): string[] {
  const bins = ['.local/bin', '.npm-global/bin'].map((bin) => join(homeOf(launch.env), bin));
  return locateProgram('codex', launch, bins);
}

export function findCodex(home: string, launch: Launch): CodexProgram {
  const [path] = locateCodex(launch);
  if (!path)
    throw new Refusal(
      'codex was not found on PATH. Install it, or set foundling.executables.codex.',
      { missingProgram: true },
    );
  // A version manager keeps the node that npm's launcher needs beside it.
  const PATH = searchPath(launch.env, [dirname(path)]).join(delimiter);
  return { path, env: { ...launch.env, CODEX_HOME: home, PATH } };
}
