import type { Dispatch, Workspace } from '../../src/demo/litany/workspace';

export const DRIVER_START = 'litany: notice: setpgid: Operation not permitted (os error 1)';

/** An agent that has been given its goal, and no answer yet. */
export function asked(workspace: Workspace, name: string, options: Partial<Dispatch> = {}) {
  const goal = options.goal ?? `Look after ${name}.`;
  return workspace.dispatch({ name, goal, ...options }).mail(goal);
}

export function answered(workspace: Workspace, name: string, options: Partial<Dispatch> = {}) {
  const agent = asked(workspace, name, options);
  agent.reply({ text: 'Done.' });
  return agent;
}

/** An agent whose call `t1` has no result. */
export function inToolCall(workspace: Workspace, name: string, options: Partial<Dispatch> = {}) {
  const agent = asked(workspace, name, options);
  agent.reply({ calls: [{ id: 't1', name: 'bash', input: { command: 'make test' } }] });
  return agent;
}
