/** Turns `watch`'s options and the shell's environment into a job that needs neither the shell nor its folder. */

import { delimiter, join } from 'node:path';
import { plain } from '../../core/wording/text';
import { normaliseAddress } from '../../harnesses/iterate/address';
import { errorMessage } from '../../system/errors';
import { expandPath, homeOf, variable, type Environment } from '../../system/paths';
import { searchPath } from '../../system/programs';
import { ITERATE_TOKEN_VARIABLE } from '../sources';
import { UsageError } from '../terminal';
import { ADDRESS_VARIABLES } from '../../core/alarms/addresses';
import type { WatchPlan, WatchValues } from '../watch-options';
import type { Job } from './job';

/** The variables that locate agents, their programs and Foundling's state. Any other may be a secret. */
const FOLDER_VARIABLES = [
  'HOME',
  'XDG_CACHE_HOME',
  'XDG_CONFIG_HOME',
  'XDG_DATA_HOME',
  'XDG_STATE_HOME',
  'CARGO_HOME',
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'DSH_HOME',
  'LERNIE_HOME',
  'LITANY_HOME',
];

/** The options as arguments, with absolute paths and without the secret ones. */
export function argumentsOf(values: WatchValues, plan: WatchPlan, env: Environment): string[] {
  const options = {
    ...values,
    root: values.root?.map((root) => expandPath(root, env)),
    iterate: values.iterate?.map(publicAddress),
    exec: plan.exec,
  };
  return Object.entries(options)
    .filter(([name]) => !(name in ADDRESS_VARIABLES))
    .flatMap(([name, given]) =>
      [given ?? []].flat().map((value) => (value === true ? `--${name}` : `--${name}=${value}`)),
    );
}

/** The names of the secrets that the plan uses. */
export function secretsOf({ webhook, heartbeat, settings }: WatchPlan): string[] {
  return [
    ...(webhook === null ? [] : [ADDRESS_VARIABLES.webhook]),
    ...(heartbeat === null ? [] : [ADDRESS_VARIABLES.heartbeat]),
    ...(settings.remotes.length === 0 ? [] : [ITERATE_TOKEN_VARIABLE]),
  ];
}

/** Throws for a value that no service file can hold. */
export function jobOf(command: string[], shell: Environment, extra: Job['env'] = {}): Job {
  const env: Record<string, string> = { ...extra };
  const path = searchPath(shell).join(delimiter);
  if (path !== '') env.PATH = path;
  for (const name of FOLDER_VARIABLES) {
    const folder = variable(shell, name);
    if (folder !== null) env[name] = expandPath(folder, shell);
  }
  for (const word of command) requirePrintable(JSON.stringify(word), word);
  for (const [name, value] of Object.entries(env)) requirePrintable(name, value);
  const home = env.HOME ?? homeOf(shell);
  const configHome = env.XDG_CONFIG_HOME ?? join(home, '.config');
  const secretsFile = join(configHome, 'foundling', 'secrets.env');
  return { command, env, secretsFile, home, configHome };
}

/** Refuses a login in the address and drops its query, since either may be a secret. */
function publicAddress(address: string): string {
  try {
    return normaliseAddress(address);
  } catch (error) {
    throw new UsageError(`--iterate: ${errorMessage(error)}.`);
  }
}

function requirePrintable(label: string, value: string): void {
  if (/[\p{Control}\p{Noncharacter_Code_Point}]/u.test(value) || plain(value) !== value)
    throw new Error(`A service cannot hold ${label}: it has a line break or a control character.`);
}
