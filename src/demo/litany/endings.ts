import type { Agent, Epitaph } from './agent';

/** Records a stop as the default workflow does. No driver is started for the parent. */
export function recordStop(agent: Agent): void {
  returnResult(agent, '', 'stopped');
  agent.mark('abandoned').mark('notify');
}

/** Leaves an agent's result in its recipient's inbox, and returns the agent to wake, if any. */
export function returnResult(
  agent: Agent,
  text: string,
  epitaph: Epitaph,
  recipient = recipientOf(agent, epitaph),
): Agent | null {
  if (!recipient) return null;
  // The engine lands a housekeeper's answer as a commit, and it never enters a transcript.
  const isConsumed = epitaph === 'final-response' && isHousekeeping(agent);
  const envelope = { from: agent.id, fromName: agent.name(), epitaph, terminalRef: agent.tip() };
  if (!isConsumed) recipient.deposit(text, envelope);
  agent.mark('returned');
  return isConsumed ? null : recipient;
}

/** An answer goes to the last prompter, and nowhere if that is the person. Any other ending goes to the parent. */
function recipientOf(agent: Agent, epitaph: Epitaph): Agent | null {
  const prompter = epitaph === 'final-response' ? agent.transcript.lastPrompter(agent.id) : null;
  if (prompter === null) return agent.parent();
  return agent.workspace.agentIds().includes(prompter) ? agent.workspace.agent(prompter) : null;
}

function isHousekeeping({ workspace, id, branch }: Agent): boolean {
  const dispatch = ['-1', `--grep=^dispatch: .* \\[${id}\\]$`, `refs/heads/${branch}`];
  return /^Procedure: /m.test(workspace.repository.git(['log', '--format=%b', ...dispatch]));
}
