/** The advice that is particular to litany. */

import { ANSWER_COMMANDS } from '../../core/wording/answering';
import type { EngineName } from './discovery';
import type { DropReason } from './dropped-files';

export const TRUNCATED_REMEDY =
  "Raise the role's max_output_tokens in providers.yaml, or ask for less.";
export const EMPTY_REPLY_REMEDY = 'The model gave an empty reply. Revive it to retry.';
export const UNREADABLE_RESPONSE_REMEDY =
  'Mend the file named to learn how its last model call ended. A message still reaches it.';
export const RETARGETED_REMEDY =
  'It has been given new settings. Revive it, and it goes on if they leave it enough budget.';
export const MAIL_AFTER_CALL_REMEDY =
  'A message was added before its tool call had a result, and litany refuses to run such a transcript. Another will not help: fork it from before that call with litany prompt --from.';

/** `yogName` is what yog calls the workspace, if it is one of yog's. */
export function holdRemedy(id: string, yogName: string | null): string {
  return yogName === null
    ? `A program that checks its tool calls is holding this one. Change that program's rules, then ask it again with ${ANSWER_COMMANDS}.`
    : `Use ${ANSWER_COMMANDS}. yog's own command is ${answerGesture(id, yogName)}.`;
}

/** yog often runs in a container, with no copy of it on the host. */
export function yogElsewhereAdvice(id: string, yogName: string): string {
  return `yog holds this call, and the yog that owns the workspace is not within reach. Answer in yog's own client, or run this where yog runs, such as in its container: ${answerGesture(id, yogName)}.`;
}

function answerGesture(id: string, yogName: string): string {
  return `yog gesture --ws ${shellWord(yogName)} --agent ${shellWord(id)} '/answer pass', or '/answer refuse'`;
}

/** lernie keeps an agent on the config that it forked from, and litany follows the config's tip. */
export function budgetRemedy(engine: EngineName): string {
  return engine === 'lernie'
    ? 'Raise the budget in workflow.yaml. The agent keeps its old budget until you also run lernie retarget on it; then revive it.'
    : 'Raise the budget in workflow.yaml, then revive it. Foundling cannot tell that you have, so choose Send Anyway, or give --force.';
}

export function conflictRemedy(id: string, role: string | undefined): string {
  return role === 'compactor'
    ? "Its summary was not used, so its parent's context stays long until the next compaction. No work was lost, and a message will not help."
    : `Its edits are safe in git, but a message will not bring them over. Ask its parent to redo them, or copy them over the parent's files: in the parent's folder, run ${checkoutCommand(id)}. Do not merge: the parent would take this agent's name, goal and messages. Then choose Dismiss.`;
}

export function droppedFilesWarning(id: string, reason: DropReason): string {
  const because =
    reason === 'retarget'
      ? 'It or its parent has been moved to other settings'
      : 'It has already handed files to its parent once';
  return `${because}, so litany will pass on its next reply but drop its edits. Have the parent start a new child instead, or copy the edits afterwards: in the parent's folder, run ${checkoutCommand(id)}.`;
}

function checkoutCommand(id: string): string {
  return `git checkout ${shellWord(`agents/${id}`)} -- <files>`;
}

function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
