/** The way to one agent: the engine's own verbs, or yog's gestures where a sandbox is required. */

import { basename, join } from 'node:path';
import { Refusal, type Launch, type Route } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import { pathsIn } from '../../system/files';
import { InterruptedError } from '../../system/programs';
import type { AgentPaths } from './agent-paths';
import { yogPathOf, type EngineName } from './discovery';
import { findEngine, sendMessage, startDriver } from './engine';
import { messageByGesture, nudge, requireDeliverable } from './yog';

export interface Destination {
  paths: AgentPaths;
  engineName: EngineName | null;
  /** Asked when sending, since both can change while a person types. */
  confinement(): Promise<string | null>;
  sender(): Promise<string | null>;
}

export async function findRoute(to: Destination, launch: Launch): Promise<Route> {
  const { paths } = to;
  const isYogs = yogPathOf(paths.workspace, launch.env) !== undefined;
  const confinement = async (): Promise<string | null> => {
    const reason = await to.confinement();
    if (reason === null || isYogs) return reason;
    throw new Refusal(
      `${reason}. Only yog can start a driver in the sandbox, and this workspace is not in the data folder of the yog here. Use the yog that owns it.`,
    );
  };
  await confinement();
  const engine = await findEngine(paths.workspace, to.engineName, launch);
  const program = basename(engine.program);
  return {
    send: async (text) => {
      const [confined, sender] = [await confinement(), await to.sender()];
      if (confined !== null) requireDeliverable(text, sender, confined);
      const before = countMail(paths);
      try {
        await (confined === null
          ? sendMessage(engine, paths.id, text, sender)
          : messageByGesture(engine, paths.id, text));
      } catch (error) {
        // The deposit comes before the launch, so a failure can leave the message with the agent.
        const queued =
          countMail(paths) > before || (error instanceof InterruptedError && 'unknown');
        throw new Refusal(`${program} message failed: ${errorMessage(error)}`, { queued });
      }
    },
    resume: async () => {
      const confined = await confinement();
      try {
        await (confined === null ? startDriver(engine, paths) : nudge(engine, paths.id));
      } catch (error) {
        throw new Refusal(`${program} could not start a driver: ${errorMessage(error)}`, {
          queued: error instanceof InterruptedError && 'unknown',
        });
      }
    },
  };
}

function countMail({ inbox, worktree }: AgentPaths): number {
  return [inbox, join(worktree, 'messages')].flatMap(pathsIn).filter((path) => path.endsWith('.md'))
    .length;
}
