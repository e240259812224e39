/** The flaws that Foundling can read past, but for which dsh refuses to load a log. */

import { oneLine } from '../../core/wording/text';
import { asObject } from '../../system/json';
import { isChunk, type SessionEvent } from './events';

/**
 * The part before the slash of every event type that dsh has declared, up to format v4. Releases
 * add types within these, so a list of whole names would take the next new one for a plugin's.
 */
const OWN_NAMESPACES = new Set(
  `agent agent-preset approval assistant command compact compaction deliverables developer feedback
  goal hook image llm model permission plan request sandbox schedule session session-log-deepseek
  steering step subagent system team todo tool tool-workflow turn user web workspace`.split(/\s+/),
);

export const MISFRAMED =
  'its first zstd frame is not the header line alone. Compress that line as a frame of its own';

/** Returns why dsh would not load a log with this event, and what to do, or null if it would. */
export function whyUnloadable(event: SessionEvent): string | null {
  const { type, data, row, seq } = event;
  if (type === 'agent/inbox/spliced' && !isMessageList(data.inserted))
    return `at seq ${seq ?? 0} its inbox was given something other than messages. Mend that event`;
  if (row.ignorable === true || isChunk(event) || OWN_NAMESPACES.has(type.split('/')[0] ?? ''))
    return null;
  return `it holds events of a type that is not dsh's own, “${oneLine(type, 60)}”. Mark them "ignorable": true`;
}

function isMessageList(inserted: unknown): boolean {
  return Array.isArray(inserted) && inserted.every((item) => Array.isArray(asObject(item).content));
}
