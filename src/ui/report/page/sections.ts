/** Draws the agents' rows and the tables of spend. */

import { element } from '../../inspector/page/dom';
import type { FromPage, Row, Section, Table } from '../protocol';
import { timeLabel, type Timeline } from './timeline';

/** A long list opens with this many rows, and each press of its button adds more. */
const FIRST_ROWS = 20;
const MORE_ROWS = 200;
const DEEPEST_INDENT = 4;

/** How many rows of each list the person has asked for. */
const shown = new Map<string, number>();

export interface Context {
  timeline: Timeline;
  post(message: FromPage): void;
  /** Draws the page again, and gives the keyboard to the control with this id. */
  redraw(focusId: string): void;
}

/** The id lets a control keep the keyboard when the page is drawn again. */
export function button(
  id: string,
  style: string,
  act: () => void,
  ...content: (Node | string)[]
): HTMLElement {
  const node = element('button', style, ...content);
  node.id = id;
  node.addEventListener('click', act);
  return node;
}

export function sectionOf({ id, title, tone, rows }: Section, context: Context): HTMLElement {
  const count = element('span', 'count', rows.length.toLocaleString('en'));
  const heading = element('h2', '', `${title} `, count);
  heading.id = id;
  heading.tabIndex = -1;
  const limit = shown.get(id) ?? FIRST_ROWS;
  const list = element('ul', '', ...rows.slice(0, limit).map((row) => rowOf(row, context)));
  const more = moreButton(id, rows.length, () => context.redraw(`name ${rows[limit]?.key}`));
  return element('section', `agents ${tone}`, heading, list, more);
}

function moreButton(id: string, total: number, redraw: () => void): HTMLElement | null {
  const limit = shown.get(id) ?? FIRST_ROWS;
  const left = total - limit;
  if (left <= 0) return null;
  const title =
    left > MORE_ROWS
      ? `Show ${MORE_ROWS} more of ${left.toLocaleString('en')}`
      : `Show ${left} more`;
  const showMore = (): void => {
    shown.set(id, limit + MORE_ROWS);
    redraw();
  };
  return button(`more ${id}`, 'link more', showMore, title);
}

function rowOf(row: Row, context: Context): HTMLElement {
  const { key, name, depth, place, fact, tone, at, notes, quote, spend, action } = row;
  const link = button(
    `name ${key}`,
    'link name',
    () => context.post({ type: 'inspect', key }),
    name,
  );
  link.title = `Inspect ${name}`;
  const remedy =
    action !== null &&
    button(`act ${key}`, 'act', () => context.post({ type: 'act', key, action }), action);
  const time = at > 0 && element('time', '', timeLabel(at));
  const [first = '', ...others] = notes;
  const about = element(
    'div',
    'about',
    element('p', 'title', link, element('span', 'place', place), time),
    fact !== null && element('p', 'note', element('span', 'fact', fact), ' ', first),
    ...(fact === null ? notes : others).map((note) => element('p', 'note', note)),
    quote !== null && element('blockquote', '', quote),
    remedy,
  );
  about.style.setProperty('--depth', String(Math.min(depth, DEEPEST_INDENT)));
  const cost = element('div', 'cost', ...spend.map((line) => element('p', '', line)));
  cost.title = row.spendDetail;
  return element('li', `row ${tone}`, about, context.timeline.track(row), cost);
}

export function tableOf({ headings, rows }: Table, context: Context): HTMLElement {
  const [id = ''] = headings;
  const lines = rows
    .slice(0, shown.get(id) ?? FIRST_ROWS)
    .map(({ cells: [name = '', ...figures], share }) => {
      const bar = element('i', '');
      bar.style.width = `${share * 100}%`;
      const heading = element('th', '', name, element('div', 'share', bar));
      heading.scope = 'row';
      return element('tr', '', heading, ...figures.map((figure) => element('td', '', figure)));
    });
  const head = element('tr', '', ...headings.map((text) => element('th', '', text)));
  return element(
    'div',
    'table',
    element('table', '', element('thead', '', head), element('tbody', '', ...lines)),
    moreButton(id, rows.length, () => context.redraw(`more ${id}`)),
  );
}
