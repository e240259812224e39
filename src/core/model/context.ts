import { asPositive } from '../../system/json';
import type { Settings } from './settings';
import type { Context, Usage } from './vocabulary';

/** The percent at which to warn, where the harness has no `compactAt`. */
const DEFAULT_WARNING_PERCENT = 80;
const NEARING_POINTS = 10;

/**
 * Adds the percent to a call's figures, using the person's declared window if none was recorded.
 */
export function contextOf(usage: Usage, windows: Settings['contextWindows']): Context {
  const { model, tokens } = usage;
  const window = usage.window ?? (model === null ? null : declaredWindow(model, windows));
  const share =
    tokens === null || window === null ? null : Number((BigInt(tokens) * 100n) / BigInt(window));
  // A literal that starts with a spread is built many times more slowly, and this runs for every agent.
  return Object.assign({}, usage, {
    window,
    percent: usage.percent ?? share,
    due: usage.due === undefined ? isDue(usage) : usage.due,
    declared: usage.window === null && window !== null,
  });
}

function declaredWindow(model: string, windows: Settings['contextWindows']): number | null {
  const [own = '', pattern = ''] = namesMatching(model, Object.keys(windows));
  return asPositive(windows[own]) ?? (own === model ? asPositive(windows[pattern]) : null);
}

/** The names in a setting that apply to a model: its own, and then the patterns, longest first. */
export function namesMatching(model: string, names: readonly string[]): string[] {
  const patterns = names.filter((name) => matches(model, name)).sort((a, b) => b.length - a.length);
  return names.includes(model) ? [model, ...patterns] : patterns;
}

/** Only `*` is special, since model names hold brackets, dots and slashes. */
function matches(name: string, pattern: string): boolean {
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined || !name.startsWith(first)) return false;
  let at = first.length;
  for (const part of parts) {
    const found = name.indexOf(part, at);
    if (found === -1) return false;
    at = found + part.length;
  }
  return name.slice(at).endsWith(last);
}

/**
 * Whether compaction is due. Only a recorded window counts, since the harness cannot see a declared
 * one.
 */
function isDue({ tokens, window, compactAt }: Usage): boolean | null {
  if (tokens === null || compactAt === null) return false;
  if (window === null) return null;
  return BigInt(tokens) * 100n >= BigInt(compactAt) * BigInt(window);
}

export type Pressure = 'easy' | 'nearing' | 'over';

/** How close the context is to compaction or to its limit, for the colour of the gauge. */
export function pressureOf({ percent, compactAt, due, warning }: Context): Pressure {
  if (due === true || (percent ?? 0) > 100) return 'over';
  const nearing =
    compactAt === null
      ? DEFAULT_WARNING_PERCENT
      : Math.max(compactAt - NEARING_POINTS, compactAt * 0.8);
  return warning !== undefined || (percent ?? 0) >= nearing ? 'nearing' : 'easy';
}
