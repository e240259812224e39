/** Which threads take messages, and through which other thread the rest are reached. */

import type { Observation } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import type { Catalogue } from '../kit/catalogue';
import type { ThreadFold } from './fold';
import type { Thread } from './format';
import { isArchived } from './layout';

/** Returns neither field for a thread that takes a message itself. */
export function reachOf(
  { id, path, fold }: Thread,
  catalogue: Catalogue<ThreadFold>,
): Pick<Observation, 'relay' | 'unreachable'> {
  if (isArchived(path))
    return {
      unreachable: {
        remedy: `It is archived, and takes no message until you run: codex unarchive ${id}`,
      },
    };
  const subagent = fold.header?.subagent;
  if (subagent?.purpose) {
    const remedy = `Codex started it for one job (${oneLine(subagent.purpose, 40)}), and cannot go on with that. Revive its parent.`;
    return { unreachable: { remedy, throughParent: true } };
  }
  if (!subagent?.path) return {};
  const { root } = subagent;
  return root !== null && root !== id && catalogue.get(root)
    ? { relay: { root, reference: oneLine(subagent.path) } }
    : { unreachable: { remedy: 'Only its root can restart it, and that thread is gone.' } };
}
