import * as vscode from 'vscode';
import { byUrgency } from '../../core/alarms/urgency';
import { STOP, findAction, hasAction, type ActionResult } from '../../core/model/actions';
import { membersOf } from '../../core/model/family';
import type { Agent } from '../../core/model/vocabulary';
import { actionUnavailable, nameOf } from '../../core/wording/sentences';
import { countOf } from '../../core/wording/text';
import type { FleetClient } from '../../worker/client';
import type { Documents } from '../documents';
import { withoutIcons, withoutLinks } from '../escape';
import { requireTrust } from './prompts';

const DESCENDANTS_NAMED = 20;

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
    const { verb, detail } = action.confirmation;
    const question = withoutLinks(`${verb} ${nameOf(agent)}?`);
    const options = { modal: true, detail: withoutLinks(detail) };
    if (!(await vscode.window.showWarningMessage(question, options, verb))) return;
  }
  const run = (choice?: number): Promise<ActionResult> =>
    client.calls.runAction(agent.source, { action: id, agent: agent.id, choice });
  let result = await run();
  while (result.kind === 'choose') {
    const choice = await choose(result);
    if (choice === undefined) return;
    result = await run(choice);
  }
  if (result.kind === 'page') await documents.show({ kind: 'page', ...result.page, line: 0 });
  if (result.kind === 'diff') {
    const sides = [result.before, result.after].map(({ title, text }) =>
      documents.publish(title, text),
    );
    await vscode.commands.executeCommand('vscode.diff', ...sides, result.title);
  }
}

async function choose({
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
  if (!hasAction(agent, STOP)) throw new Error(`${nameOf(agent)} cannot be stopped from here.`);
  if (!requireTrust()) return;
  const descendants = [...membersOf(client.mirror.family(agent)?.children ?? [])]
    .map(({ family }) => family.agent)
    .sort(byUrgency);
  const names = descendants.slice(0, DESCENDANTS_NAMED).map(nameOf).join(', ');
  const rest = descendants.length > DESCENDANTS_NAMED ? ', and more' : '';
  const detail =
    descendants.length === 0
      ? 'It has no descendants.'
      : `This takes along its ${countOf(descendants.length, 'descendant')}: ${names}${rest}.`;
  if (
    !(await vscode.window.showWarningMessage(
      withoutLinks(`Stop ${nameOf(agent)}?`),
      { modal: true, detail: withoutLinks(detail) },
      'Stop',
    ))
  )
    return;
  await vscode.window.withProgress(
    {
      location: vscode.ProgressLocation.Notification,
      title: withoutLinks(`Stopping ${nameOf(agent)}…`),
    },
    () => client.calls.runAction(agent.source, { action: STOP.id, agent: agent.id }),
  );
}
