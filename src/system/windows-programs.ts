/** What running a program takes on Windows: extensions, npm's batch shims, and hidden consoles. */

import { dirname, extname, join } from 'node:path';
import { variable, type Environment } from './paths';
import { readHead } from './read';

const EXTENSIONS = ['.com', '.exe', '.bat', '.cmd'];
const SHIM_BYTES = 16 * 1024;
/** The end of a shim by npm, pnpm or Yarn: Node's flags, a path from the shim's folder, then every argument. */
const SHIM_TARGET = /((?: -[\w=.-]+)*) *"%(?:dp0%|~dp0)\\([^"%\r\n]+)" +%\*\s*$/m;
/** A shim leads into a package. A person's own wrapper may end the same way, but does more. */
const IN_PACKAGE = /[\\/]node_modules[\\/]/;
const NEEDS_SHELL = 'it is a batch file, which only a shell can run. Name an .exe instead';

export interface Invocation {
  program: string;
  args: string[];
}

/** The file names that a program can have, in the order of PATHEXT. */
export function fileNamesOf(name: string, env: Environment): string[] {
  if (EXTENSIONS.includes(extname(name).toLowerCase())) return [name];
  const listed = variable(env, 'PATHEXT')?.toLowerCase().split(';') ?? EXTENSIONS;
  return listed.filter((one) => EXTENSIONS.includes(one)).map((extension) => name + extension);
}

/** Windows ignores dots and spaces at the end of a name. */
export function isBatchFile(path: string): boolean {
  return /\.(bat|cmd)[. ]*$/i.test(path);
}

/**
 * What a package manager's shim runs. Only `cmd.exe` can run the shim itself, and it would read a
 * message as commands. Throws for any other batch file.
 */
export function behindShim(shim: string, findNode: () => string | undefined): Invocation {
  const first = readShim(shim);
  // Yarn's global shim runs the one that is beside its packages.
  const { target, flags, usesNode } = isBatchFile(first.target) ? readShim(first.target) : first;
  if (/\.(exe|com)$/i.test(target)) return { program: target, args: [] };
  if (!usesNode || isBatchFile(target)) throw new Error(NEEDS_SHELL);
  const node = findNode();
  if (node === undefined) throw new Error('it needs node.exe, which was not found on PATH');
  return { program: node, args: [...flags, target] };
}

function readShim(shim: string): { target: string; flags: string[]; usesNode: boolean } {
  const text = readHead(shim, SHIM_BYTES)?.text ?? '';
  const [, flags = '', relative] = SHIM_TARGET.exec(text) ?? [];
  const target = relative && join(dirname(shim), ...relative.split('\\'));
  if (!target || !IN_PACKAGE.test(target)) throw new Error(NEEDS_SHELL);
  return { target, flags: flags.split(' ').slice(1), usesNode: /\bnode(\.exe)?["\s]/i.test(text) };
}

const RELAY = `
const { ELECTRON_RUN_AS_NODE, ...env } = process.env;
const [program, ...args] = process.argv.slice(1);
const child = require('node:child_process').spawn(program, args, { env, windowsHide: true });
child.on('error', (error) => { console.error(error.message); process.exit(1); });
child.on('exit', (code) => setTimeout(() => process.exit(code ?? 1), 250));
process.stdin.pipe(child.stdin).on('error', () => {});
child.stdout.pipe(process.stdout);
child.stderr.pipe(process.stderr);`;

/**
 * A detached program has no console, so each tool that it ran would open a window. This puts a
 * Node process in between, which gives the program a hidden console for its tools to share.
 */
export function withHiddenConsole(
  { program, args }: Invocation,
  env: Environment,
): Invocation & { env: Environment } {
  return {
    program: process.execPath,
    args: ['-e', RELAY, '--', program, ...args],
    // Inside desktop VS Code, the only Node there is to count on is Electron.
    env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
  };
}
