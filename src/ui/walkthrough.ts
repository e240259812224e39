/** The walkthrough and the manual. The walkthrough's text and pictures are declared in package.json. */

import * as vscode from 'vscode';

/** Ticks off a step. A step waits for this and not for its command, which can be cancelled or fail. */
export function completeStep(step: 'alarm' | 'revive' | 'keepAlive'): void {
  void vscode.commands.executeCommand('setContext', `foundling.done.${step}`, true);
}

export function openWalkthrough({ id }: vscode.Extension<unknown>): Thenable<unknown> {
  return vscode.commands.executeCommand('workbench.action.openWalkthrough', `${id}#start`);
}

export function openManual({ extensionUri }: vscode.Extension<unknown>): Thenable<unknown> {
  const index = vscode.Uri.joinPath(extensionUri, 'docs', 'README.md');
  return vscode.commands.executeCommand('markdown.showPreview', index);
}
