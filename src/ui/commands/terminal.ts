import * as vscode from 'vscode';
import type { TerminalCommand } from '../../core/model/actions';
import type { Agent } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { invocationOf } from '../../system/programs';
import { environmentOf } from '../configuration';
import { withoutIcons } from '../escape';
import { confirm } from './prompts';

/** Opens a terminal that runs the agent's own program. No shell reads the arguments. */
export async function openInTerminal(
  agent: Agent,
  { program, args, cwd, env, consent }: TerminalCommand,
): Promise<void> {
  // The editor expands `${…}` in all of these, and offers no escape for it.
  const variable = [program, ...args, cwd].find((word) => word.includes('${'));
  if (variable !== undefined)
    throw new Error(`No terminal was opened, since the editor would expand ${oneLine(variable)}.`);
  const started = invocationOf(program, args, process.env);
  if (consent && !(await confirm(consent.question, consent.detail, consent.verb))) return;
  vscode.window
    .createTerminal({
      name: withoutIcons(oneLine(agent.name, 40)),
      shellPath: started.program,
      shellArgs: started.args,
      cwd,
      env: { ...environmentOf(agent.harness), ...env },
    })
    .show();
}
