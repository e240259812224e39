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
    `& ${[program, ...args].map(quoted).join(' ')}`,
  ].join('; ');
}

/** PowerShell takes curly quotes for straight ones. */
function quoted(word: string): string {
  return `'${plain(word).replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}
