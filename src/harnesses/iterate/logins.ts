/** The logins that the `iterate` command has saved. They are read, and never refreshed or written. */

import { join } from 'node:path';
import type { Login } from '../../core/model/harness';
import type { Remote } from '../../core/model/settings';
import { ifReadable } from '../../system/files';
import { asObject, asString, parseObject } from '../../system/json';
import { homeOf, variable, type Environment } from '../../system/paths';
import { readText } from '../../system/read';
import { normaliseAddress } from './address';

const DEFAULT_ADDRESS = 'https://os.iterate.com';

interface SavedLogin extends Login {
  token: string;
  expiresAt: number;
}

/** Reads the saved logins, the command's default first. */
export function savedLogins(env: Environment): SavedLogin[] {
  const path = join(
    variable(env, 'XDG_CONFIG_HOME') ?? join(homeOf(env), '.config'),
    'iterate',
    'config.json',
  );
  const file = parseObject(ifReadable(() => readText(path))?.text ?? '');
  return Object.entries(asObject(file.configs))
    .flatMap(([name, config]) => {
      const { osBaseUrl, session } = asObject(config);
      const token = asString(asObject(session).token);
      const address = ifReadable(() => normaliseAddress(asString(osBaseUrl) ?? DEFAULT_ADDRESS));
      const expiresAt = Date.parse(asString(asObject(session).expiresAt) ?? '') || Infinity;
      return token === null || address === null ? [] : [{ name, address, token, expiresAt }];
    })
    .sort((a, b) => Number(b.name === file.default) - Number(a.name === file.default));
}

/**
 * Returns a deployment's token. It is read each time, to pick up a login that the command has
 * refreshed.
 */
export function tokenFor({ address, token, login }: Remote, env: Environment, now: number): string {
  if (login === null) {
    if (token) return token;
    throw new Error(
      'there is no token for it: add the deployment again, or set ITERATE_BEARER_TOKEN for the command',
    );
  }
  const saved = savedLogins(env).find(
    (candidate) => candidate.name === login && candidate.address === address,
  );
  if (!saved) throw new Error(`the iterate command has no login "${login}" for this address`);
  if (saved.expiresAt <= now)
    throw new Error('the login has expired: run iterate ping to refresh it');
  return saved.token;
}
