/** Finds the agent, project or source that Keep Alive is to be turned on or off for. */

import { basename } from 'node:path';
import * as vscode from 'vscode';
import { agentScope, type Scope } from '../../core/model/keep-alive';
import { agentKey } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { nameOf } from '../../core/wording/sentences';
import { joinParts, oneLine } from '../../core/wording/text';
import { asObject, asString } from '../../system/json';
import { abbreviateHome } from '../../system/paths';
import { withoutIcons } from '../escape';
import { coverLabel } from '../tree/keep-alive';
import { FOCUSED_ROW } from '../tree/menus';
import { scopeOfRow } from '../tree/outline';
import type { AgentsView } from '../tree/view';
import { agentItems, nothingToPick, resolveAgent, rowOf } from './target';

type ScopeItem = vscode.QuickPickItem & { scope?: Scope };

/** Takes whatever names an agent, and also `{source}` or `{source, project}`. Given nothing, it asks. */
export async function resolveScope(
  mirror: FleetMirror,
  view: AgentsView,
  target: unknown,
  title: string,
  applies: (scope: Scope) => boolean,
): Promise<Scope | undefined> {
  const row = target === FOCUSED_ROW ? await view.focusedRow() : rowOf(target);
  if (row || target === FOCUSED_ROW) return row && scopeOfRow(row);
  const { source, project, id } = asObject(target);
  if (typeof target === 'string' || typeof id === 'string') {
    const agent = await resolveAgent(mirror, target, title);
    return agent && agentScope(agent);
  }
  return typeof source === 'string'
    ? watchedScope(mirror, source, asString(project))
    : pickScope(mirror, title, applies);
}

/** Names a scope within a sentence. */
export function describeScope(mirror: FleetMirror, scope: Scope): string {
  if (scope.kind === 'agent')
    return nameOf(mirror.agent(agentKey(scope.source, scope.id)) ?? { name: scope.id });
  const source = mirror.sources.find(({ location }) => location === scope.source);
  const label = oneLine(source?.label ?? scope.source);
  return scope.kind === 'source'
    ? `every agent of ${label}`
    : `every agent of ${label} in ${oneLine(abbreviateHome(scope.project, process.env))}`;
}

function watchedScope(mirror: FleetMirror, source: string, project: string | null): Scope {
  if (!mirror.sources.some(({ location }) => location === source))
    throw new Error(`${source} is not being watched.`);
  if (project === null) return { kind: 'source', source };
  if (!projectsOf(mirror, source).includes(project))
    throw new Error(`${source} has no agent in ${project}.`);
  return { kind: 'project', source, project };
}

function projectsOf(mirror: FleetMirror, source: string): string[] {
  return [...new Set(mirror.families(source).flatMap(({ agent }) => agent.project ?? []))];
}

async function pickScope(
  mirror: FleetMirror,
  title: string,
  applies: (scope: Scope) => boolean,
): Promise<Scope | undefined> {
  const itemFor = (scope: Scope, icon: string, label: string, note: string | null): ScopeItem => ({
    scope,
    label: withoutIcons(label),
    iconPath: new vscode.ThemeIcon(icon),
    description: withoutIcons(joinParts([note, coverLabel(scope, mirror)])),
  });
  const groups: Record<string, ScopeItem[]> = {
    sources: mirror.sources.map(({ location: source, label, harness }) =>
      itemFor({ kind: 'source', source }, 'repo', label, harness),
    ),
    projects: mirror.sources.flatMap(({ location: source, label }) =>
      projectsOf(mirror, source).map((project) =>
        itemFor(
          { kind: 'project', source, project },
          'folder-opened',
          // Paths that are too long for the list differ only in the part that is cut off.
          basename(project) || project,
          joinParts([label, abbreviateHome(project, process.env)]),
        ),
      ),
    ),
    agents: agentItems(mirror, () => true).map((item) => ({
      ...item,
      scope: agentScope(item.agent),
    })),
  };
  const items = Object.entries(groups).flatMap(([label, group]): ScopeItem[] => {
    const offered = group.filter(({ scope }) => scope && applies(scope));
    return offered.length > 0
      ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...offered]
      : [];
  });
  if (items.length === 0) throw nothingToPick(mirror, title);
  const picked = await vscode.window.showQuickPick(items, {
    title,
    placeHolder: 'A source, a project or an agent',
    matchOnDescription: true,
    matchOnDetail: true,
  });
  return picked?.scope;
}
