import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';

export type Environment = Readonly<Record<string, string | undefined>>;

/** The value of an environment variable. Null if it is unset or empty. */
export function variable(env: Environment, name: string): string | null {
  const value = env[name];
  return value === undefined || value === '' ? null : value;
}

/** The variables that Foundling reads or sets. Others keep their spelling, which a tool such as Terraform heeds. */
const KNOWN_VARIABLE =
  /^(PATH|PATHEXT|SYSTEMROOT|PSMODULEPATH|APPDATA|USERPROFILE|[A-Z]+_HOME|(XDG|ELECTRON|VSCODE|FOUNDLING|CLAUDE|CODEX|DSH|ITERATE)_\w+)$/i;

/** Windows ignores the case of a variable's name, and a copy of its environment does not. */
export function withUsualNames(env: Environment): Environment {
  if (process.platform !== 'win32') return env;
  const byName = new Map<string, [string, string | undefined]>();
  for (const [name, value] of Object.entries(env)) {
    const upper = name.toUpperCase();
    byName.set(upper, [KNOWN_VARIABLE.test(name) ? upper : name, value]);
  }
  return Object.fromEntries(byName.values());
}

/** Git Bash sets `HOME` on Windows, but the harnesses do not go by it there. */
export function homeOf(env: Environment): string {
  return variable(env, process.platform === 'win32' ? 'USERPROFILE' : 'HOME') ?? homedir();
}

export function dataHome(env: Environment): string {
  return variable(env, 'XDG_DATA_HOME') ?? join(homeOf(env), '.local', 'share');
}

/** Where Foundling keeps its state, which every window and command of this user shares. */
export function stateDirectory(env: Environment): string {
  return join(variable(env, 'XDG_STATE_HOME') ?? join(homeOf(env), '.local', 'state'), 'foundling');
}

/** A path as a person typed it, made absolute. */
export function expandPath(path: string, env: Environment): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => homeOf(env)));
}

export function abbreviateHome(path: string, env: Environment): string {
  const home = homeOf(env);
  return home !== sep && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
}

/** Whether `path` is `folder` or is inside it. */
export function isWithin(path: string, folder: string): boolean {
  if (!startsWith(path, folder)) return false;
  return path.length === folder.length || folder.endsWith(sep) || path[folder.length] === sep;
}

/** `path` relative to `folder` if it is inside it, and otherwise unchanged. */
export function relativeWithin(folder: string, path: string): string {
  return startsWith(path, folder + sep) ? path.slice(folder.length + 1) : path;
}

/** Windows ignores case, and the editor writes `c:` where the harnesses write `C:`. */
const startsWith: (path: string, start: string) => boolean =
  sep === '/'
    ? (path, start) => path.startsWith(start)
    : (path, start) => path.toLowerCase().startsWith(start.toLowerCase());
