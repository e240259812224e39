import type { Agent } from './workspace';

/** What the default workflow does with a stopped branch. Nobody is launched for its parent. */
export function recordStop(agent: Agent): void {
  if (agent.workspace.repository.resolve(agent.markRef('abandoned')) === agent.tip()) return;
  agent.mark('abandoned').mark('notify');
  returnResult(agent, '', 'stopped');
}

/** Leaves a child's result in its parent's inbox, and returns that parent. */
export function returnResult(
  child: Agent,
  text: string,
  epitaph: 'final-response' | 'stopped',
  parent = child.parent(),
): Agent | null {
  if (!parent) return null;
  child.mark('returned');
  if (isHousekeeping(child)) return null;
  const envelope = { from: child.id, fromName: child.name(), epitaph, terminalRef: child.tip() };
  return parent.deposit(text, envelope);
}

function isHousekeeping({ workspace, id, branch }: Agent): boolean {
  const dispatch = ['-1', `--grep=^dispatch: .* \\[${id}\\]$`, `refs/heads/${branch}`];
  return /^Procedure: /m.test(workspace.repository.git(['log', '--format=%b', ...dispatch]));
}
