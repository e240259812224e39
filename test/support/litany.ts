import type { Agent, Dispatch, Workspace } from './stand-ins/litany/workspace';
import type { World } from './world';

/** The line that a detached driver logs as it starts. */
export const DRIVER_START = 'litany: notice: setpgid: Operation not permitted (os error 1)';

/** An agent that has been given its goal, by its parent if it has one, and no answer yet. */
export function asked(workspace: Workspace, name: string, options: Partial<Dispatch> = {}) {
  const goal = options.goal ?? `Look after ${name}.`;
  const from = typeof options.parent === 'object' ? options.parent.id : options.parent;
  return workspace.dispatch({ name, goal, ...options }).mail(goal, { from });
}

/** An agent that has finished. If it is a child, it has reported. */
export function answered(workspace: Workspace, name: string, options: Partial<Dispatch> = {}) {
  const agent = asked(workspace, name, options);
  agent.reply({ text: 'Done.' });
  return options.parent ? agent.mark('returned') : agent;
}

/** An agent whose call `t1` has no result. */
export function inToolCall(workspace: Workspace, name: string, options: Partial<Dispatch> = {}) {
  const agent = asked(workspace, name, options);
  agent.reply({ calls: [{ id: 't1', name: 'bash', input: { command: 'make test' } }] });
  return agent;
}

/** A settled fleet, the agent's source, and the harness's route to it. */
export async function openSource(world: World, { workspace, id }: Agent) {
  const fleet = world.fleet();
  await fleet.settle();
  const source = fleet.source(workspace.path);
  return { fleet, source, route: () => source.sender.route(id, fleet.launchFor(workspace.path)) };
}
