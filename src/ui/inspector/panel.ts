import * as vscode from 'vscode';
import { GONE, nameOf } from '../../core/sentences';
import type { Stray } from '../../core/strays';
import { oneLine } from '../../core/text';
import type { Agent } from '../../core/vocabulary';
import { errorMessage } from '../../system/errors';
import { asObject, asString } from '../../system/json';
import { relativeWithin } from '../../system/paths';
import type { FleetClient } from '../../worker/client';
import type { Choices } from '../choices';
import { thisMoment } from '../configuration';
import { Throttle } from '../throttle';
import { documentFor } from './document';
import { chartOf, describeDriver, headingOf } from './heading';
import type { FromPage, Subject, ToPage } from './protocol';

const VIEW_TYPE = 'foundling.inspector';
const REFRESH_GAP_MS = 300;
const COUNTDOWN_MS = 1000;
const AGES_MS = 20_000;

/** The one webview that shows whichever agent is selected. */
export class Inspector implements vscode.Disposable {
  private panel: vscode.WebviewPanel | null = null;
  private subject: Subject | null = null;
  /** The agent as it was when the page was last filled. */
  private shown: Agent | undefined;
  private charted = '';
  private strays: readonly Stray[] = [];
  private filling = false;
  private ticker: NodeJS.Timeout | undefined;
  private readonly refreshes = new Throttle(REFRESH_GAP_MS, () => void this.refresh());
  private readonly dist: vscode.Uri;
  private readonly disposable: vscode.Disposable;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly client: FleetClient,
    private readonly choices: Choices,
  ) {
    this.dist = vscode.Uri.joinPath(extension, 'dist');
    this.disposable = vscode.Disposable.from(
      client.mirror.onChange(() => {
        if (this.panel?.visible) this.refreshes.request();
      }),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel, state) => Promise.resolve(this.restore(panel, state)),
      }),
      this.refreshes,
    );
  }

  show(agent: Agent): void {
    const changed = agent.key !== this.subject?.key;
    this.subject = { key: agent.key, source: agent.source, id: agent.id };
    if (this.panel) {
      this.panel.reveal(undefined, true);
      if (changed) this.begin();
    } else {
      const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus: true };
      this.adopt(
        vscode.window.createWebviewPanel(VIEW_TYPE, nameOf(agent), place, {
          enableFindWidget: true,
          retainContextWhenHidden: true,
        }),
      );
    }
  }

  dispose(): void {
    clearTimeout(this.ticker);
    this.disposable.dispose();
  }

  private restore(panel: vscode.WebviewPanel, state: unknown): void {
    const [key, source, id] = ['key', 'source', 'id'].map((field) =>
      asString(asObject(state)[field]),
    );
    if (this.panel || !key || !source || !id) {
      panel.dispose();
      return;
    }
    this.subject = { key, source, id };
    this.adopt(panel);
  }

  private adopt(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    panel.iconPath = vscode.Uri.joinPath(this.extension, 'media', 'icon.png');
    panel.webview.options = {
      enableScripts: true,
      enableForms: false,
      localResourceRoots: [this.dist],
    };
    panel.webview.html = documentFor(panel.webview, this.dist);
    panel.webview.onDidReceiveMessage((message: FromPage) =>
      this.receive(message).catch((error: unknown) => this.trouble(this.subject, error)),
    );
    panel.onDidChangeViewState(() => this.refreshes.request());
    panel.onDidDispose(() => (this.panel = this.subject = null));
  }

  private begin(): void {
    const { subject } = this;
    if (!subject) return;
    [this.shown, this.charted, this.strays] = [undefined, '', []];
    this.post({
      type: 'subject',
      key: subject.key,
      subject,
      draft: this.choices.draft('composer', subject) ?? '',
    });
    void this.refresh();
  }

  private async refresh(): Promise<void> {
    const { subject, panel, client } = this;
    if (!subject || !panel?.visible) return;
    const agent = client.mirror.agent(subject.key);
    if (!agent) {
      if (client.mirror.ready) this.trouble(subject, GONE);
      return;
    }
    panel.title = oneLine(agent.name, 40);
    this.postHeading(agent);
    clearTimeout(this.ticker);
    this.ticker = setTimeout(
      () => this.refreshes.request(),
      agent.wait?.until === undefined ? AGES_MS : COUNTDOWN_MS,
    );
    if (agent === this.shown || this.filling) return;
    this.shown = agent;
    this.filling = true;
    await this.fill(subject, agent).catch((error: unknown) => this.trouble(subject, error));
    this.filling = false;
    if (client.mirror.agent(this.subject?.key ?? '') !== this.shown) this.refreshes.request();
  }

  /** The chart needs the whole record, so the transcript does not wait for it. */
  private async fill(subject: Subject, agent: Agent): Promise<void> {
    const { calls } = this.client;
    const { key, source } = subject;
    const inspection = await calls.inspect(subject);
    const evidence = inspection.evidence.map(([label, value]): [string, string] => [
      label,
      oneLine(relativeWithin(source, value), 1000),
    ]);
    this.post({
      type: 'newest',
      key,
      inspection: {
        ...inspection,
        evidence: [['Driver', describeDriver(agent)], ...evidence, ['Source', source]],
      },
    });
    const [strays = []] = agent.orphan === 'tool-window' ? await calls.strays([subject]) : [];
    if (key !== this.subject?.key) return;
    this.strays = strays;
    this.postHeading(agent);
    if (this.charted === (this.charted = `${key} ${agent.revision}`)) return;
    calls.usageHistory(subject).then(
      (history) => this.post({ type: 'chart', key, chart: chartOf(agent, history) }),
      (error: unknown) => this.trouble(subject, error),
    );
  }

  private async receive(message: FromPage): Promise<void> {
    const { subject, client } = this;
    if (!subject) return;
    const { key } = subject;
    const agent = client.mirror.agent(key);
    switch (message.type) {
      case 'ready':
        this.begin();
        break;
      case 'older':
        this.post({
          type: 'older',
          key,
          page: await client.calls.olderEntries(subject, message.before),
        });
        break;
      case 'draft':
        await this.choices.keepDraft('composer', message, message.text);
        break;
      case 'send':
        if (message.key === key) await this.send(subject, message.text);
        break;
      case 'action':
        if (
          agent &&
          headingOf(agent, [], thisMoment()).actions.some(
            ({ command }) => command === message.command,
          )
        ) {
          await vscode.commands.executeCommand(`foundling.${message.command}`, {
            row: { kind: 'agent', agent },
          });
        }
    }
  }

  private async send(subject: Subject, text: string): Promise<void> {
    const { kind, sentence } = await this.client.calls
      .revive({
        source: subject.source,
        id: subject.id,
        text,
        startedAt: Date.now(),
        plainly: true,
      })
      .catch((error: unknown) => ({ kind: 'unconfirmed', sentence: errorMessage(error) }));
    const taken = kind === 'revived' || kind === 'sent';
    if (taken) await this.choices.keepDraft('composer', subject, '');
    this.post({ type: 'outcome', key: subject.key, sentence, taken });
  }

  private postHeading(agent: Agent): void {
    this.post({
      type: 'heading',
      key: agent.key,
      heading: headingOf(agent, this.strays, thisMoment()),
    });
  }

  private trouble(subject: Subject | null, error: unknown): void {
    if (subject)
      this.post({
        type: 'trouble',
        key: subject.key,
        sentence: oneLine(errorMessage(error), 1000),
      });
  }

  private post(message: ToPage): void {
    void this.panel?.webview.postMessage(message);
  }
}
