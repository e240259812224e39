import type { Usage } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { asCount, asPositive, type JsonObject } from '../../system/json';
import type { Threshold } from './workflows';

/** Names the version, since an older adapter fails every call if it meets this key. */
const WINDOW_HINT =
  'With bz 0.0.14 or later, litany records one once the provider row lists the model under context_windows.';
const OVERSTATED =
  'The count may be overstated: it adds cache counters that some providers have already included.';

/**
 * Returns the prompt's size, and whether several counters had to be added up. A count of 0 is treated as missing.
 */
export function promptTokens(usage: JsonObject): { tokens: number | null; summed: boolean } {
  const total = asPositive(usage.input_total_tokens);
  if (total !== null) return { tokens: total, summed: false };
  const parts = [usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens].flatMap(
    (counter) => asPositive(counter) ?? [],
  );
  return parts.length === 0
    ? { tokens: null, summed: false }
    : { tokens: parts.reduce((sum, part) => sum + part), summed: parts.length > 1 };
}

export function windowOf(usage: JsonObject): number | null {
  return asPositive(usage.context_window);
}

export function usageOf(
  model: string | null,
  recorded: JsonObject | null,
  { compactAt, problem }: Threshold,
): Usage {
  const { tokens, summed } = promptTokens(recorded ?? {});
  const usage: Usage = { model, tokens, window: windowOf(recorded ?? {}), compactAt };
  if (summed) usage.note = OVERSTATED;
  if (problem !== null) usage.warning = problem;
  if (recorded && usage.window === null) {
    // An adapter that gives no total is older than 0.0.10.
    if (asCount(recorded.input_total_tokens) !== null) usage.windowHint = WINDOW_HINT;
    if (compactAt !== null) {
      usage.due = null;
      usage.warning = `Its driver is going to fail: the workflow compacts by window_percent, and ${oneLine(model ?? '')} reports no window.`;
    }
  }
  return usage;
}
