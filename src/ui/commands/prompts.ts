import * as vscode from 'vscode';
import type { Agent } from '../../core/model/vocabulary';
import { attachedWarning } from '../../core/wording/sentences';
import { oneLine } from '../../core/wording/text';
import type { Prompts } from '../../worker/protocol';
import { withoutLinks } from '../escape';

/** `onAsk` hears of each agent whose question is put, which then needs no other notification. */
export function editorPrompts(onAsk: (agent: Agent) => void): Prompts {
  return {
    async confirmAttached(name, warnings) {
      const detail = withoutLinks(
        [
          'Closing or reloading the window interrupts the turn. Permission requests will come to you here.',
          ...warnings,
        ].join(' '),
      );
      const notice = withoutLinks(attachedWarning(name, 'window'));
      return (
        (await vscode.window.showWarningMessage(notice, { modal: true, detail }, 'Send')) !==
        undefined
      );
    },

    /** Not modal: a dialog that appears mid-keystroke would take Enter for its first button. */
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
      void vscode.window.showErrorMessage(withoutLinks(sentence));
    },
  };
}
