import * as vscode from 'vscode';
import type { DemoSettings } from '../core/settings';
import { findDemo, startDemo, stopDemo, type DemoOptions } from '../demo/demo';
import { requireTrust } from './trust';

/** Starts and removes the demo, which lives in the extension's storage. */
export class DemoControl implements vscode.Disposable {
  settings: DemoSettings | null = null;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly options: DemoOptions;

  constructor(context: vscode.ExtensionContext) {
    this.options = {
      directory: vscode.Uri.joinPath(context.globalStorageUri, 'demo').fsPath,
      standIn: (harness) => context.asAbsolutePath(`dist/stand-in-${harness}.js`),
    };
    this.publish(findDemo(this.options));
  }

  async start(): Promise<void> {
    if (!requireTrust()) return;
    await vscode.commands.executeCommand('foundling.agents.focus');
    this.publish(null);
    const location = { viewId: 'foundling.agents' };
    this.publish(await vscode.window.withProgress({ location }, () => startDemo(this.options)));
  }

  async remove(): Promise<void> {
    this.publish(null);
    await stopDemo(this.options.directory);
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
