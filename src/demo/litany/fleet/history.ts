import { minutes } from '../../minutes';
import type { Agent, AgentWorkspace, Dispatch } from '../agent';
import { NOTE_PREFIX, SETPGID } from '../driver';
import { usageOf } from '../response';

const SETPGID_LINE = `${NOTE_PREFIX} ${SETPGID}`;

/** A shell command that an agent ran, with what it thought and said first. */
export interface Turn {
  thinking?: string;
  text?: string;
  command: string;
  output: string;
  exitCode?: number;
  /** The size of the prompt. */
  tokens: number;
}

/** Dispatches an agent and delivers its goal. */
export function startAgent(
  workspace: AgentWorkspace,
  dispatch: Dispatch & { parent?: Agent },
): Agent {
  const agent = workspace.dispatch(dispatch).log(SETPGID_LINE);
  return agent.mail(dispatch.goal, { from: dispatch.parent?.id });
}

/** Writes a turn that happened `minutesAgo`. */
export function addTurn(agent: Agent, minutesAgo: number, turn: Turn): void {
  const { thinking, text, command, output, exitCode, tokens } = turn;
  agent.backdate(minutes(minutesAgo));
  const calls = [{ input: { command } }];
  for (const id of agent.reply({ thinking, text, calls, usage: usageOf(tokens) })) {
    agent.startTool(id).finishTool(id, output, exitCode);
  }
  agent.log(SETPGID_LINE);
}
