import type { TerminalCommand } from '../core/model/actions';
import { plain } from '../core/wording/text';
import type { Environment } from '../system/paths';
import { invocationOf } from '../system/programs';

/** A command as a line to paste into PowerShell. It goes around any batch shim, as Foundling itself does. */
export function powerShellLine(command: TerminalCommand, ownEnv: Environment): string {
  const { program, args } = invocationOf(command.program, command.args, ownEnv);
  const variables = Object.entries(command.env).map(
    ([name, value]) => `$env:${name} = ${value === null ? '$null' : quoted(value)}`,
  );
  return [
    `Set-Location -ErrorAction Stop -LiteralPath ${quoted(command.cwd)}`,
    ...variables,
    callOf(program, args),
  ].join('; ');
}

/**
 * Windows PowerShell drops an empty argument and the double quotes within one, and misquotes one
 * that ends in a backslash. `Start-Process` passes a whole command line on as it is.
 */
function callOf(program: string, args: readonly string[]): string {
  if (!args.some((arg) => /^$|"|\\$/.test(arg)))
    return `& ${[program, ...args].map(quoted).join(' ')}`;
  const line = args.map(quotedForProgram).join(' ');
  return `Start-Process -NoNewWindow -Wait -FilePath ${quoted(program)} -ArgumentList ${quoted(line)}`;
}

/** As Microsoft's C runtime reads an argument: backslashes escape only before a quote. */
function quotedForProgram(arg: string): string {
  const escaped = plain(arg).replace(
    /(?<!\\)(\\*)("|$)/g,
    (_, slashes: string, quote: string) => slashes.repeat(2) + (quote && '\\"'),
  );
  return `"${escaped}"`;
}

/** PowerShell takes curly quotes for straight ones. */
function quoted(word: string): string {
  return `'${plain(word).replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}
