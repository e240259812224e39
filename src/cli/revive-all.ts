/** `revive --all`, which is the editor's Revive All. */

import { Dismissals } from '../core/alarms/dismissals';
import { isMended, type Outcome } from '../core/model/outcome';
import { DEFAULT_QUIET_MINUTES } from '../core/model/settings';
import type { Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { batchRequest, reviveAll } from '../core/revive/batch';
import { selectForRevival } from '../core/revive/selection';
import { revive } from '../core/revive/send';
import { batchReport } from '../core/wording/outcomes';
import { STOCK_MESSAGES } from '../core/wording/reviving';
import { NOBODY_NEEDS_YOU, nameOf } from '../core/wording/sentences';
import { oneLine } from '../core/wording/text';
import { OutcomePrinter, isSuccess } from './follow';
import { batchJson } from './json';
import { TerminalPrompter } from './prompter';
import { EXIT, type Terminal } from './terminal';

interface Options {
  message?: string;
  json?: boolean;
  'dry-run'?: boolean;
}

export async function reviveEveryAgent(
  fleet: Fleet,
  { message = STOCK_MESSAGES.any, json, 'dry-run': isDryRun }: Options,
  terminal: Terminal,
): Promise<number> {
  const { env, clock } = terminal.machine;
  const printer = new OutcomePrinter(terminal, json);
  const time = { now: clock.now(), quietMinutes: DEFAULT_QUIET_MINUTES };
  const { chosen, skipped } = await selectForRevival(fleet, new Dismissals(env).read(), time);
  const list = (verb: string, agent: Agent, why: string | null): void =>
    printer.note(
      `${verb} ${nameOf(agent)} (${oneLine(agent.id)})\n    ${oneLine(why ?? '', 2000)}`,
    );
  for (const [agent, { sentence }] of skipped) list('Skipping', agent, sentence);
  for (const { agent, detail } of chosen)
    list(isDryRun ? 'Would revive' : 'Reviving', agent, detail);
  if (chosen.length + skipped.size === 0) printer.note(NOBODY_NEEDS_YOU);

  const agents = chosen.map(({ agent }) => agent);
  const prompter = new TerminalPrompter(terminal);
  const outcomes = new Map<Agent, Outcome>();
  await reviveAll(isDryRun ? [] : agents, {
    revive: (agent) =>
      revive(fleet, batchRequest(agent, message, terminal.startedAt, agents), prompter),
    // Ctrl+C ends the command itself, and the journal keeps what was under way.
    cancelled: new AbortController().signal,
    report: (agent, outcome) => {
      outcomes.set(agent, outcome);
      printer.note(batchReport(new Map([[agent, outcome]])).page.trimEnd());
    },
  });
  if (outcomes.size > 0) printer.note(batchReport(outcomes).summary);
  printer.noteHosts(fleet, [...outcomes.keys()]);
  if (json) terminal.print(batchJson(agents, outcomes, skipped));

  const isAllWell =
    outcomes.size === agents.length &&
    [...outcomes.values()].every((outcome) => isSuccess(outcome) || isMended(outcome)) &&
    [...skipped.values()].every(({ reason }) => reason === 'dismissed');
  return (await prompter.turnFinished) && isAllWell ? EXIT.ok : EXIT.attention;
}
