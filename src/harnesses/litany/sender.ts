import { basename, join } from 'node:path';
import type { Caution } from '../../core/model/decision';
import {
  Refusal,
  type Launch,
  type QueuedMessage,
  type ReplyTarget,
  type Route,
  type Sender,
} from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import { pathsIn } from '../../system/files';
import { InterruptedError } from '../../system/programs';
import { parentIdOf, type AgentPaths } from './agent-paths';
import { yogPathOf } from './discovery';
import { DroppedFilesCheck } from './dropped-files';
import { findEngine, sendMessage, startDriver } from './engine';
import { isForkedSince } from './forks';
import { readQueuedMessages } from './inbox';
import { droppedFilesWarning } from './remedies';
import { findRecipients } from './reply-target';
import type { Workspace } from './workspace';
import { sendThroughYog, resumeThroughYog, readConfinement, requireDeliverable } from './yog';

/** Reaches an agent by the engine's subcommands, or by yog's gestures where a sandbox is required. */
export class WorkspaceSender implements Sender {
  private readonly droppedFiles: DroppedFilesCheck;

  constructor(private readonly workspace: Workspace) {
    this.droppedFiles = new DroppedFilesCheck(workspace.git, workspace.refs);
  }

  async route(id: string, launch: Launch): Promise<Route> {
    const { git, location, refs } = this.workspace;
    const { paths } = this.workspace.recordOf(id);
    const belongsToYog = yogPathOf(location, launch.env) !== undefined;
    // The confinement and the sender are read again when sending: both can change while a person types.
    const confinement = async (): Promise<string | null> => {
      const reason = await readConfinement(git);
      if (reason === null || belongsToYog) return reason;
      throw new Refusal(
        `${reason}. Only yog can start a driver in the sandbox, and this workspace is not in the data folder of the yog here. Use the yog that owns it.`,
      );
    };
    await confinement();
    const engine = await findEngine(location, await refs.engine(), launch);
    const program = basename(engine.program);
    return {
      send: async (text) => {
        const [confined, sender] = [await confinement(), (await this.findSender(id))?.id ?? null];
        if (confined !== null) requireDeliverable(text, sender, confined);
        const before = countMail(paths);
        try {
          await (confined === null
            ? sendMessage(engine, id, text, sender)
            : sendThroughYog(engine, id, text));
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
          await (confined === null ? startDriver(engine, paths) : resumeThroughYog(engine, id));
        } catch (error) {
          throw new Refusal(`${program} could not start a driver: ${errorMessage(error)}`, {
            queued: error instanceof InterruptedError && 'unknown',
          });
        }
      },
    };
  }

  async replyTargetOf(id: string): Promise<ReplyTarget | null> {
    const { log, records, roles } = this.workspace;
    const sender = await this.findSender(id);
    // Only a result that goes to the parent carries files, and a compactor's carries a summary.
    if (!sender || sender.id !== parentIdOf(id)) return sender;
    await roles.load([id]);
    const parent = records.get(sender.id);
    if (!parent || roles.of(id)?.name === 'compactor') return sender;
    const reason = await this.droppedFiles
      .reasonFor(this.workspace.recordOf(id), parent)
      // A history that cannot be read is no reason to hold a message back.
      .catch((error: unknown) => {
        log.warn(
          `the history of ${id} cannot be checked for dropped files: ${errorMessage(error)}`,
        );
        return null;
      });
    return reason ? { ...sender, warning: droppedFilesWarning(id, reason) } : sender;
  }

  async cautionsFor(id: string): Promise<Caution[]> {
    const { newestAt } = this.workspace.recordOf(id).tail;
    return (await isForkedSince(this.workspace.git, id, newestAt)) ? ['superseded'] : [];
  }

  queuedMessages(id: string): QueuedMessage[] {
    return readQueuedMessages(this.workspace.recordOf(id).paths.inbox);
  }

  /** Finds the agent under whose name a message must go. Null means the person's. */
  private findSender(id: string): Promise<ReplyTarget | null> {
    const { git, refs, reports } = this.workspace;
    const { paths } = this.workspace.recordOf(id);
    return git.withObjects(async (objects) => {
      const { waiting, last } = await findRecipients(paths, objects);
      const hasReported = (await reports.of([id], objects)).get(id) !== 'none';
      const sender = hasReported ? waiting : parentIdOf(id);
      if (sender === null || !refs.branches.has(sender)) return null;
      return { id: sender, needsMessage: sender !== last };
    });
  }
}

function countMail({ inbox, worktree }: AgentPaths): number {
  return [inbox, join(worktree, 'messages')].flatMap(pathsIn).filter((path) => path.endsWith('.md'))
    .length;
}
