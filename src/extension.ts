import * as vscode from 'vscode';
import type { Settings } from './core/model/settings';
import { errorMessage } from './system/errors';
import { Choices } from './ui/choices';
import { DemoControl } from './ui/commands/demo';
import { editorPrompts } from './ui/commands/prompts';
import { registerCommands } from './ui/commands/register';
import { Deployments } from './ui/commands/saved-deployments';
import { onSettingsChange, readSettings } from './ui/configuration';
import { Documents } from './ui/documents';
import { Inspector } from './ui/inspector/panel';
import { showError } from './ui/show-error';
import { showBlindSpots } from './ui/status/blind-spots';
import { showContextGauge } from './ui/status/context-gauge';
import { Notifier } from './ui/status/notifications';
import { AgentsView } from './ui/tree/view';
import { FleetClient } from './worker/client';

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Foundling', { log: true });
  const logError = (message: string): void => log.error(message);
  const demo = new DemoControl(context, logError);
  const deployments = new Deployments(context.secrets, logError);
  const settings = (): Settings => readSettings(demo.settings, deployments.remotes);
  const client = new FleetClient(
    context.asAbsolutePath('dist/worker.js'),
    settings(),
    editorPrompts((agent) => void choices.markAsked(agent)),
    logError,
  );
  const reconfigure = (): void => client.configure(settings());
  const view = new AgentsView(client.mirror);
  const documents = new Documents();
  const choices: Choices = new Choices(context.globalStorageUri, client.mirror);
  const inspector = new Inspector(context, client, choices);
  context.subscriptions.push(
    onSettingsChange(reconfigure),
    demo.onDidChange(reconfigure),
    deployments.onDidChange(reconfigure),
    registerCommands({ client, view, inspector, documents, choices, demo, deployments, log }),
    showContextGauge(client.mirror, view),
    showBlindSpots(client.mirror),
    new Notifier(client.mirror, choices),
    inspector,
    choices,
    view,
    documents,
    client,
    deployments,
    demo,
    log,
  );
  if (process.env.FOUNDLING_DEMO === '1')
    demo.startOnce().catch((error: unknown) => showError(errorMessage(error)));
}
