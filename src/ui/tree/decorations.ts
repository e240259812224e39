import * as vscode from 'vscode';
import type { Appearance } from './appearance';

/** Private, which keeps these decorations out of the Explorer. */
const SCHEME = 'foundling-row';
/** The editor drops whatever one event names beyond this. */
const EVENT_LIMIT = 250;

export function rowUri(id: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${encodeURIComponent(id)}` });
}

/** Badges and colours for the tree's rows. */
export class RowDecorations implements vscode.FileDecorationProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri[] | undefined>();
  readonly onDidChangeFileDecorations = this.changed.event;
  private readonly registration = vscode.window.registerFileDecorationProvider(this);

  constructor(private readonly appearanceOf: (id: string) => Appearance | undefined) {}

  provideFileDecoration({ scheme, path }: vscode.Uri): vscode.FileDecoration | undefined {
    const { badge, colour } =
      (scheme === SCHEME && this.appearanceOf(decodeURIComponent(path.slice(1)))) || {};
    if (badge === undefined && colour === undefined) return undefined;
    return new vscode.FileDecoration(
      badge,
      undefined,
      colour === undefined ? undefined : new vscode.ThemeColor(colour),
    );
  }

  redraw(ids: readonly string[]): void {
    if (ids.length > 0) this.changed.fire(ids.length > EVENT_LIMIT ? undefined : ids.map(rowUri));
  }

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}
