import UPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { Chart } from '../protocol';
import { byId, element } from './dom';

const HEIGHT = 170;
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const MARK_COLOURS = {
  compaction: 'charts-purple',
  restart: 'charts-orange',
  'model change': 'charts-green',
};

function colour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--vscode-${name}`);
}

/** Plots context size over the agent's model calls. A canvas does not follow the theme, so it is redrawn. */
export class ContextChart {
  private readonly holder = byId('chart', HTMLElement);
  private plot: UPlot | null = null;
  private chart: Chart | null = null;

  constructor() {
    new ResizeObserver(() =>
      this.plot?.setSize({ width: this.holder.clientWidth, height: HEIGHT }),
    ).observe(this.holder);
    new MutationObserver(() => this.show(this.chart)).observe(document.documentElement, {
      attributeFilter: ['style'],
    });
  }

  show(chart: Chart | null): void {
    this.chart = chart;
    this.plot?.destroy();
    this.plot = null;
    this.holder.replaceChildren();
    if (!chart?.points.some(({ tokens }) => tokens !== null)) return;
    const { points, compactAt } = chart;
    const windows = points.map(({ window }) => window ?? chart.window);
    let model: string | null = null;
    const marks = points.map((point) => {
      const switched = point.model !== null && model !== null && point.model !== model;
      model = point.model ?? model;
      return [...point.marks, ...(switched ? ['model change'] : [])];
    });

    const lines = [
      {
        label: 'prompt',
        colourId: 'charts-blue',
        values: points.map(({ tokens }) => tokens),
        style: { width: 2, spanGaps: true, points: { show: points.length < 40 } },
      },
      {
        label: 'window',
        colourId: 'descriptionForeground',
        values: windows,
        style: { points: { show: points.length === 1 } },
      },
      {
        label: 'compacts',
        colourId: 'charts-red',
        values: windows.map((window) => window && compactAt && (window * compactAt) / 100),
        style: { dash: [5, 4], points: { show: false } },
      },
      ...Object.entries(MARK_COLOURS).map(([label, colourId], rank) => ({
        label,
        colourId,
        values: points.map(({ tokens }, index) =>
          marks[index]?.includes(label) ? (tokens ?? 0) : null,
        ),
        // Rings of different sizes, so that two marks on one call both show.
        style: {
          paths: () => null,
          points: { show: true, size: 10 + 5 * rank, width: 2, fill: 'transparent' },
        },
      })),
    ].filter(({ values }) => values.some((value) => value !== null));

    const axis = {
      stroke: colour('descriptionForeground'),
      grid: { stroke: 'rgba(128, 128, 128, 0.18)', width: 1 },
      ticks: { show: false },
    };
    const options: UPlot.Options = {
      width: this.holder.clientWidth,
      height: HEIGHT,
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false, range: [0.5, (points.at(-1)?.call ?? 0) + 0.5] },
        y: { range: (_, __, max) => [0, max * 1.08] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000],
        },
        { ...axis, size: 44, values: (_, ticks) => ticks.map((tick) => COMPACT.format(tick)) },
      ],
      series: [{}, ...lines.map(({ colourId, style }) => ({ stroke: colour(colourId), ...style }))],
    };
    this.plot = new UPlot(
      options,
      [points.map(({ call }) => call), ...lines.map(({ values }) => values)],
      this.holder,
    );
    this.holder.append(
      element('p', 'legend', ...lines.map(({ label, colourId }) => legendItem(label, colourId))),
    );
  }
}

function legendItem(label: string, colourId: string): HTMLElement {
  const swatch = element('i', label in MARK_COLOURS ? 'ring' : 'line');
  swatch.style.borderColor = colour(colourId);
  return element('span', '', swatch, label);
}
