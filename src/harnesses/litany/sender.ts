import type { GitObjects } from '../../system/git-objects';
import { parentIdOf, type AgentPaths } from './agent-paths';
import { openBranch } from './branch-files';
import { PERSON, readInbox } from './inbox';
import { isFinished, readLastPrompter, readTranscriptTail } from './tail';

/**
 * The agent that is owed this one's next answer, or null. The engine gives an answer to whoever
 * wrote last, so a message under any other name would take it from them.
 */
export async function findWaitingPrompter(
  paths: AgentPaths,
  objects: GitObjects,
): Promise<string | null> {
  const { id } = paths;
  // The inbox before the transcript, so that mail which moves in between is still seen.
  const waiting = readInbox(paths.inbox);
  const files = await openBranch(paths, objects);
  if (waiting.length === 0 && isFinished(await readTranscriptTail(files, id))) return null;
  const prompt = waiting.findLast(({ sender, epitaph }) => sender !== id && epitaph === null);
  const prompter = prompt?.sender ?? (await readLastPrompter(files, id)) ?? parentIdOf(id);
  return prompter === PERSON ? null : prompter;
}
