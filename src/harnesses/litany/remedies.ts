/** The advice that is particular to litany. */

import type { Era } from './places';

export const TRUNCATED_REMEDY =
  "Raise the role's max_output_tokens in providers.yaml, or ask for less.";
export const EMPTY_REPLY_REMEDY = 'The model gave an empty reply. Revive it to retry.';
export const LOST_ENDING_REMEDY =
  'Mend the file named to learn how its last model call ended. A message still reaches it.';
export const WEDGED_REMEDY =
  'Mail was delivered after an unanswered call, which every driver refuses. A message will not help: fork it from before that call with litany prompt --from.';

/** `yogName` is what yog calls the workspace, if it is one of yog's. */
export function holdRemedy(id: string, yogName: string | null): string {
  if (yogName === null)
    return "Give the ruling to the workspace's tool control, then use Resume Without a Message (the engine's advance) so that the engine asks it again.";
  return `Answer with yog gesture --ws ${shellWord(yogName)} --agent ${shellWord(id)} '/answer pass', or '/answer refuse'. Either starts a driver.`;
}

/** lernie keeps an agent on the config that it forked from, and litany follows the config's tip. */
export function budgetRemedy(era: Era): string {
  const retarget =
    era === 'lernie' ? ', then move the agent to that config with lernie retarget' : '';
  return `Raise the budget in workflow.yaml${retarget}; until then a message will not help.`;
}

export function conflictRemedy(id: string, role: string | undefined): string {
  return role === 'compactor'
    ? 'Its summary could not be applied, so its parent goes on uncompacted until the next compaction. No work was lost, and a message will not help.'
    : `Its changes are still on the branch agents/${id}. Merge them by hand, or ask its parent to redo them; a message to this agent will not apply them.`;
}

function shellWord(word: string): string {
  return /^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
