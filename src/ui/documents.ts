import { unwatchFile, watchFile } from 'node:fs';
import * as vscode from 'vscode';
import { readLog } from '../core/history/log-file';
import type { LogView } from '../core/model/inspection';

const PAGE_SCHEME = 'foundling';
const LOG_SCHEME = 'foundling-log';
const POLL_MS = 500;

/** Read-only documents that exist only in the editor, and the opening of logs. */
export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly disposable = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(PAGE_SCHEME, this),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
    new LogFiles(),
  );
  private published = 0;

  provideTextDocumentContent(uri: vscode.Uri): string {
    return (
      this.texts.get(uri.toString()) ??
      'This page was a snapshot. Open it again from the Foundling view.'
    );
  }

  /** Returns a new address that serves this text, so that a page that is open never changes. */
  publish(title: string, text: string): vscode.Uri {
    return this.serve(title.replace(/[\\/]/g, '∕'), text);
  }

  /** The same for a copy of a file, which keeps the folders of its relative path. */
  publishFile(path: string, text: string): vscode.Uri {
    return this.serve(`/${path}`, text);
  }

  private serve(path: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: PAGE_SCHEME, path, query: String(++this.published) });
    this.texts.set(uri.toString(), text);
    return uri;
  }

  async show(log: LogView, { preserveFocus = false } = {}): Promise<void> {
    const uri = log.kind === 'file' ? logUri(log.path) : this.publish(log.title, log.text);
    const selection = new vscode.Range(log.line, 0, log.line, 0);
    await vscode.commands.executeCommand('vscode.open', uri, {
      selection,
      preview: true,
      preserveFocus,
    });
  }

  dispose(): void {
    this.disposable.dispose();
  }
}

/** The address at which the editor can read a log, but not write it. */
function logUri(path: string): vscode.Uri {
  return vscode.Uri.file(path).with({ scheme: LOG_SCHEME });
}

/** A read-only file system that shows logs under their own paths, and follows those that are open. */
class LogFiles implements vscode.FileSystemProvider, vscode.Disposable {
  readonly writeFile = refuse;
  readonly createDirectory = refuse;
  readonly rename = refuse;
  readonly delete = refuse;
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  /** The listener that polls each open log, by path. */
  private readonly followed = new Map<string, () => void>();
  private readonly disposable = vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(LOG_SCHEME, this, {
      isCaseSensitive: true,
      isReadonly: new vscode.MarkdownString('Foundling opens logs read-only.'),
    }),
    vscode.workspace.onDidOpenTextDocument(
      ({ uri }) => uri.scheme === LOG_SCHEME && this.follow(uri),
    ),
    vscode.workspace.onDidCloseTextDocument(
      ({ uri }) => uri.scheme === LOG_SCHEME && this.unfollow(uri.fsPath),
    ),
    vscode.workspace.onDidChangeTextDocument(keepEndInView),
    this.changed,
  );

  stat(uri: vscode.Uri): Thenable<vscode.FileStat> {
    return vscode.workspace.fs.stat(uri.with({ scheme: 'file' }));
  }

  readFile(uri: vscode.Uri): Uint8Array {
    const log = readLog(uri.fsPath);
    if (!log) throw vscode.FileSystemError.FileNotFound(uri.fsPath);
    return Buffer.from(log.text);
  }

  readDirectory(): [] {
    return [];
  }

  /** Does nothing. The editor watches only visible tabs, so `follow` polls every open log instead. */
  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  dispose(): void {
    for (const path of this.followed.keys()) this.unfollow(path);
    this.disposable.dispose();
  }

  private follow(uri: vscode.Uri): void {
    const listener = (): void => this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    this.followed.set(uri.fsPath, listener);
    watchFile(uri.fsPath, { interval: POLL_MS }, listener);
  }

  private unfollow(path: string): void {
    unwatchFile(path, this.followed.get(path));
    this.followed.delete(path);
  }
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri.fsPath);
}

/** Scrolls with a growing log, unless the person has scrolled away from its end. */
function keepEndInView({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
  const [change] = contentChanges;
  if (document.uri.scheme !== LOG_SCHEME || !change) return;
  const { range } = document.lineAt(document.lineCount - 1);
  // The change ends on what was the last line, which is blank after a final line break.
  const lastWritten = change.range.end.line - 1;
  for (const editor of vscode.window.visibleTextEditors) {
    if (
      editor.document === document &&
      editor.visibleRanges.some(({ end }) => end.line >= lastWritten)
    )
      editor.revealRange(range);
  }
}
