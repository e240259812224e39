import * as vscode from 'vscode';
import { byUrgency } from '../../core/alarms/incidents';
import { STOP, hasAction } from '../../core/model/actions';
import { membersOf } from '../../core/model/family';
import type { Agent } from '../../core/model/vocabulary';
import { nameOf } from '../../core/wording/sentences';
import { countOf } from '../../core/wording/text';
import type { FleetClient } from '../../worker/client';
import { withoutLinks } from '../escape';
import { requireTrust } from './trust';

const DESCENDANTS_NAMED = 20;

export async function stopAgent(client: FleetClient, agent: Agent): Promise<void> {
  if (!hasAction(agent, STOP)) throw new Error(`${nameOf(agent)} cannot be stopped from here.`);
  if (!requireTrust()) return;
  const descendants = [...membersOf(client.mirror.family(agent)?.children ?? [])]
    .map(({ family }) => family.agent)
    .sort(byUrgency);
  const names = descendants.slice(0, DESCENDANTS_NAMED).map(nameOf).join(', ');
  const rest = descendants.length > DESCENDANTS_NAMED ? ', and more' : '';
  const detail =
    descendants.length === 0
      ? 'It has no descendants.'
      : `This takes along its ${countOf(descendants.length, 'descendant')}: ${names}${rest}.`;
  if (
    !(await vscode.window.showWarningMessage(
      withoutLinks(`Stop ${nameOf(agent)}?`),
      { modal: true, detail: withoutLinks(detail) },
      'Stop',
    ))
  )
    return;
  await vscode.window.withProgress(
    {
      location: vscode.ProgressLocation.Notification,
      title: withoutLinks(`Stopping ${nameOf(agent)}…`),
    },
    () => client.calls.runAction(agent.source, { action: STOP.id, agent: agent.id }),
  );
}

function worktreeOf(agent: Agent): vscode.Uri {
  if (agent.worktree === null) throw new Error(`${nameOf(agent)} has no worktree on this machine.`);
  return vscode.Uri.file(agent.worktree);
}

export async function openWorktree(agent: Agent): Promise<void> {
  const folder = worktreeOf(agent);
  if (vscode.workspace.getWorkspaceFolder(folder))
    await vscode.commands.executeCommand('revealInExplorer', folder);
  else await vscode.commands.executeCommand('vscode.openFolder', folder, { forceNewWindow: true });
}

export function openTerminal(agent: Agent): void {
  const cwd = worktreeOf(agent);
  if (requireTrust()) vscode.window.createTerminal({ name: withoutLinks(agent.name), cwd }).show();
}
