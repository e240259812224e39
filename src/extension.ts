import * as vscode from 'vscode';
import { registerCommands } from './ui/commands';
import { onSettingsChange, readSettings } from './ui/configuration';
import { DemoControl } from './ui/demo';
import { Pages } from './ui/pages';
import { questions } from './ui/questions';
import { showContextGauge } from './ui/status-bar';
import { AgentsView } from './ui/tree/view';
import { FleetClient } from './worker/client';

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Foundling', { log: true });
  const demo = new DemoControl(context);
  const client = new FleetClient(
    context.asAbsolutePath('dist/worker.js'),
    readSettings(demo.settings),
    questions,
    (message) => log.error(message),
  );
  const reconfigure = (): void => client.configure(readSettings(demo.settings));
  const view = new AgentsView(client.mirror);
  const pages = new Pages();
  context.subscriptions.push(
    onSettingsChange(reconfigure),
    demo.onDidChange(reconfigure),
    registerCommands({ client, view, pages, demo, log }),
    showContextGauge(client.mirror, view),
    view,
    pages,
    client,
    demo,
    log,
  );
  if (process.env.FOUNDLING_DEMO === '1') void vscode.commands.executeCommand('foundling.tryDemo');
}
