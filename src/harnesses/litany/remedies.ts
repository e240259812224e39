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
  'It has been retargeted. Revive it, and it goes on if the new config leaves it enough budget.';
export const MAIL_AFTER_CALL_REMEDY =
  'Mail was delivered after an unanswered call, which every driver refuses. A message will not help: fork it from before that call with litany prompt --from.';

/** `yogName` is what yog calls the workspace, if it is one of yog's. */
export function holdRemedy(id: string, yogName: string | null): string {
  return yogName === null
    ? `Give the ruling to the workspace's tool control, then have it asked again: use ${ANSWER_COMMANDS}.`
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
    ? 'Raise the budget in workflow.yaml, then move the agent to that config with lernie retarget; until then a message will not help.'
    : 'Raise the budget in workflow.yaml, then send anyway; until it is raised a message will not help.';
}

export function conflictRemedy(id: string, role: string | undefined): string {
  return role === 'compactor'
    ? 'Its summary could not be applied, so its parent goes on uncompacted until the next compaction. No work was lost, and a message will not help.'
    : `Its files are still on its branch, and a message to it will not apply them. Ask its parent to redo them, or run ${checkoutCommand(id)} in the parent's worktree, which replaces the parent's copies. Do not merge: the parent would take this agent's name, goal and messages. Then Dismiss ends this alarm.`;
}

export function droppedFilesWarning(id: string, reason: DropReason): string {
  const because =
    reason === 'retarget'
      ? 'It or its parent has been retargeted'
      : 'It has already returned files to its parent';
  return `${because}, so the engine will deliver its next reply but drop the file changes that come with it. Run ${checkoutCommand(id)} in the parent's worktree afterwards, or have the parent dispatch a new child instead of sending this.`;
}

function checkoutCommand(id: string): string {
  return `git checkout ${shellWord(`agents/${id}`)} -- <files>`;
}

function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
