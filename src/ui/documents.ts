import * as vscode from 'vscode';
import type { LogView } from '../core/model/inspection';
import { LogFiles, logUri } from './log-files';

const SCHEME = 'foundling';

/** Read-only documents that exist only in the editor, and the opening of logs. */
export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly disposable = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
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

  /** Each page gets an address of its own, so that an open one never changes under the cursor. */
  publish(title: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({
      scheme: SCHEME,
      path: title.replace(/[\\/]/g, '∕'),
      query: String(++this.published),
    });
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
