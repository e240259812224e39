import * as vscode from 'vscode';
import { Dismissals } from './core/alarms/dismissals';
import { AlarmManager } from './core/alarms/manager';
import type { Settings } from './core/model/settings';
import { errorMessage } from './system/errors';
import { logTo } from './system/log';
import { DemoControl } from './ui/commands/demo';
import { editorPrompts } from './ui/commands/prompts';
import { registerCommands } from './ui/commands/register';
import { Deployments } from './ui/commands/saved-deployments';
import { copyCommandLine } from './ui/commands/service';
import { Webhook } from './ui/commands/webhook';
import { onSettingsChange, readSettings } from './ui/configuration';
import { Documents } from './ui/documents';
import { Drafts } from './ui/drafts';
import { reportEachOnce, showFailedActivation } from './ui/errors';
import { Inspector } from './ui/inspector/panel';
import { ReportPanel } from './ui/report/panel';
import { showBlindSpots } from './ui/status/blind-spots';
import { showContextGauge } from './ui/status/context-gauge';
import { editorNotifications, notifyOfDeeds, notifyOfQuiet } from './ui/status/notifications';
import { AgentsView } from './ui/tree/view';
import { FleetClient } from './worker/client';
import { HistoryClient } from './worker/history/client';

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Foundling', { log: true });
  const parts: vscode.Disposable[] = [];
  const disposeParts = (): void => parts.splice(0).forEach((part) => void part.dispose());
  context.subscriptions.push({ dispose: disposeParts }, log);
  try {
    start(context, log, (part) => (parts.unshift(part), part));
  } catch (error) {
    disposeParts();
    void showFailedActivation(error, log);
  }
}

/** Builds and connects the parts. Each is passed to `own`, which sees that it is disposed. */
function start(
  context: vscode.ExtensionContext,
  channel: vscode.LogOutputChannel,
  own: <Part extends vscode.Disposable>(part: Part) => Part,
): void {
  const storage = context.globalStorageUri.fsPath;
  const log = logTo((level, line) => channel[level](line));
  const reportProblem = reportEachOnce(log);
  const demo = own(new DemoControl(context, log.error));
  const deployments = own(new Deployments(context.secrets, log.error));
  const settings = (): Settings => readSettings(demo.settings, deployments.remotes);
  const prompts = editorPrompts((agent) => alarms.markAsked(agent));
  const client = own(
    new FleetClient(context.asAbsolutePath('dist/worker.js'), settings(), prompts, log),
  );
  const history = new HistoryClient(context.asAbsolutePath('dist/history.js'), settings, log);
  const { mirror } = client;
  const notifications = editorNotifications(storage, reportProblem);
  const alarms: AlarmManager = own(
    new AlarmManager(mirror, new Dismissals(process.env), notifications, log),
  );
  own(notifyOfDeeds(mirror, notifications));
  own(notifyOfQuiet(mirror, notifications));
  const webhook = own(new Webhook(context.secrets, mirror, log, reportProblem));
  const drafts = new Drafts(storage, reportProblem);
  const view = own(new AgentsView(mirror));
  const documents = own(new Documents());
  const inspector = own(new Inspector(context, client, history, drafts));
  const report = own(new ReportPanel(context.extensionUri, mirror, history));
  const reconfigure = (): void => client.configure(settings());
  own(onSettingsChange(reconfigure));
  own(demo.onDidChange(reconfigure));
  own(deployments.onDidChange(reconfigure));
  own(showContextGauge(mirror, view));
  own(showBlindSpots(mirror));
  own(
    registerCommands({
      client,
      history,
      view,
      inspector,
      report,
      documents,
      alarms,
      drafts,
      demo,
      deployments,
      webhook,
      extension: context.extension,
      copyCli: () => copyCommandLine(context),
      log: channel,
    }),
  );

  void alarms.migrateDismissals(storage);
  if (process.env.FOUNDLING_DEMO === '1')
    demo.startOnce().catch((error: unknown) => reportProblem(errorMessage(error)));
}
