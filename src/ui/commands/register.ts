import * as vscode from 'vscode';
import type { AlarmManager } from '../../core/alarms/manager';
import { ASK_WINDOW, RESUME_IN_TERMINAL, STOP, findAction } from '../../core/model/actions';
import { awaitsAnswer } from '../../core/model/answer';
import type { Agent } from '../../core/model/vocabulary';
import { canResume } from '../../core/revive/eligibility';
import { countOf } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { FleetClient } from '../../worker/client';
import type { HistoryClient } from '../../worker/history/client';
import { AnswerPanels } from '../answer/panels';
import type { Documents } from '../documents';
import type { Drafts } from '../drafts';
import { showError } from '../errors';
import type { Inspector } from '../inspector/panel';
import type { ReportPanel } from '../report/panel';
import { isScheduled } from '../tree/keep-alive';
import { FOCUSED_ROW, targetOf } from '../tree/menus';
import type { AgentsView } from '../tree/view';
import { openManual, openWalkthrough } from '../walkthrough';
import { showChanges } from './changes';
import type { DemoControl } from './demo';
import { addDeployment, removeDeployment } from './deployments';
import { endToolCommand } from './end-tool';
import { openHostLog, openHostPage, stopHost } from './hosts';
import { setDailyCap, setPaused, turnOffKeepAlive, turnOnKeepAlive } from './keep-alive';
import { Messenger } from './messenger';
import { reviveAllCommand } from './revive-all';
import { addFolder, removeFolder } from './roots';
import { actionsOf, chooseAction, runAction, stopAgent } from './run-action';
import type { Deployments } from './saved-deployments';
import { TranscriptSearch } from './search';
import { showService } from './service';
import { resolveAgent, rowOf } from './target';
import type { Webhook } from './webhook';
import { openTerminal, openWorktree } from './worktree';

export interface Parts {
  client: FleetClient;
  history: HistoryClient;
  view: AgentsView;
  inspector: Inspector;
  report: ReportPanel;
  documents: Documents;
  alarms: AlarmManager;
  drafts: Drafts;
  demo: DemoControl;
  deployments: Deployments;
  webhook: Webhook;
  extension: vscode.Extension<unknown>;
  /** Gives the path of a command line that outlasts an update. */
  copyCli: () => Promise<string>;
  log: vscode.LogOutputChannel;
}

type Command = (target: unknown) => unknown;

export function registerCommands(parts: Parts): vscode.Disposable {
  const commands = { ...agentCommands(parts), ...fleetCommands(parts) };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, command]) =>
      vscode.commands.registerCommand(`foundling.${name}`, async (...args: unknown[]) => {
        try {
          await command(targetOf(name, args));
        } catch (error) {
          parts.log.error(`foundling.${name} failed:`, error);
          void showError(errorMessage(error));
        }
      }),
    ),
  );
}

/** The commands on one agent. Each takes a row, an id, or `@selection` from a key; given nothing, it asks. */
function agentCommands({
  client,
  history,
  view,
  inspector,
  documents,
  alarms,
  drafts,
}: Parts): Record<string, Command> {
  const { mirror } = client;
  const messenger = new Messenger(client, drafts);
  const answers = new AnswerPanels(client, (agent) => messenger.sendMessage(agent));
  const on =
    (
      title: string,
      act: (agent: Agent, target: unknown) => unknown,
      suits?: (agent: Agent) => boolean,
    ): Command =>
    async (target) => {
      const agent = await (target === FOCUSED_ROW
        ? view.focusedAgent()
        : resolveAgent(mirror, target, title, suits));
      if (agent) await act(agent, target);
    };
  const onAction = (title: string, id: string): Command =>
    on(
      title,
      (agent) => runAction(client, documents, agent, id),
      (agent) => findAction(agent, id) !== undefined,
    );
  const hasWorktree = ({ worktree }: Agent): boolean => worktree !== null;
  const stoppable = (agent: Agent): boolean =>
    actionsOf(mirror, agent).some(({ id }) => id === STOP.id);
  const goTo = async (agent: Agent): Promise<void> => {
    inspector.show(agent);
    await view.select(agent);
  };
  return {
    inspectAgent: on('Inspect Agent', (agent) => inspector.show(agent)),
    findAgent: on('Find Agent', goTo),
    nextAttention: async () => {
      const agent = await view.selectNextAlarm();
      if (agent) inspector.show(agent);
      else vscode.window.setStatusBarMessage('No agent needs you.', 3000);
    },
    openDriverLog: on('Open Driver Log', async ({ source, id }, target) => {
      // A click on a banner leaves the keyboard in the tree, as one on an agent does.
      const kind = rowOf(target)?.kind;
      const preserveFocus = kind === 'banner' || kind === 'detail';
      await documents.show(await client.calls.log({ source, id }), { preserveFocus });
    }),
    answerAgent: on('Answer Agent', (agent) => answers.show(agent), awaitsAnswer),
    reviveAgent: on('Revive Agent', (agent) => messenger.revive(agent)),
    reviveNow: on('Revive Now', (agent) => messenger.reviveNow(agent), isScheduled),
    cancelRevival: on(
      'Cancel Scheduled Revival',
      ({ source, id }) => client.calls.cancelRevival({ source, id }),
      isScheduled,
    ),
    resumeAgent: on('Resume Without a Message', (agent) => messenger.resume(agent), canResume),
    sendMessage: on('Send Message', (agent) => messenger.sendMessage(agent)),
    resumeInTerminal: onAction('Resume in Terminal', RESUME_IN_TERMINAL.id),
    askContextWindow: onAction('Ask for Context Window', ASK_WINDOW.id),
    releaseAgent: onAction('Release Agent', 'release'),
    stopAgent: on('Stop Agent', (agent) => stopAgent(client, agent), stoppable),
    endTool: on('End Leftover Tool', (agent) => endToolCommand(client, agent), hasWorktree),
    showChanges: on('Show What It Changed', (agent) => showChanges(history, documents, agent)),
    dismissAlarm: on(
      'Dismiss',
      (agent) => alarms.dismiss([agent]),
      ({ attention }) => attention,
    ),
    openWorktree: on('Open Worktree', openWorktree, hasWorktree),
    openTerminal: on('Open Terminal Here', openTerminal, hasWorktree),
    copyId: on('Copy Id', ({ id }) => vscode.env.clipboard.writeText(id)),
    showRequestHistory: onAction('Show Request History', 'request-history'),
    showRequest: onAction('Show Request', 'request'),
    runAction: on(
      'More Actions',
      (agent, target) => chooseAction(client, documents, agent, target),
      (agent) => actionsOf(mirror, agent).length > 0,
    ),
  };
}

function fleetCommands({
  client,
  history,
  inspector,
  view,
  report,
  documents,
  alarms,
  drafts,
  demo,
  deployments,
  webhook,
  extension,
  copyCli,
  log,
}: Parts): Record<string, Command> {
  const { mirror } = client;
  const search = new TranscriptSearch(history, mirror, inspector);
  return {
    showReport: () => report.show(),
    searchTranscripts: (target) => search.open(target),
    reviveAll: (target) => reviveAllCommand(target, client, drafts, documents),
    reviveOutage: (target) => {
      const row = rowOf(target);
      const keys = row?.kind === 'outage' ? row.agents.map(({ key }) => key) : [];
      return reviveAllCommand({ keys }, client, drafts, documents);
    },
    keepAlive: (target) => turnOnKeepAlive(client, view, target),
    turnOffKeepAlive: (target) => turnOffKeepAlive(client, view, target),
    pauseKeepAlive: () => setPaused(client, true),
    resumeKeepAlive: () => setPaused(client, false),
    setDailyCap: () => setDailyCap(client),
    setWebhook: () => webhook.ask(),
    removeWebhook: () => webhook.remove(),
    showService: () => showService(copyCli, mirror.sources, documents),
    dismissAll: async () => {
      const agents = [...mirror.alarming.values()];
      await alarms.dismiss(agents);
      vscode.window.setStatusBarMessage(`Dismissed ${countOf(agents.length, 'alarm')}.`, 5000);
    },
    restoreDismissed: () => alarms.restoreDismissed(),
    toggleAttentionFilter: () => view.toggleFilter(),
    showAllAgents: () => view.setFilter(false),
    openHostPage: (target) => openHostPage(mirror, target),
    openHostLog: (target) => openHostLog(mirror, documents, target),
    stopHost: (target) => stopHost(client, target),
    addDeployment: () => addDeployment(client, deployments),
    removeDeployment: (target) => removeDeployment(deployments, target),
    addFolder,
    removeFolder: (target) => removeFolder(mirror, target),
    refreshAgents: () => client.calls.refresh(),
    showDiagnostics: async () =>
      documents.show({
        kind: 'page',
        title: 'Foundling Diagnostics',
        text: await client.calls.diagnose(),
        line: 0,
      }),
    showLog: () => log.show(),
    getStarted: openWalkthrough,
    openManual: () => openManual(extension),
    tryDemo: () => demo.start(),
    removeDemo: () => demo.remove(),
  };
}
