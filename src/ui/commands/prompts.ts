import * as vscode from 'vscode';
import type { Agent } from '../../core/model/vocabulary';
import { attachedWarning } from '../../core/wording/reviving';
import { UNTRUSTED } from '../../core/wording/sentences';
import { oneLine } from '../../core/wording/text';
import type { Prompts } from '../../worker/protocol';
import { showError } from '../errors';
import { withoutLinks } from '../escape';

/**
 * Returns the editor's dialogs for the worker's questions. `onAsk` is called with each agent whose
 * permission request is shown, since that agent needs no other notification.
 */
export function editorPrompts(onAsk: (agent: Agent) => void): Prompts {
  return {
    confirmAttached(name, warnings) {
      const detail = [
        'Closing or reloading the window interrupts the turn. Permission requests will come to you here.',
        ...warnings,
      ].join(' ');
      return confirm(attachedWarning(name, 'window'), detail, 'Send');
    },

    /** Asks in a notification, since a modal dialog would take a stray Enter for its first button. */
    async choose(question, options, asker) {
      if (asker) onAsk(asker);
      const items = options.map((option, index) => ({
        title: withoutLinks(oneLine(option, 60)),
        index,
      }));
      return (
        (await vscode.window.showWarningMessage(withoutLinks(question), ...items))?.index ?? null
      );
    },

    reportFailure(sentence) {
      void showError(sentence);
    },
  };
}

/** Returns whether the workspace is trusted, and shows a warning if it is not. */
export function requireTrust(): boolean {
  if (vscode.workspace.isTrusted) return true;
  void vscode.window
    .showWarningMessage(UNTRUSTED, 'Manage Workspace Trust')
    .then((choice) => choice && vscode.commands.executeCommand('workbench.trust.manage'));
  return false;
}

/** Asks in a modal dialog, and returns whether the person pressed the button. */
export async function confirm(question: string, detail: string, button: string): Promise<boolean> {
  const options = { modal: true, detail: withoutLinks(detail) };
  return (
    (await vscode.window.showWarningMessage(withoutLinks(question), options, button)) === button
  );
}
