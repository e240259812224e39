import { unwatchFile, watchFile } from 'node:fs';
import * as vscode from 'vscode';
import { readLog } from '../core/history/log-file';

const SCHEME = 'foundling-log';
const POLL_MS = 500;

/** The address at which the editor can read a log, but not write it. */
export function logUri(path: string): vscode.Uri {
  return vscode.Uri.file(path).with({ scheme: SCHEME });
}

/** A read-only file system that shows logs under their own paths, and follows those that are open. */
export class LogFiles implements vscode.FileSystemProvider, vscode.Disposable {
  readonly writeFile = refuse;
  readonly createDirectory = refuse;
  readonly rename = refuse;
  readonly delete = refuse;
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  /** The listener that polls each open log, by path. */
  private readonly followed = new Map<string, () => void>();
  private readonly disposable = vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(SCHEME, this, {
      isCaseSensitive: true,
      isReadonly: new vscode.MarkdownString('Foundling opens logs read-only.'),
    }),
    vscode.workspace.onDidOpenTextDocument(({ uri }) => uri.scheme === SCHEME && this.follow(uri)),
    vscode.workspace.onDidCloseTextDocument(
      ({ uri }) => uri.scheme === SCHEME && this.unfollow(uri.fsPath),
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

  /** The editor asks only for tabs in front, so `follow` goes by open documents instead. */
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
  if (document.uri.scheme !== SCHEME || !change) return;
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
