import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { membersOf } from '../../core/model/family';
import { agentScope } from '../../core/model/keep-alive';
import type { Agent, LeftoverProcess } from '../../core/model/vocabulary';
import { describeDriver } from '../../core/wording/drivers';
import { leftoverWarning } from '../../core/wording/reviving';
import { GONE, showsSeconds, nameOf } from '../../core/wording/sentences';
import { joinSentences, oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { asObject, asString } from '../../system/json';
import { relativeWithin } from '../../system/paths';
import type { FleetClient } from '../../worker/client';
import type { HistoryClient } from '../../worker/history/client';
import { declaredPrices, onSettingsChange, viewOptions } from '../configuration';
import type { Drafts } from '../drafts';
import { Throttle, redrawIntervalOf } from '../throttle';
import { completeStep } from '../walkthrough';
import { loadPage } from '../webview';
import { Composer } from './composer';
import { BODY } from './document';
import { buttonsOf, chartOf, headingOf } from './heading';
import { TranscriptNavigator } from './navigator';
import type { Button, FromPage, Sought, Subject, ToPage } from './protocol';
import { SpendLoader } from './spend-loader';

const VIEW_TYPE = 'foundling.inspector';
const REFRESH_GAP_MS = 300;
/** How often the listed leftover processes are rechecked, since their exit changes no file. */
const LEFTOVERS_RECHECK_MS = 5000;
/** Stores the inspected agent across a reload. The page's own state is saved late, so it can be stale. */
const SUBJECT_STATE = 'inspector.subject';

/** The one webview that shows whichever agent is selected. */
export class Inspector implements vscode.Disposable {
  private panel: vscode.WebviewPanel | null = null;
  private subject: Subject | null = null;
  /** The agent as it was when its transcript was last loaded. */
  private shown: Agent | undefined;
  private chartRevision = '';
  /** From the last search, which both the warnings and the buttons go by. */
  private leftovers: readonly LeftoverProcess[] = [];
  /** The keys of the agents with a read under way. */
  private readonly loading = new Set<string>();
  private loadedAt = 0;
  private isPageReady = false;
  private readonly navigator: TranscriptNavigator;
  private readonly composer: Composer;
  private readonly spend: SpendLoader;
  private readonly chartQueue = pLimit(1);
  private readonly refreshes = new Throttle(REFRESH_GAP_MS, () => void this.refresh());
  private readonly disposable: vscode.Disposable;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly client: FleetClient,
    history: HistoryClient,
    drafts: Drafts,
  ) {
    this.navigator = new TranscriptNavigator(client, history, (message) => this.post(message));
    this.composer = new Composer(client, drafts, (message) => this.post(message));
    this.spend = new SpendLoader(
      client,
      (message) => this.post(message),
      (subject, error) => this.showProblem(subject, error),
    );
    this.disposable = vscode.Disposable.from(
      this.spend,
      onSettingsChange(() => this.refreshes.request()),
      drafts.onDidChange(() => this.composer.followOtherWindows()),
      client.mirror.onChange(() => {
        if (this.panel?.visible) this.refreshes.request();
      }),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel, state) =>
          Promise.resolve().then(() => this.restore(panel, state)),
      }),
      this.refreshes,
    );
  }

  /** With `sought` it opens at that match, and takes the keyboard. */
  show(agent: Agent, sought?: Sought): void {
    if (agent.attention) completeStep('alarm');
    this.navigator.sought = sought;
    const changed = agent.key !== this.subject?.key;
    if (changed) {
      this.subject = { key: agent.key, source: agent.source, id: agent.id };
      void this.context.workspaceState.update(SUBJECT_STATE, this.subject);
    }
    if (this.panel) {
      this.panel.reveal(undefined, !sought);
      if (changed) this.resetPage();
      else this.seek();
    } else {
      const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus: !sought };
      this.attach(
        vscode.window.createWebviewPanel(VIEW_TYPE, nameOf(agent), place, {
          retainContextWhenHidden: true,
        }),
      );
    }
  }

  dispose(): void {
    this.navigator.cancelFind();
    this.disposable.dispose();
  }

  private restore(panel: vscode.WebviewPanel, state: unknown): void {
    const [key, source, id] = ['key', 'source', 'id'].map((field) =>
      asString(asObject(this.context.workspaceState.get(SUBJECT_STATE, state))[field]),
    );
    if (this.panel || !key || !source || !id) {
      panel.dispose();
      return;
    }
    this.subject = { key, source, id };
    this.attach(panel);
  }

  private attach(panel: vscode.WebviewPanel): void {
    [this.panel, this.isPageReady] = [panel, false];
    loadPage(panel, this.context.extensionUri, 'inspector', BODY);
    panel.webview.onDidReceiveMessage((message: FromPage) =>
      this.receive(message).catch((error: unknown) => this.showProblem(this.subject, error)),
    );
    panel.onDidChangeViewState(() => this.refreshes.request());
    panel.onDidDispose(() => {
      this.navigator.cancelFind();
      this.panel = this.subject = null;
    });
  }

  private resetPage(): void {
    const { subject } = this;
    if (!subject) return;
    [this.shown, this.chartRevision, this.leftovers] = [undefined, '', []];
    this.spend.reset();
    this.post({
      type: 'subject',
      key: subject.key,
      subject,
      ...this.composer.open(subject),
    });
    this.navigator.cancelFind();
    this.seek();
    void this.refresh();
  }

  private seek(): void {
    if (this.subject && this.isPageReady) this.navigator.seek(this.subject);
  }

  private async refresh(): Promise<void> {
    const { subject, panel, client } = this;
    if (!subject || !panel?.visible) return;
    const family = client.mirror.familyEvenIfHidden(subject);
    if (!family) {
      this.shown = undefined;
      const watched = client.mirror.sources.some(({ location }) => location === subject.source);
      const sentence = watched ? GONE : 'Its source is no longer being watched.';
      if (client.mirror.ready) this.post({ type: 'gone', key: subject.key, sentence });
      return;
    }
    const { agent } = family;
    panel.title = oneLine(nameOf(agent), 40);
    this.post({
      type: 'heading',
      key: agent.key,
      heading: headingOf(
        family,
        client.mirror.coverOf(agentScope(agent)),
        this.leftovers,
        viewOptions(),
      ),
    });
    const tick = redrawIntervalOf(showsSeconds(agent, viewOptions()));
    const hasLeftovers = this.leftovers.length > 0;
    this.refreshes.requestIn(hasLeftovers ? Math.min(tick, LEFTOVERS_RECHECK_MS) : tick);
    const outdated =
      agent !== this.shown ||
      (hasLeftovers && performance.now() - this.loadedAt >= LEFTOVERS_RECHECK_MS);
    if (outdated && !this.loading.has(subject.key)) await this.loadTranscript(subject, agent);
    if (subject !== this.subject) return;
    this.loadChart(subject, agent);
    const revisions = [...membersOf([family])].map((member) => member.family.agent.revision);
    this.spend.follow(subject, JSON.stringify([revisions, declaredPrices()]));
  }

  private async loadTranscript(subject: Subject, agent: Agent): Promise<void> {
    const { key, source } = subject;
    this.loading.add(key);
    this.loadedAt = performance.now();
    try {
      const { calls } = this.client;
      const inspection = await calls.inspect(subject);
      const evidence = inspection.evidence.map(([label, value]): [string, string] => [
        label,
        oneLine(relativeWithin(source, value), 1000),
      ]);
      evidence.unshift(['Driver', oneLine(describeDriver(agent))]);
      this.post({
        type: 'newest',
        key,
        inspection: { ...inspection, evidence: [...evidence, ['Source', oneLine(source, 1000)]] },
      });
      const [[leftovers = []], sendingNote] = await Promise.all([
        calls.leftovers([subject]),
        calls.sendingNote(subject),
      ]);
      // The box sends with no confirmation, so the warning stands right under it.
      const note = joinSentences([leftoverWarning(leftovers), sendingNote]);
      this.post({ type: 'sender', key, note });
      await this.composer.recover(subject);
      if (subject === this.subject) [this.shown, this.leftovers] = [agent, leftovers];
      this.refreshes.request();
    } catch (error) {
      this.showProblem(subject, error);
    } finally {
      this.loading.delete(key);
    }
  }

  /** Loads the chart in the background, since it reads a whole record. A newer request replaces a queued one. */
  private loadChart(subject: Subject, agent: Agent): void {
    const wanted = `${subject.key} ${agent.revision}`;
    if (wanted === this.chartRevision) return;
    this.chartRevision = wanted;
    this.chartQueue(async () => {
      if (wanted !== this.chartRevision || subject !== this.subject) return;
      this.post({
        type: 'chart',
        key: subject.key,
        chart: chartOf(agent, await this.client.calls.usageHistory(subject)),
      });
    }).catch((error: unknown) => {
      this.chartRevision = '';
      this.showProblem(subject, error);
    });
  }

  private async receive(message: FromPage): Promise<void> {
    const { subject } = this;
    if (!subject) return;
    const { key } = subject;
    // A click on the previous agent's page can arrive late, and must not act on this agent.
    if (message.key !== key && message.type !== 'ready' && message.type !== 'draft') return;
    switch (message.type) {
      case 'ready':
        this.isPageReady = true;
        this.resetPage();
        break;
      case 'draft':
        await this.composer.keep(message.key, message.text);
        break;
      case 'send':
        await this.composer.send(subject, message.text);
        break;
      case 'button':
        await this.pressButton(subject, message);
        break;
      default:
        await this.navigator.answer(subject, message);
    }
  }

  /** Runs a button's command, if the agent still has that button. The page can run nothing else. */
  private async pressButton(
    subject: Subject,
    { command, action }: Pick<Button, 'command' | 'action'>,
  ): Promise<void> {
    const family = this.client.mirror.familyEvenIfHidden(subject);
    const buttons = family ? buttonsOf(family, this.leftovers) : [];
    if (buttons.some((button) => button.command === command && button.action === action))
      await vscode.commands.executeCommand(`foundling.${command}`, {
        row: { kind: 'agent', agent: family?.agent },
        action,
      });
  }

  private showProblem(subject: Subject | null, error: unknown): void {
    if (subject)
      this.post({
        type: 'problem',
        key: subject.key,
        sentence: oneLine(errorMessage(error), 1000),
      });
  }

  private post(message: ToPage): void {
    void this.panel?.webview.postMessage(message);
  }
}
