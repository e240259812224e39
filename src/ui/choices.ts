import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { askedMarkOf, fingerprintOf, hasRecovered } from '../core/alarms/incidents';
import type { Agent } from '../core/model/vocabulary';
import type { FleetMirror } from '../core/monitor/mirror';
import { errorMessage } from '../system/errors';
import { Store } from '../system/store';
import { withoutLinks } from './escape';

/** Where a draft was typed; each place keeps its own. `sending` holds when the composer's began to go. */
export type DraftPlace = 'revive' | 'message' | 'composer' | 'sending';

/** All that Foundling stores: what the person dismissed, typed, and has been told. Every window shares it. */
export class Choices implements vscode.Disposable {
  readonly told: Store;
  private readonly dismissals: Store;
  private readonly drafts: Store;
  private readonly watcher: vscode.Disposable;
  private readonly reported = new Set<string>();
  private readonly changed = new vscode.EventEmitter<void>();
  /** Some window may have changed what is stored. */
  readonly onDidChange = this.changed.event;
  /** The keys of the agents that have alarmed, or been dismissed, and have had no driver since. */
  private readonly alarmed = new Set<string>();

  constructor(
    storage: vscode.Uri,
    private readonly mirror: FleetMirror,
  ) {
    // A folder that does not exist yet cannot be watched.
    mkdirSync(storage.fsPath, { recursive: true });
    const store = (name: string): Store => new Store(join(storage.fsPath, `${name}.json`));
    [this.told, this.dismissals, this.drafts] = [
      store('told'),
      store('dismissals'),
      store('drafts'),
    ];
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(vscode.Uri.file(storage.fsPath), '{dismissals,drafts}.json'),
    );
    const reload = (): void => this.reload();
    this.watcher = vscode.Disposable.from(
      watcher,
      watcher.onDidCreate(reload),
      watcher.onDidChange(reload),
      vscode.window.onDidChangeWindowState(reload),
      mirror.onChange(() => this.forgetRecovered()),
      this.changed,
    );
    this.reload();
  }

  async dismiss(agents: readonly Agent[]): Promise<void> {
    await this.dismissals.update((entries) =>
      agents.forEach((agent) => entries.set(agent.key, fingerprintOf(agent))),
    );
    this.reload();
  }

  async restoreDismissed(): Promise<void> {
    await this.dismissals.update((entries) => entries.clear());
    this.reload();
  }

  /** This window is putting the agent's permission request to the person, so no window need tell of it. */
  markAsked(agent: Agent): Promise<unknown> {
    return this.told
      .update((told) => told.set(agent.key, askedMarkOf(agent)))
      .catch((error: unknown) => this.report(error));
  }

  draft(place: DraftPlace, { key }: Pick<Agent, 'key'>): string | undefined {
    return this.read(this.drafts).get(`${place}:${key}`);
  }

  /** An empty draft is forgotten. */
  keepDraft(place: DraftPlace, { key }: Pick<Agent, 'key'>, text: string): Promise<unknown> {
    const name = `${place}:${key}`;
    return this.drafts
      .update((entries) => (text === '' ? entries.delete(name) : entries.set(name, text)))
      .catch((error: unknown) => this.report(error));
  }

  /** Once for each trouble, which would otherwise recur on every keystroke. */
  report(error: unknown): void {
    const message = errorMessage(error);
    if (!this.reported.has(message)) void vscode.window.showErrorMessage(withoutLinks(message));
    this.reported.add(message);
  }

  dispose(): void {
    this.watcher.dispose();
  }

  private reload(): void {
    const dismissals = this.read(this.dismissals);
    for (const key of dismissals.keys()) this.alarmed.add(key);
    this.mirror.setDismissals(dismissals);
    this.changed.fire();
  }

  /** Once a driver has come, the next alarm is a new one, even if its evidence is the same. */
  private forgetRecovered(): void {
    const { alarming, driven, receiving } = this.mirror;
    if (receiving) return;
    for (const key of alarming.keys()) this.alarmed.add(key);
    const agents = [...driven.values()].filter(
      (agent) => hasRecovered(agent) && this.alarmed.delete(agent.key),
    );
    if (agents.length === 0) return;
    const forget = (entries: Map<string, string>): void => {
      for (const agent of agents)
        if (entries.get(agent.key) !== askedMarkOf(agent)) entries.delete(agent.key);
    };
    Promise.all([this.told.update(forget), this.dismissals.update(forget)]).then(
      () => this.reload(),
      (error: unknown) => this.report(error),
    );
  }

  private read(store: Store): Map<string, string> {
    try {
      return store.read();
    } catch (error) {
      this.report(error);
      return new Map();
    }
  }
}
