import * as vscode from 'vscode';
import type { DemoSettings } from '../core/settings';
import { runningDemo, startDemo, stopDemo } from '../demo/demo';
import { requireTrust } from './trust';

/** Starts and removes the demo, which lives in the extension's storage. */
export class DemoControl implements vscode.Disposable {
  settings: DemoSettings | null = null;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly directory: string;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.directory = vscode.Uri.joinPath(context.globalStorageUri, 'demo').fsPath;
    this.publish(runningDemo(this.directory));
  }

  async start(): Promise<void> {
    if (!requireTrust()) return;
    await vscode.commands.executeCommand('foundling.agents.focus');
    this.publish(null);
    const standIn = this.context.asAbsolutePath('dist/stand-in.js');
    this.publish(
      await vscode.window.withProgress({ location: { viewId: 'foundling.agents' } }, () =>
        startDemo({ directory: this.directory, standIn }),
      ),
    );
  }

  async remove(): Promise<void> {
    this.publish(null);
    await stopDemo(this.directory);
  }

  dispose(): void {
    this.changed.dispose();
  }

  private publish(settings: DemoSettings | null): void {
    this.settings = settings;
    void vscode.commands.executeCommand('setContext', 'foundling.hasDemo', settings !== null);
    this.changed.fire();
  }
}
