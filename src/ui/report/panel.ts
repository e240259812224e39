import * as vscode from 'vscode';
import { composeReport } from '../../core/history/report';
import type { Deed } from '../../core/model/keep-alive';
import { DEFAULT_REPORT_HOURS, type Entry, type Reading } from '../../core/model/report';
import type { FleetMirror } from '../../core/monitor/mirror';
import { readingProgress } from '../../core/wording/report';
import { GONE } from '../../core/wording/sentences';
import { oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { asObject } from '../../system/json';
import type { HistoryClient } from '../../worker/history/client';
import { viewOptions } from '../configuration';
import { showError } from '../errors';
import { buttonsOf } from '../inspector/heading';
import type { Button } from '../inspector/protocol';
import { Throttle, redrawIntervalOf } from '../throttle';
import { loadPage } from '../webview';
import { BODY } from './document';
import type { FromPage, ToPage } from './protocol';
import { viewOf } from './view';

const VIEW_TYPE = 'foundling.report';
const HOUR_MS = 3_600_000;
const REDRAW_GAP_MS = 1000;
const COUNTDOWN_MS = redrawIntervalOf(false);
const PERIODS: [hours: number, label: string][] = [
  [1, 'Last hour'],
  [4, 'Last 4 hours'],
  [DEFAULT_REPORT_HOURS, `Last ${DEFAULT_REPORT_HOURS} hours`],
  [24, 'Last 24 hours'],
  [72, 'Last 3 days'],
  [168, 'Last 7 days'],
  [720, 'Last 30 days'],
];
const REPLY: Button = { title: 'Reply…', command: 'sendMessage' };

/**
 * The report's one page. Spend and revivals are read on request, in a thread of their own. Verdicts
 * come from the mirror, so the page agrees with the tree.
 */
export class ReportPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | null = null;
  private hours = DEFAULT_REPORT_HOURS;
  private job: AbortController | null = null;
  private reading: Reading | null = null;
  /** The `locations` that the reading is of. */
  private readLocations = '';
  /** The `standings` that the page shows. */
  private drawn = '';
  private drawnAt = 0;
  /** The button of each row that has one, by its agent's key. */
  private readonly buttons = new Map<string, Button>();
  private readonly redraws = new Throttle(REDRAW_GAP_MS, () => this.drawIfOutdated());
  private readonly disposable: vscode.Disposable;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly mirror: FleetMirror,
    private readonly history: HistoryClient,
  ) {
    this.disposable = vscode.Disposable.from(
      mirror.onChange(() => {
        if (this.panel?.visible) this.redraws.request();
      }),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel, state) =>
          Promise.resolve().then(() => {
            this.choosePeriod(asObject(state).hours);
            if (this.panel) panel.dispose();
            else this.attach(panel);
          }),
      }),
      this.redraws,
    );
  }

  show(): void {
    if (this.panel) {
      this.panel.reveal();
      void this.read();
      return;
    }
    const options = { retainContextWhenHidden: true };
    this.attach(
      vscode.window.createWebviewPanel(VIEW_TYPE, 'Report', vscode.ViewColumn.Active, options),
    );
  }

  dispose(): void {
    this.job?.abort();
    this.disposable.dispose();
  }

  private attach(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    loadPage(panel, this.extension, 'report', BODY);
    panel.webview.onDidReceiveMessage((message: FromPage) =>
      this.receive(message).catch((error: unknown) => showError(errorMessage(error))),
    );
    panel.onDidChangeViewState(() => this.redraws.request());
    panel.onDidDispose(() => {
      this.job?.abort();
      this.panel = this.reading = null;
      this.hours = DEFAULT_REPORT_HOURS;
      this.buttons.clear();
    });
  }

  private choosePeriod(chosen: unknown): void {
    this.hours = PERIODS.find(([hours]) => hours === chosen)?.[0] ?? this.hours;
  }

  /** Reads the period afresh, in place of any reading that is under way. */
  private async read(): Promise<void> {
    this.job?.abort();
    this.job = new AbortController();
    this.reading = null;
    this.readLocations = this.locations();
    this.post({ type: 'period', hours: this.hours, choices: PERIODS });
    this.post({ type: 'progress', text: 'Finding agents', share: null });
    const request = { since: Date.now() - this.hours * HOUR_MS };
    try {
      for await (const step of this.history.run('report', request, this.job.signal)) {
        if ('reading' in step) {
          this.reading = step.reading;
          this.draw(step.reading);
        } else {
          const { done, total } = step;
          this.post({
            type: 'progress',
            text: readingProgress(done, total),
            share: done / (total || 1),
          });
        }
      }
    } catch (error) {
      this.post({ type: 'failure', sentence: oneLine(errorMessage(error), 1000) });
    }
  }

  private drawIfOutdated(): void {
    if (!this.reading || !this.panel?.visible) return;
    const { readAt } = this.reading;
    // Only a new reading has a new revival, or the spend of a source that was added.
    const isNew = ({ endedAt }: Deed): boolean => endedAt > readAt && endedAt <= Date.now();
    if (this.mirror.keepAlive.deeds.some(isNew) || this.locations() !== this.readLocations)
      void this.read();
    else if (this.standings() !== this.drawn || this.isCountingDown()) this.draw(this.reading);
  }

  private locations(): string {
    return this.mirror.sources
      .map(({ location }) => location)
      .sort()
      .join();
  }

  /** Whether a countdown on the page has fallen behind. */
  private isCountingDown(): boolean {
    const hasOne = [...this.mirror.alarming.values()].some(
      ({ decision, retryAt }) => decision?.kind === 'wait' || (retryAt ?? 0) > this.drawnAt,
    );
    return hasOne && Date.now() - this.drawnAt >= COUNTDOWN_MS;
  }

  /** Changes when an agent moves to another section. Mere progress would shift rows under the reader. */
  private standings(): string {
    const { alarming, driven, sources, stale } = this.mirror;
    return JSON.stringify([
      [...alarming.values()].map(({ key, cause, decision }) => [key, cause, decision]),
      [...driven.keys()],
      sources.map(({ location, problem, gap, reading }) => [location, problem, gap, reading]),
      stale,
    ]);
  }

  private draw(reading: Reading): void {
    const { mirror } = this;
    const time = viewOptions();
    const problems = mirror.stale === null ? reading.problems : [mirror.stale, ...reading.problems];
    const report = composeReport(
      mirror.agents(),
      mirror.sources,
      { ...reading, problems },
      time.now,
    );
    this.drawn = this.standings();
    this.drawnAt = time.now;
    this.redraws.requestIn(COUNTDOWN_MS + REDRAW_GAP_MS);
    this.buttons.clear();
    const view = viewOf(report, reading.readAt, time, (entry) => {
      const button = this.buttonOf(entry);
      if (button) this.buttons.set(entry.agent.key, button);
      return button?.title ?? null;
    });
    this.post({ type: 'view', view });
  }

  /** The inspector's first remedy, or for a question a way to reply. */
  private buttonOf({ agent, group }: Entry): Button | undefined {
    const family = this.mirror.family(agent);
    if (family && group === 'asked') return REPLY;
    return family && agent.attention ? buttonsOf(family).find(({ primary }) => primary) : undefined;
  }

  private async receive(message: FromPage): Promise<void> {
    if (message.type === 'read') this.choosePeriod(message.hours);
    if (message.type === 'read' || message.type === 'ready') return this.read();
    const agent =
      this.mirror.agent(message.key) ?? this.reading?.hidden.find(({ key }) => key === message.key);
    if (!agent) throw new Error(GONE);
    const row = { kind: 'agent', agent };
    if (message.type === 'inspect')
      return vscode.commands.executeCommand('foundling.inspectAgent', { row });
    // The page can run nothing but the button that it was given, and only while that is the same.
    const button = this.buttons.get(agent.key);
    if (button?.title !== message.action) return;
    await vscode.commands.executeCommand(`foundling.${button.command}`, {
      row,
      action: button.action,
    });
    if (this.panel) await this.read();
  }

  private post(message: ToPage): void {
    void this.panel?.webview.postMessage(message);
  }
}
