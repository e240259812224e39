import * as vscode from 'vscode';
import { membersOf, type Family } from '../../core/family';
import { GONE, nameOf } from '../../core/sentences';
import type { Stray } from '../../core/strays';
import { oneLine } from '../../core/text';
import type { Agent } from '../../core/vocabulary';
import { errorMessage } from '../../system/errors';
import { asObject, asString } from '../../system/json';
import { relativeWithin } from '../../system/paths';
import type { FleetClient } from '../../worker/client';
import type { Choices } from '../choices';
import { currentOutlook } from '../configuration';
import { Throttle, tickOf } from '../throttle';
import { documentFor } from './document';
import { chartOf, describeDriver, headingOf } from './heading';
import type { FromPage, Subject, ToPage } from './protocol';

const VIEW_TYPE = 'foundling.inspector';
const REFRESH_GAP_MS = 300;

/** The one webview that shows whichever agent is selected. */
export class Inspector implements vscode.Disposable {
  private panel: vscode.WebviewPanel | null = null;
  private subject: Subject | null = null;
  /** The agent as it was when the page was last filled. */
  private shown: Agent | undefined;
  private charted = '';
  private strays: readonly Stray[] = [];
  /** The keys of the agents with a read, or a message, under way. */
  private readonly filling = new Set<string>();
  private readonly sending = new Set<string>();
  private charting = Promise.resolve();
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
        deserializeWebviewPanel: (panel, state) =>
          Promise.resolve().then(() => this.restore(panel, state)),
      }),
      this.refreshes,
    );
  }

  show(agent: Agent): void {
    const changed = agent.key !== this.subject?.key;
    if (changed) this.subject = { key: agent.key, source: agent.source, id: agent.id };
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
      sending: this.sending.has(subject.key),
    });
    void this.refresh();
  }

  private async refresh(): Promise<void> {
    const { subject, panel, client } = this;
    if (!subject || !panel?.visible) return;
    const family = client.mirror.family(subject);
    if (!family) {
      if (client.mirror.ready) this.trouble(subject, GONE);
      return;
    }
    const { agent } = family;
    panel.title = oneLine(agent.name, 40);
    this.post({
      type: 'heading',
      key: agent.key,
      heading: headingOf(family, this.strays, currentOutlook()),
    });
    this.refreshes.requestIn(tickOf(agent.wait?.until !== undefined));
    if (agent !== this.shown && !this.filling.has(subject.key)) await this.fill(subject, agent);
    this.chart(subject, family);
  }

  private async fill(subject: Subject, agent: Agent): Promise<void> {
    const { key, source } = subject;
    this.filling.add(key);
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
      const [strays = []] = agent.orphan === 'tool-window' ? await calls.strays([subject]) : [];
      if (subject === this.subject) [this.shown, this.strays] = [agent, strays];
      this.refreshes.request();
    } catch (error) {
      this.trouble(subject, error);
    } finally {
      this.filling.delete(key);
    }
  }

  /** It needs whole records, so the transcript does not wait for it, and only the latest request is served. */
  private chart(subject: Subject, family: Family): void {
    const wanted = [...membersOf([family])]
      .map((member) => member.family.agent.revision)
      .join(subject.key);
    if (subject !== this.subject || wanted === this.charted) return;
    this.charted = wanted;
    this.charting = this.charting
      .then(async () => {
        if (wanted !== this.charted || subject !== this.subject) return;
        this.post({
          type: 'chart',
          key: subject.key,
          chart: chartOf(family.agent, await this.client.calls.usageHistory(subject)),
        });
      })
      .catch((error: unknown) => {
        this.charted = '';
        this.trouble(subject, error);
      });
  }

  private async receive(message: FromPage): Promise<void> {
    const { subject, client } = this;
    if (!subject) return;
    const { key } = subject;
    const family = client.mirror.family(subject);
    // A click can cross a change of subject, and must not act on the new one.
    if (message.key !== key && message.type !== 'ready' && message.type !== 'draft') return;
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
        await this.send(subject, message.text);
        break;
      case 'action':
        if (
          family &&
          headingOf(family, [], currentOutlook()).actions.some(
            ({ command }) => command === message.command,
          )
        ) {
          await vscode.commands.executeCommand(`foundling.${message.command}`, {
            row: { kind: 'agent', agent: family.agent },
          });
        }
    }
  }

  private async send(subject: Subject, text: string): Promise<void> {
    const { key, source, id } = subject;
    this.sending.add(key);
    const { kind, sentence } = await this.client.send({
      source,
      id,
      text,
      startedAt: Date.now(),
      ordinary: true,
    });
    this.sending.delete(key);
    const taken = kind === 'revived' || kind === 'sent';
    if (taken) await this.choices.keepDraft('composer', subject, '');
    this.post({ type: 'outcome', key: subject.key, sentence, taken });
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
