/** Sends one request, and prints what comes of it. `revive` and `send` share this. */

import { RESUME_IN_TERMINAL } from '../core/model/actions';
import type { Outcome } from '../core/model/outcome';
import type { Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { runAction } from '../core/revive/actions';
import { nextStepAfter } from '../core/revive/next-step';
import type { RevivalRequest } from '../core/revive/plan';
import { recipientOf } from '../core/revive/relay';
import { revive } from '../core/revive/send';
import { describeHost } from '../core/wording/sources';
import { oneLine, shellWord } from '../core/wording/text';
import { outcomeJson } from './json';
import { TerminalPrompter } from './prompter';
import { powerShellLine } from './powershell';
import { EXIT, type Terminal } from './terminal';

/** Prints for a person, or with `--json` for a program. */
export class OutcomePrinter {
  constructor(
    readonly terminal: Terminal,
    private readonly json = false,
  ) {}

  /** With `--json` a note goes to standard error, to keep the output parsable. */
  note(text: string | null): void {
    if (text !== null) this.terminal[this.json ? 'warn' : 'print'](text);
  }

  tell(agent: Agent, outcome: Outcome): void {
    const { terminal } = this;
    if (this.json) terminal.print(outcomeJson(agent, outcome));
    else terminal[isSuccess(outcome) ? 'print' : 'warn'](outcome.sentence + adviceOn(outcome));
  }

  /** Names the hosts that Foundling has started for these agents, since they outlive the command. */
  noteHosts(fleet: Fleet, agents: readonly Agent[]): void {
    for (const { location, host } of fleet.sources())
      if (host && agents.some(({ source }) => source === location)) this.note(describeHost(host));
  }
}

/** Returns the exit code, once any turn that this command drives has ended. */
export async function sendAndFollow(
  fleet: Fleet,
  agent: Agent,
  message: Omit<RevivalRequest, 'source' | 'id' | 'startedAt'>,
  printer: OutcomePrinter,
): Promise<number> {
  const { terminal } = printer;
  const prompter = new TerminalPrompter(terminal);
  const request = { ...message, source: agent.source, id: agent.id, startedAt: terminal.startedAt };
  const outcome = await revive(fleet, request, prompter, {
    tell: (told) => printer.tell(agent, told),
  });
  if (outcome.terminal) printer.note(await terminalAdvice(fleet, agent));
  printer.noteHosts(fleet, [agent]);
  return (await prompter.turnFinished) && isSuccess(outcome) ? EXIT.ok : EXIT.attention;
}

export function isSuccess({ kind }: Outcome): boolean {
  return kind === 'revived' || kind === 'sent';
}

/** Words the next step in terms of the command's flags. */
function adviceOn(outcome: Outcome): string {
  const next = nextStepAfter(outcome);
  if (next.kind === 'revive-parent') return ` Its parent is ${oneLine(next.parent)}.`;
  if (next.kind === 'insist') return ' To go ahead anyway, add --force.';
  return outcome.reason === 'owed-nothing' ? ' To write to it anyway, give --message.' : '';
}

/** The shell command that opens the session interactively, if its harness can give one. */
async function terminalAdvice(fleet: Fleet, agent: Agent): Promise<string | null> {
  const { source, id } = recipientOf(agent);
  const request = { action: RESUME_IN_TERMINAL.id, agent: id };
  // The outcome has already said why it cannot be revived, so a second refusal adds nothing.
  const result = await runAction(fleet, source, request).catch(() => null);
  if (result?.kind !== 'terminal') return null;
  const { program, args, cwd, env, consent } = result.command;
  const lead = consent ? `${oneLine(consent.detail, 1000)} ` : '';
  if (process.platform === 'win32')
    return `${lead}To resume it in PowerShell:\n  ${powerShellLine(result.command, fleet.machine.env)}`;
  const variables = Object.entries(env).map(([name, value]) =>
    value === null ? `env -u ${name}` : `${name}=${shellWord(value)}`,
  );
  const command = [...variables, ...[program, ...args].map(shellWord)].join(' ');
  return `${lead}To resume it in a terminal:\n  cd ${shellWord(cwd)} && ${command}`;
}
