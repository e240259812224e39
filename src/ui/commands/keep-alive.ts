/** The commands that set Keep Alive. Whatever could lead to more revivals needs a trusted workspace. */

import * as vscode from 'vscode';
import type { Scope } from '../../core/model/keep-alive';
import { LARGEST_DAILY_CAP, isDailyCap } from '../../core/revive/unattended/choices';
import { keepAliveTerms } from '../../core/wording/keep-alive';
import type { FleetClient } from '../../worker/client';
import { canTurnOn } from '../tree/keep-alive';
import type { AgentsView } from '../tree/view';
import { completeStep } from '../walkthrough';
import { confirm, requireTrust } from './prompts';
import { describeScope, resolveScope } from './scope';

export async function turnOnKeepAlive(
  client: FleetClient,
  view: AgentsView,
  target: unknown,
): Promise<void> {
  if (!requireTrust()) return;
  const { mirror } = client;
  const applies = (scope: Scope): boolean => canTurnOn(scope, mirror);
  const scope = await resolveScope(mirror, view, target, 'Keep Alive', applies);
  if (!scope) return;
  const { dailyCap, paused } = mirror.keepAlive;
  const terms = keepAliveTerms(dailyCap) + (paused ? ' It is paused until you resume it.' : '');
  if (!(await confirm(`Keep ${describeScope(mirror, scope)} alive?`, terms, 'Keep Alive'))) return;
  await client.calls.keepAlive(scope, true);
  completeStep('keepAlive');
}

export async function turnOffKeepAlive(
  client: FleetClient,
  view: AgentsView,
  target: unknown,
): Promise<void> {
  const { mirror } = client;
  const applies = (scope: Scope): boolean => mirror.coverOf(scope) !== null;
  const scope = await resolveScope(mirror, view, target, 'Turn Off Keep Alive', applies);
  if (!scope) return;
  await client.calls.keepAlive(scope, false);
  acknowledge('Keep Alive is turned off.');
}

export async function setPaused(client: FleetClient, paused: boolean): Promise<void> {
  if (!paused && !requireTrust()) return;
  await client.calls.pauseRevivals(paused);
  acknowledge(paused ? 'Keep Alive is paused.' : 'Keep Alive has resumed.');
}

export async function setDailyCap(client: FleetClient): Promise<void> {
  if (!requireTrust()) return;
  const typed = await vscode.window.showInputBox({
    title: 'Daily Cap of Keep Alive',
    prompt: 'The most unattended revivals in 24 hours, by all windows and watchers together.',
    value: String(client.mirror.keepAlive.dailyCap),
    validateInput: (text) =>
      isDailyCap(Number(text)) ? null : `Give a whole number from 1 to ${LARGEST_DAILY_CAP}.`,
  });
  if (typed === undefined) return;
  await client.calls.setDailyCap(Number(typed));
  acknowledge(`The daily cap is ${Number(typed)}.`);
}

function acknowledge(sentence: string): void {
  vscode.window.setStatusBarMessage(sentence, 5000);
}
