import * as vscode from 'vscode';
import type { Ability, Agent } from '../core/vocabulary';
import { errorMessage } from '../system/errors';
import type { FleetClient } from '../worker/client';
import { addDeployment, removeDeployment } from './add-deployment';
import type { DemoControl } from './demo';
import type { Deployments } from './deployments';
import { diagnosticsPage } from './diagnostics';
import { withoutLinks } from './escape';
import { openHostLog, openHostPage, stopHost } from './hosts';
import type { Pages } from './pages';
import { resolveAgent } from './pick-agent';
import { releaseAgent } from './release';
import { Requests } from './requests';
import { Reviver } from './revive';
import { addFolder, removeFolder } from './roots';
import type { AgentsView } from './tree/view';

export interface Parts {
  client: FleetClient;
  view: AgentsView;
  pages: Pages;
  demo: DemoControl;
  deployments: Deployments;
  log: vscode.LogOutputChannel;
}

type Command = (target: unknown) => Promise<unknown>;

export function registerCommands({
  client,
  view,
  pages,
  demo,
  deployments,
  log,
}: Parts): vscode.Disposable {
  const reviver = new Reviver(client);
  const requests = new Requests(client, pages);
  const onAgent =
    (
      title: string,
      act: (agent: Agent) => Promise<unknown>,
      suits?: (agent: Agent) => boolean,
    ): Command =>
    async (target) => {
      const agent = await resolveAgent(client.mirror, target, title, suits);
      if (agent) await act(agent);
    };

  const commands: Record<string, Command> = {
    openDriverLog: onAgent('Open Driver Log', async ({ source, id }) =>
      pages.show(await client.calls.log({ source, id })),
    ),
    reviveAgent: onAgent('Revive Agent', (agent) => reviver.revive(agent)),
    findAgent: onAgent('Find Agent', (agent) => view.select(agent)),
    showRequestHistory: onAgent(
      'Show Request History',
      (agent) => requests.showHistory(agent),
      can('requests'),
    ),
    showRequest: onAgent('Show Request', (agent) => requests.showRequest(agent), can('requests')),
    openHostPage: (target) => openHostPage(client.mirror, target),
    openHostLog: (target) => openHostLog(client.mirror, pages, target),
    stopHost: (target) => stopHost(client, target),
    releaseAgent: onAgent('Release Agent', (agent) => releaseAgent(client, agent), can('release')),
    addDeployment: () => addDeployment(client, deployments),
    removeDeployment: (target) => removeDeployment(deployments, target),
    addFolder,
    removeFolder,
    refreshAgents: () => client.calls.refresh(),
    showDiagnostics: () => pages.show(diagnosticsPage(client.mirror)),
    tryDemo: () => demo.start(),
    removeDemo: () => demo.remove(),
  };

  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, command]) =>
      vscode.commands.registerCommand(`foundling.${name}`, async (target: unknown) => {
        try {
          await command(target);
        } catch (error) {
          log.error(`foundling.${name} failed:`, error);
          void vscode.window.showErrorMessage(withoutLinks(errorMessage(error)));
        }
      }),
    ),
  );
}

function can(ability: Ability): (agent: Agent) => boolean {
  return ({ abilities }) => abilities.includes(ability);
}
