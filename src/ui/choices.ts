import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { fingerprintOf } from '../core/alarms';
import type { FleetMirror } from '../core/mirror';
import type { Agent } from '../core/vocabulary';
import { errorMessage } from '../system/errors';
import { Store } from '../system/store';
import { withoutLinks } from './escape';

/** Where a draft was typed; each place keeps its own. */
export type DraftPlace = 'revive' | 'message' | 'composer';

/** All that Foundling stores: what the person dismissed, typed, and has been told. Every window shares it. */
export class Choices implements vscode.Disposable {
  readonly told: Store;
  private readonly dismissals: Store;
  private readonly drafts: Store;
  private readonly watcher: vscode.Disposable;
  private readonly reported = new Set<string>();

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
      new vscode.RelativePattern(vscode.Uri.file(storage.fsPath), basename(this.dismissals.path)),
    );
    const reload = (): void => this.reload();
    this.watcher = vscode.Disposable.from(
      watcher,
      watcher.onDidCreate(reload),
      watcher.onDidChange(reload),
      vscode.window.onDidChangeWindowState(reload),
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
    this.mirror.setDismissals(this.read(this.dismissals));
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
