import type { SpendTables } from '../protocol';
import { draw, element } from './dom';

export function drawSpend(spend: SpendTables | null): void {
  draw('spend', spend, () => [
    ...(spend?.tables.map(renderTable) ?? []),
    ...(spend?.notes.map((note) => element('p', 'muted', note)) ?? []),
  ]);
}

function renderTable([head = [], ...rows]: string[][]): HTMLElement {
  const body = rows.map(([label = '', ...cells]) =>
    element('tr', '', element('th', '', label), ...cells.map((cell) => element('td', '', cell))),
  );
  return element(
    'table',
    '',
    element('thead', '', element('tr', '', ...head.map((cell) => element('th', '', cell)))),
    element('tbody', '', ...body),
  );
}
