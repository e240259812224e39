/** Draws the axis, the fleet's activity and each agent's track, all on one scale. */

import { element } from '../../inspector/page/dom';
import type { Row, Stretch, View } from '../protocol';

const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;
const TICK_MINUTES = [5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10_080];
const MOST_TICKS = 6;
const SHORTEST_MS = 20 * MINUTE_MS;
const COLUMNS = 72;

const STRETCH_WORDS: Record<Stretch['kind'], string> = {
  work: 'at work',
  down: 'down',
  wait: 'waiting',
};

export class Timeline {
  private readonly from: number;
  private readonly to: number;
  private readonly ticks: number[] = [];
  private readonly rows: Row[];

  /** It starts just before the first thing that happened, so that a short night fills the width. */
  constructor({ since, now, sections }: View) {
    this.rows = sections.flatMap(({ rows }) => rows);
    const first = this.rows
      .flatMap(({ stretches }) => stretches)
      .reduce((earliest, { from }) => Math.min(earliest, from), now - SHORTEST_MS);
    this.from = Math.max(since, first - (now - first) * 0.04);
    this.to = now;
    const minutes = (now - this.from) / MINUTE_MS;
    const step = TICK_MINUTES.find((size) => minutes / size <= MOST_TICKS) ?? minutes;
    // Ticks are counted in local minutes, so that they fall on the hour across a change of clocks.
    for (let minute = 0; ; minute += step) {
      const tick = new Date(this.from).setHours(0, minute, 0, 0);
      if (tick > now) break;
      if (tick >= this.from) this.ticks.push(tick);
    }
  }

  axis(): HTMLElement[] {
    const labels = this.ticks
      .filter((tick) => this.shareAt(tick) > 0.03 && this.shareAt(tick) < 0.88)
      .map((tick) => this.place(element('span', 'tick', tickLabel(tick)), tick));
    return [...labels, element('span', 'now', 'now')];
  }

  /** A column for each slice of time, as high as the number of agents that worked in it. */
  activity(): { columns: HTMLElement[]; most: number } {
    const counts = new Array<number>(COLUMNS).fill(0);
    const columnAt = (time: number): number =>
      Math.min(COLUMNS - 1, Math.floor(this.shareAt(time) * COLUMNS));
    for (const { stretches } of this.rows) {
      const busy = new Set<number>();
      for (const { from, to } of stretches.filter(({ kind }) => kind === 'work'))
        for (let column = columnAt(from); column <= columnAt(to); column++) busy.add(column);
      for (const column of busy) counts[column] = (counts[column] ?? 0) + 1;
    }
    const most = Math.max(...counts);
    const columns = counts.map((count, index) => {
      const column = element('i', count > 0 ? 'busy' : '');
      column.style.height = `${(count / (most || 1)) * 100}%`;
      column.title = `${timeLabel(this.from + ((this.to - this.from) * index) / COLUMNS)}: ${count} at work`;
      return column;
    });
    return { columns, most };
  }

  track({ stretches, revivedAt, at }: Row): HTMLElement {
    const bars = stretches.map(({ kind, from, to }) => {
      const bar = this.place(element('i', kind), from, to);
      bar.title = `${STRETCH_WORDS[kind]} ${rangeLabel(from, to)}`;
      return bar;
    });
    const marks = revivedAt.map((time) => {
      const mark = this.place(element('i', 'revival'), time);
      mark.title = `revived at ${timeLabel(time)}`;
      return mark;
    });
    const starts = stretches.map(({ from }) => from);
    const life = bars.length > 0 && this.place(element('i', 'life'), Math.min(...starts), at);
    const rules = this.ticks.map((tick) => this.place(element('i', 'rule'), tick));
    const track = element('div', 'track', ...rules, life, ...bars.toReversed(), ...marks);
    track.role = 'img';
    track.ariaLabel = [...bars, ...marks].map(({ title }) => title).join(', ') || 'no activity';
    return track;
  }

  private shareAt(time: number): number {
    return Math.min(1, Math.max(0, (time - this.from) / (this.to - this.from)));
  }

  private place(node: HTMLElement, from: number, to?: number): HTMLElement {
    // A bar is at least 4 px wide, and must not stick out at the end.
    node.style.left = `min(${this.shareAt(from) * 100}%, 100% - 4px)`;
    if (to !== undefined)
      node.style.width = `${Math.max(0, this.shareAt(to) - this.shareAt(from)) * 100}%`;
    return node;
  }
}

const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });

/** The time of day, with the date once it is over a day old. */
export function timeLabel(time: number): string {
  const isOld = Math.abs(Date.now() - time) >= DAY_MINUTES * MINUTE_MS;
  return isOld ? `${DAY.format(time)} ${CLOCK.format(time)}` : CLOCK.format(time);
}

function rangeLabel(from: number, to: number): string {
  const [start, end] = [timeLabel(from), timeLabel(to)];
  return start === end ? `at ${start}` : `from ${start} to ${end}`;
}

function tickLabel(time: number): string {
  const clock = CLOCK.format(time);
  return clock === '00:00' ? DAY.format(time) : clock;
}
