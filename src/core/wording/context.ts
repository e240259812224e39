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

export function describeContext(context: Context): string[] {
  const { model, tokens, window, percent, compactAt, due, declared } = context;
  const onModel = model === null ? '' : ` on ${oneLine(model)}`;
  if (tokens === null) return [`Context: no token count recorded${onModel}.`];
  const lines = [
    window === null
      ? `Context: ${countOf(tokens, 'token')}${onModel}, window unknown.`
      : `Context: ${percent ?? 0}%, ${formatNumber(tokens)} of ${countOf(window, 'token')}${onModel}.`,
    declared && '* The window is your own figure, from foundling.contextWindows.',
    window === null &&
      (context.windowHint
        ? `${context.windowHint} Or declare it in foundling.contextWindows.`
        : 'To see a percent, declare it in foundling.contextWindows.'),
    compactAt !== null &&
      (due ? `Compaction is due: it starts at ${compactAt}%.` : `It compacts at ${compactAt}%.`),
    context.note,
    context.warning,
  ];
  return lines.filter((line) => typeof line === 'string');
}
