/** Tokens and dollars in words. */

import type { Tally, Tokens } from '../model/spend';
import { formatNumber, formatTokens, oneLine } from './text';

export const UNNAMED_MODEL = 'an unnamed model';
/** A note names this many models or problems, and counts the rest. */
const NAMED = 5;
const UNDER_A_CENT = '<$0.01';

export const TOKEN_KINDS: readonly { kind: keyof Tokens; label: string }[] = [
  { kind: 'input', label: 'Input' },
  { kind: 'output', label: 'Output' },
  { kind: 'cacheRead', label: 'Cache read' },
  { kind: 'cacheWrite', label: 'Cache write' },
];

/** $0.00, <$0.01, $1,204.50. */
export function formatDollars(dollars: number): string {
  if (dollars > 0 && dollars < 0.005) return UNDER_A_CENT;
  const [whole = '', cents = ''] = dollars.toFixed(2).split('.');
  return `$${formatNumber(Number(whole))}.${cents}`;
}

/** $4.20 as recorded, ~$4.20 with an estimate, and a + after either if some cost is left out. */
export function costLabel({ cost, estimated, unpriced, problems }: Tally): string {
  if (cost === null) return unpriced.length > 0 ? 'no price' : 'unknown';
  const isPartial = unpriced.length + problems.length > 0;
  const dollars = formatDollars(cost);
  // "Under a cent" is rough already, and would be untrue of a sum that leaves something out.
  if (dollars === UNDER_A_CENT && !isPartial) return dollars;
  const amount = dollars === UNDER_A_CENT ? formatDollars(0) : dollars;
  return `${estimated ? '~' : ''}${amount}${isPartial ? '+' : ''}`;
}

/** 4.2k input · 950 output · 1.2M cache read. Kinds with no tokens are left out. */
export function tokensLabel(tokens: Tokens): string {
  const parts = TOKEN_KINDS.filter(({ kind }) => tokens[kind] > 0).map(
    ({ kind, label }) => `${formatTokens(tokens[kind])} ${label.toLowerCase()}`,
  );
  return parts.join(' · ') || 'no tokens';
}

/** The sentences that explain the marks of `costLabel`. `where` is where the reader can declare a price. */
export function spendNotes(tally: Tally, where = 'foundling.prices'): string[] {
  const { estimated, unpriced, problems } = tally;
  const models = unpriced.slice(0, NAMED).map((model) => oneLine(model, 80));
  if (unpriced.length > NAMED) models.push(`${formatNumber(unpriced.length - NAMED)} more`);
  return [
    estimated && `~ marks an estimate at list price, or at your own from ${where}.`,
    unpriced.length > 0 &&
      `No price for ${models.join(', ')}: the tokens are counted, and the cost is left out. Declare one with ${where}.`,
    ...problems.slice(0, NAMED).map((problem) => oneLine(problem, 500)),
    problems.length > NAMED && `And ${formatNumber(problems.length - NAMED)} more like these.`,
  ].filter((note) => typeof note === 'string');
}

export function cannotCount(path: string, reason: string): string {
  return `Calls in ${path} may be missing: ${reason.replace(/\.$/, '')}.`;
}
