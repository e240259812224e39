import * as vscode from 'vscode';
import { UNTRUSTED } from '../../core/wording/sentences';

/** Says why, and returns false, in a workspace where nothing may be run. */
export function requireTrust(): boolean {
  if (vscode.workspace.isTrusted) return true;
  void vscode.window
    .showWarningMessage(UNTRUSTED, 'Manage Workspace Trust')
    .then((choice) => choice && vscode.commands.executeCommand('workbench.trust.manage'));
  return false;
}
