import type { GitObjects } from '../../system/git-objects';
import { parentIdOf, type AgentPaths } from './agent-paths';
import { openBranch } from './branch-files';
import { entryNames, type EntryName } from './entries';
import { PERSON, readInbox } from './inbox';
import { isFinished, readLastSender, readTranscriptTail } from './tail';

/**
 * Who should get an agent's next answer, and who would. The engine gives it to whoever wrote last.
 * Null stands for the person.
 */
export interface Recipients {
  /** Who is owed the agent's next answer. */
  waiting: string | null;
  /** Who would get it as things stand. */
  last: string | null;
}

export async function findRecipients(paths: AgentPaths, objects: GitObjects): Promise<Recipients> {
  const { id } = paths;
  const parent = parentIdOf(id);
  // The inbox is read before the transcript, so that mail which moves in between is still seen.
  const inbox = readInbox(paths.inbox);
  const files = await openBranch(paths, objects);
  const finished = isFinished(await readTranscriptTail(files, id));
  if (finished && inbox.length === 0) return { waiting: null, last: null };
  const queued = inbox.flatMap(({ sender, epitaph }) => (sender === id || epitaph ? [] : sender));
  const lastSender = queued.at(-1) ?? (await readLastSender(files, id)) ?? parent;
  const last = lastSender === PERSON ? null : lastSender;
  const senders = [...(finished ? [] : sendersInLastTurn(entryNames(files.names))), ...queued];
  // The parent still waits if the person has written in the middle of the parent's job.
  return { waiting: last ?? (parent !== null && senders.includes(parent) ? parent : null), last };
}

/**
 * Lists the senders of the last turn's mail. A turn begins with mail that directly follows a model
 * entry.
 */
function sendersInLastTurn(entries: readonly EntryName[]): string[] {
  const start = entries.findLastIndex(
    ({ kind }, index) => kind === 'mail' && entries[index - 1]?.kind === 'model',
  );
  return entries
    .slice(Math.max(0, start))
    .flatMap(({ kind, origin }) => (kind === 'mail' ? origin : []));
}
