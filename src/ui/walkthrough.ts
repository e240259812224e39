/** The walkthrough and the manual. The walkthrough's text and pictures are declared in package.json. */

import * as vscode from 'vscode';
import { isMended, type Outcome } from '../core/model/outcome';
import type { Agent } from '../core/model/vocabulary';
import { offersRevival } from '../core/revive/offers';

type Step = 'find' | 'alarm' | 'revive' | 'keepAlive';

const WALKTHROUGH = 'foundling.foundling#start';

const completed = new Set<Step>();

/**
 * Ticks off a step. A step waits for this and not for its command, which can be cancelled or fail.
 *
 * The editor heeds a step's context key only if it changes after the walkthroughs have been loaded,
 * which is often when one is first opened. So the step is also marked directly. Before they are
 * loaded that fails, but only after the tick has been stored.
 */
export function completeStep(step: Step): void {
  if (completed.has(step)) return;
  completed.add(step);
  void Promise.allSettled([
    vscode.commands.executeCommand('setContext', `foundling.done.${step}`, true),
    vscode.commands.executeCommand('welcome.markStepComplete', `${WALKTHROUGH}#${step}`),
  ]);
}

/** Any message that brings an agent back counts as a revival. `before` is the agent when it was sent. */
export function completeStepIfRevived(before: Agent | undefined, outcome: Outcome): void {
  if (before && offersRevival(before) && isMended(outcome)) completeStep('revive');
}

export function openWalkthrough(): Thenable<unknown> {
  return vscode.commands.executeCommand('workbench.action.openWalkthrough', WALKTHROUGH);
}

export function openManual({ extensionUri }: vscode.Extension<unknown>): Thenable<unknown> {
  const index = vscode.Uri.joinPath(extensionUri, 'docs', 'README.md');
  return vscode.commands.executeCommand('markdown.showPreview', index);
}
