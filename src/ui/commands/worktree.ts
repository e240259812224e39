import * as vscode from 'vscode';
import type { Agent } from '../../core/model/vocabulary';
import { nameOf } from '../../core/wording/sentences';
import { withoutLinks } from '../escape';
import { requireTrust } from './prompts';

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
