import type { Context } from '../model/vocabulary';
import { countOf, formatNumber, formatTokens, oneLine } from './text';

/** "42%", or the tokens where there is no window to divide by. */
export function contextLabel({ percent, tokens, declared }: Context): string | null {
  if (percent !== null) return declared ? `${percent}%*` : `${percent}%`;
  return tokens === null ? null : `${formatTokens(tokens)} tokens`;
}

/** The same for the status bar, which has room to say what is missing. */
export function contextGaugeLabel(context: Context): string {
  if (context.tokens === null) return '· no token count';
  return `${contextLabel(context) ?? ''}${context.percent === null ? ' · window unknown' : ''}`;
}

/** How full the context is, in one line. */
export function contextSentence({ model, tokens, window, percent }: Context): string {
  const onModel = model === null ? '' : ` on ${oneLine(model)}`;
  if (tokens === null) return `Context: no token count recorded${onModel}.`;
  if (window === null) return `Context: ${countOf(tokens, 'token')}${onModel}, window unknown.`;
  const size = `${countOf(window, 'token')}${onModel}`;
  // Codex and dsh work out their own percent, which would read as a wrong sum beside the fraction.
  return Math.abs((percent ?? 0) - (100 * tokens) / window) < 1
    ? `Context: ${percent ?? 0}%, ${formatNumber(tokens)} of ${size}.`
    : `Context: ${percent ?? 0}% of ${size}, as its harness counts. Its last prompt had ${formatNumber(tokens)}.`;
}

/** That line, and then what else there is to know of the figures. */
export function describeContext(context: Context): string[] {
  const { tokens, window, compactAt, due, declared, windowHint } = context;
  if (tokens === null) return [contextSentence(context)];
  const lines = [
    contextSentence(context),
    declared && '* The window is your own figure, from foundling.contextWindows.',
    window === null &&
      (windowHint ?? 'To see a percent, declare the window in foundling.contextWindows.'),
    compactAt !== null &&
      (due ? `Compaction is due: it starts at ${compactAt}%.` : `It compacts at ${compactAt}%.`),
    context.note,
    context.warning,
  ];
  return lines.filter((line) => typeof line === 'string');
}
