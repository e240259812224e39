import * as vscode from 'vscode';
import type { FleetMirror } from '../../core/monitor/mirror';
import { countOf } from '../../core/wording/text';
import { abbreviateHome } from '../../system/paths';
import { addedRoots, editRoots, resolveRoot } from '../configuration';
import { withoutIcons } from '../escape';
import { confirm } from './prompts';
import { rowOf } from './target';

const SOURCES_NAMED = 20;

export async function addFolder(): Promise<void> {
  const chosen = await vscode.window.showOpenDialog({
    title: 'Add a folder that holds agents',
    openLabel: 'Add Folder',
    canSelectFiles: false,
    canSelectFolders: true,
    canSelectMany: true,
  });
  if (!chosen) return;
  await editRoots((roots) => {
    const fresh = chosen
      .map(({ fsPath }) => fsPath)
      .filter((path) => !roots.map(resolveRoot).includes(path));
    return [...roots, ...fresh.map((path) => abbreviateHome(path, process.env))];
  });
}

/** Stops watching the added folder that holds a row's source. With no row it asks which folder. */
export async function removeFolder(mirror: FleetMirror, target: unknown): Promise<void> {
  const row = rowOf(target);
  const root = row && 'source' in row ? row.source.root : await pickRoot(mirror);
  if (root === undefined) return;
  const held = sourcesUnder(mirror, root);
  // A row shows only one of the folder's sources, so confirm the others. The picker lists them all.
  if (row && held.length > 1 && !(await confirmRemoval(root, held))) return;
  await editRoots((roots) => roots.filter((entry) => resolveRoot(entry) !== root));
}

function sourcesUnder({ sources }: FleetMirror, root: string): string[] {
  return sources
    .filter((source) => source.root === root && source.harness !== null)
    .map(({ label }) => label);
}

async function pickRoot(mirror: FleetMirror): Promise<string | undefined> {
  const items = [...new Set(addedRoots())].map((root) => {
    const held = sourcesUnder(mirror, root);
    return {
      root,
      label: withoutIcons(abbreviateHome(root, process.env), 1000),
      detail: held.length > 0 ? withoutIcons(describeSources(held), 1000) : undefined,
    };
  });
  if (items.length === 0) throw new Error('No folder has been added.');
  const picked = await vscode.window.showQuickPick(items, {
    title: 'Remove Folder',
    placeHolder: 'The folder to stop watching. Nothing on disk is deleted.',
    matchOnDetail: true,
  });
  return picked?.root;
}

function confirmRemoval(root: string, held: readonly string[]): Promise<boolean> {
  return confirm(
    `Stop watching ${abbreviateHome(root, process.env)}?`,
    `${describeSources(held)} Nothing on disk is deleted.`,
    'Remove Folder',
  );
}

function describeSources(labels: readonly string[]): string {
  const rest = labels.length > SOURCES_NAMED ? ', and more' : '';
  return `It holds ${countOf(labels.length, 'source')}: ${labels.slice(0, SOURCES_NAMED).join(', ')}${rest}.`;
}
