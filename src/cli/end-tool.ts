import { isCleared } from '../core/model/outcome';
import { isProven, type Agent, type LeftoverProcess } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { endInRounds } from '../core/revive/end-rounds';
import { endTool } from '../core/revive/end-tool';
import { findLeftovers } from '../core/revive/leftovers';
import {
  describeEnding,
  endToolQuestion,
  endingReport,
  nothingToEnd,
} from '../core/wording/leftovers';
import { NO_TOOL_SEARCH_HERE } from '../core/wording/platforms';
import { nameOf } from '../core/wording/sentences';
import { defineCommand, say } from './command';
import { SOURCE_HELP, SOURCE_OPTIONS, withSettledFleet } from './sources';
import { findAgent, onlyTarget } from './target';
import { EXIT, type Terminal } from './terminal';

export const endToolCommand = defineCommand({
  summary: 'End the tool that an interrupted call left running.',
  help: `Usage: foundling end-tool <id or name> [--yes]

It names each process and asks. Then it sends SIGTERM, and SIGKILL to any that stays.

Options:
  --yes             Do not ask. With no terminal, nothing is ended without this.

${SOURCE_HELP}

Exit codes:
  0  the tool has ended, or none was found
  1  it may still be running
  2  usage error, or a named source cannot be read`,
  options: { ...SOURCE_OPTIONS, yes: { type: 'boolean' } },
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    const target = onlyTarget('end-tool', positionals);
    if (!terminal.machine.processes.canSearch) throw new Error(NO_TOOL_SEARCH_HERE);
    return withSettledFleet(values, terminal, async (fleet) => {
      const agent = findAgent(fleet.agents(), target);
      const [leftovers = []] = await findLeftovers([agent], fleet);
      if (leftovers.length === 0) return say(nothingToEnd(nameOf(agent), []), terminal);
      const { cleared, report } = await confirmAndEnd(fleet, agent, leftovers, values, terminal);
      terminal[cleared ? 'print' : 'warn'](report);
      return cleared ? EXIT.ok : EXIT.attention;
    });
  },
});

/** Names the processes on standard error, and ends them if the person agrees or gave `--yes`. */
export async function confirmAndEnd(
  fleet: Fleet,
  agent: Agent,
  leftovers: readonly LeftoverProcess[],
  { yes }: { yes?: boolean },
  terminal: Terminal,
): Promise<{ cleared: boolean; report: string }> {
  if (!leftovers.some(isProven))
    return { cleared: false, report: nothingToEnd(nameOf(agent), leftovers) };
  const confirm = async (question: string, lines: readonly string[]): Promise<boolean> => {
    terminal.warn([question, ...lines.filter(Boolean)].join('\n  '));
    return yes === true || /^y(es)?$/i.test((await terminal.ask?.('End it? [y/N] '))?.trim() ?? '');
  };
  if (!(await confirm(endToolQuestion(nameOf(agent)), describeEnding(leftovers)))) {
    const advice = terminal.ask ? '' : ' With no terminal to ask at, add --yes.';
    return { cleared: false, report: `Nothing was ended.${advice}` };
  }
  const ending = await endInRounds(leftovers, {
    end: (confirmed) => endTool(fleet, agent, confirmed),
    confirm,
  });
  return { cleared: isCleared(ending), report: endingReport(ending) };
}
