/** The inspector's tables of tokens and dollars. */

import type { FamilySpend } from '../../core/history/family-spend';
import { dearestFirst, tokensIn } from '../../core/model/spend';
import { TOKEN_KINDS, costLabel, spendNotes } from '../../core/wording/spend';
import { countOf, formatNumber, formatTokens, oneLine } from '../../core/wording/text';
import type { SpendTables } from './protocol';

export function tablesOf({ own, family, descendants }: FamilySpend): SpendTables {
  const tallies = descendants > 0 ? [own.total, family.total] : [own.total];
  const byKind = [
    descendants > 0 ? ['', 'This agent', `With ${countOf(descendants, 'descendant')}`] : [],
    ...TOKEN_KINDS.map(({ kind, label }) => [
      label,
      ...tallies.map((tally) => formatNumber(tally[kind])),
    ]),
    ['Cost', ...tallies.map(costLabel)],
  ];
  const models = Object.entries(family.byModel).sort(([, a], [, b]) => dearestFirst(a, b));
  const byModel = [
    [descendants > 0 ? 'By model, with descendants' : 'By model', 'Tokens', 'Cost'],
    ...models.map(([model, tally]) => [
      oneLine(model, 80),
      formatTokens(tokensIn(tally)),
      costLabel(tally),
    ]),
  ];
  return {
    tables: models.length > 1 ? [byKind, byModel] : [byKind],
    notes: spendNotes(family.total),
  };
}
