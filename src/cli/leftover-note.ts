import { isProven, type LeftoverProcess } from '../core/model/vocabulary';
import { leftoverWarning } from '../core/wording/reviving';
import { joinSentences } from '../core/wording/text';

/** The warning of a leftover tool, with the command that ends it. */
export function leftoverNote(leftovers: readonly LeftoverProcess[]): string | null {
  const advice = leftovers.some(isProven) ? '"foundling end-tool" ends it.' : null;
  return joinSentences([leftoverWarning(leftovers), advice]);
}
