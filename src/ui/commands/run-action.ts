import * as vscode from 'vscode';
import { byUrgency } from '../../core/alarms/urgency';
import {
  RESUME,
  STOP,
  findAction,
  hasAction,
  type Action,
  type ActionResult,
} from '../../core/model/actions';
import { membersOf } from '../../core/model/family';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { availableActions } from '../../core/revive/offers';
import { cannotBeStopped, stopConsent } from '../../core/wording/drivers';
import { actionUnavailable, nameOf } from '../../core/wording/sentences';
import { asObject, asString } from '../../system/json';
import type { FleetClient } from '../../worker/client';
import type { Documents } from '../documents';
import { withoutIcons, withoutLinks } from '../escape';
import { confirm, requireTrust } from './prompts';
import { openInTerminal } from './terminal';

/** Runs the action that `target.action` names, or else asks which of the agent's actions to run. */
export async function chooseAction(
  client: FleetClient,
  documents: Documents,
  agent: Agent,
  target: unknown,
): Promise<void> {
  const id = asString(asObject(target).action) ?? (await pickAction(client.mirror, agent));
  if (id === undefined) return;
  const { source } = agent;
  if (id === RESUME.id)
    await vscode.commands.executeCommand('foundling.resumeAgent', { source, id: agent.id });
  else if (id === STOP.id) await stopAgent(client, agent);
  else await runAction(client, documents, agent, id);
}

/** Returns the actions that can be run on an agent now. */
export function actionsOf(mirror: FleetMirror, agent: Agent): Action[] {
  const family = mirror.family(agent);
  return family ? availableActions(family) : [];
}

async function pickAction(mirror: FleetMirror, agent: Agent): Promise<string | undefined> {
  const items = actionsOf(mirror, agent).map(({ id, title }) => ({ id, label: title }));
  if (items.length === 0) throw new Error(`${nameOf(agent)} offers no action just now.`);
  const picked = await vscode.window.showQuickPick(items, { title: withoutLinks(nameOf(agent)) });
  return picked?.id;
}

/** Runs one of the actions that an agent lists: asks what it needs, and shows what it returns. */
export async function runAction(
  client: FleetClient,
  documents: Documents,
  agent: Agent,
  id: string,
): Promise<void> {
  const action = findAction(agent, id);
  if (!action) throw new Error(actionUnavailable(id, agent.name));
  if (!action.readOnly && !requireTrust()) return;
  if (action.confirmation) {
    const { verb, detail, question = `${verb} ${nameOf(agent)}?` } = action.confirmation;
    if (!(await confirm(question, detail, verb))) return;
  }
  const progress = { location: vscode.ProgressLocation.Window, title: action.title };
  const run = (choice?: number): Thenable<ActionResult> =>
    vscode.window.withProgress(progress, () =>
      client.calls.runAction(agent.source, { action: id, agent: agent.id, choice }),
    );
  let result = await run();
  while (result.kind === 'choose') {
    const choice = await pickOption(result);
    if (choice === undefined) return;
    result = await run(choice);
  }
  if (result.kind === 'page') await documents.show({ kind: 'page', ...result.page, line: 0 });
  if (result.kind === 'terminal') await openInTerminal(agent, result.command);
  if (result.kind === 'diff') {
    const sides = [result.before, result.after].map(({ title, text }) =>
      documents.publish(title, text),
    );
    await vscode.commands.executeCommand('vscode.diff', ...sides, result.title);
  }
}

async function pickOption({
  title,
  hint,
  options,
}: ActionResult & { kind: 'choose' }): Promise<number | undefined> {
  const items = options.map(({ value, label, description, detail }) => ({
    value,
    label: withoutIcons(label),
    description: description && withoutIcons(description),
    detail: detail && withoutIcons(detail, 400),
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: withoutLinks(title),
    placeHolder: hint,
    matchOnDetail: true,
  });
  return picked?.value;
}

export async function stopAgent(client: FleetClient, agent: Agent): Promise<void> {
  if (!hasAction(agent, STOP)) throw new Error(cannotBeStopped(agent));
  if (!requireTrust()) return;
  const descendants = [...membersOf(client.mirror.family(agent)?.children ?? [])]
    .map(({ family }) => family.agent)
    .sort(byUrgency);
  const { question, detail, verb } = stopConsent(agent, descendants);
  if (!(await confirm(question, detail, verb))) return;
  await vscode.window.withProgress(
    {
      location: vscode.ProgressLocation.Notification,
      title: withoutLinks(`Stopping ${nameOf(agent)}…`),
    },
    () => client.calls.runAction(agent.source, { action: STOP.id, agent: agent.id }),
  );
}
