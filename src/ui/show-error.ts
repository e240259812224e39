import * as vscode from 'vscode';
import { withoutLinks } from './escape';

/**
 * Shows an error that leaves the screen by itself, and resolves to the button chosen, if any.
 * An extension cannot close a notification, and the editor never hides an error that has buttons,
 * so it would outlast its cause. With buttons it therefore shows as a warning, which does hide.
 */
export function showError<Button extends string>(
  message: string,
  ...buttons: Button[]
): Thenable<Button | undefined> {
  const text = withoutLinks(message);
  return buttons.length === 0
    ? vscode.window.showErrorMessage<Button>(text)
    : vscode.window.showWarningMessage(text, ...buttons);
}
