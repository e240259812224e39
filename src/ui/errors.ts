/** Shows errors, each with a button to Foundling's log. */

import * as vscode from 'vscode';
import { errorMessage } from '../system/errors';
import type { Log } from '../system/log';
import { withoutLinks } from './escape';

const SHOW_LOG = 'Show Foundling Log';

/**
 * Shows an error, and resolves to the one of `buttons` that was chosen, if any. It shows as a
 * warning, because the editor never hides an error that has buttons, which would outlast its cause.
 */
export async function showError(
  message: string,
  ...buttons: string[]
): Promise<string | undefined> {
  const choice = await vscode.window.showWarningMessage(
    withoutLinks(message),
    ...buttons,
    SHOW_LOG,
  );
  if (choice !== SHOW_LOG) return choice;
  await vscode.commands.executeCommand('foundling.showLog');
  return undefined;
}

/** Returns a function that logs and shows each problem once, for those that recur on every keystroke. */
export function reportEachOnce(log: Log): (problem: string) => void {
  const reported = new Set<string>();
  return (problem) => {
    if (reported.has(problem)) return;
    reported.add(problem);
    log.error(problem);
    void showError(problem);
  };
}

/** Says that nothing is being watched. This error stays on screen, since its cause does too. */
export async function showFailedActivation(
  error: unknown,
  log: vscode.LogOutputChannel,
): Promise<void> {
  log.error('Foundling could not start:', error);
  const message = `Foundling could not start, so no agent is being watched: ${errorMessage(error)}`;
  if (await vscode.window.showErrorMessage(withoutLinks(message), SHOW_LOG)) log.show();
}
