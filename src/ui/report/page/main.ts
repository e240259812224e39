import { byId, drawParagraphs, element } from '../../inspector/page/dom';
import type { FromPage, Row, ToPage, View } from '../protocol';
import { button, sectionOf, tableOf, type Context } from './sections';
import './style.css';
import { Timeline, timeLabel } from './timeline';

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  setState(state: { hours: number }): void;
};

const editor = acquireVsCodeApi();
const period = byId('period', HTMLSelectElement);
const filter = byId('filter', HTMLInputElement);
const progress = byId('progress', HTMLProgressElement);
let current: View | null = null;

function part(id: string): HTMLElement {
  return byId(id, HTMLElement);
}

function receive(message: ToPage): void {
  switch (message.type) {
    case 'period':
      period.replaceChildren(
        ...message.choices.map(([hours, label]) => new Option(label, String(hours))),
      );
      period.value = String(message.hours);
      editor.setState({ hours: message.hours });
      break;
    case 'progress':
      setBusy(true, message.text);
      if (message.share === null) progress.removeAttribute('value');
      else progress.value = message.share;
      break;
    case 'failure':
      setBusy(false, '');
      // What is left on the page would pass for the report that was asked for.
      current = null;
      part('report').hidden = true;
      part('headline').textContent = 'The report could not be made';
      drawParagraphs('problems', [message.sentence]);
      break;
    case 'view':
      current = message.view;
      setBusy(false, `Since ${timeLabel(current.since)} · read at ${timeLabel(current.readAt)}`);
      redraw(document.activeElement?.id, true);
  }
}

function setBusy(busy: boolean, status: string): void {
  document.body.ariaBusy = String(busy);
  part('status').textContent = status;
}

function redraw(focusId = '', preventScroll = false): void {
  if (!current) return;
  const context = {
    timeline: new Timeline(current),
    post: (message: FromPage) => editor.postMessage(message),
    redraw,
  };
  part('headline').textContent = current.headline;
  drawParagraphs('problems', current.problems);
  part('report').hidden = false;
  part('empty').hidden = current.sections.length > 0;
  part('night').hidden = current.sections.length === 0;
  drawTiles(current);
  drawNight(current, context);
  drawSpend(current, context);
  // Focusing from a page that does not have the keyboard would take it from wherever it is.
  if (document.hasFocus()) document.getElementById(focusId)?.focus({ preventScroll });
}

function drawTiles({ sections, spend }: View): void {
  const tile = (id: string, tone: string, figure: string, title: string): HTMLElement =>
    button(
      `tile ${id}`,
      `tile ${tone}`,
      () => jumpTo(id),
      element('b', '', figure),
      ' ',
      element('span', '', title),
    );
  part('tiles').replaceChildren(
    ...sections.map(({ id, tone, rows, title }) =>
      tile(id, tone, rows.length.toLocaleString('en'), title),
    ),
    ...(spend ? [tile('spend-title', 'plain', spend.cost, spend.tokens)] : []),
  );
}

function jumpTo(id: string): void {
  filter.value = '';
  redraw(id, true);
  document.getElementById(id)?.scrollIntoView();
}

function drawNight({ sections }: View, context: Context): void {
  const { columns, most } = context.timeline.activity();
  part('activity').replaceChildren(...columns);
  part('most').textContent = most > 0 ? `peak of ${most.toLocaleString('en')}` : '';
  part('axis').replaceChildren(...context.timeline.axis());
  const words = folded(filter.value).split(/\s+/).filter(Boolean);
  const matches = ({ name, place, fact, notes, quote }: Row): boolean => {
    const text = folded([name, place, fact, ...notes, quote].join(' '));
    return words.every((word) => text.includes(word));
  };
  const found = sections
    .map((section) =>
      words.length > 0 ? { ...section, rows: section.rows.filter(matches) } : section,
    )
    .filter(({ rows }) => rows.length > 0);
  part('sections').replaceChildren(...found.map((section) => sectionOf(section, context)));
  part('no-match').hidden = found.length > 0;
}

/** Leaves out case and accents. */
function folded(text: string): string {
  return text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();
}

function drawSpend({ spend }: View, context: Context): void {
  part('spend').hidden = spend === null;
  part('kinds').textContent = spend?.kinds ?? '';
  drawParagraphs('spend-notes', spend?.notes ?? []);
  part('tables').replaceChildren(...(spend?.tables ?? []).map((table) => tableOf(table, context)));
}

/** The arrow keys go from one agent's name to the next. */
function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const names = [...document.querySelectorAll<HTMLElement>('.name')];
  const index = names.findIndex((name) => name.closest('li')?.contains(document.activeElement));
  if (step === undefined || index === -1) return;
  event.preventDefault();
  names[index + step]?.focus();
}

function read(): void {
  editor.postMessage({ type: 'read', hours: Number(period.value) });
}

period.addEventListener('change', read);
part('refresh').addEventListener('click', read);
filter.addEventListener('input', () => redraw());
part('sections').addEventListener('keydown', moveFocus);
window.addEventListener('message', ({ data }: MessageEvent<ToPage>) => receive(data));
editor.postMessage({ type: 'ready' });
