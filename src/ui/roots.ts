import * as vscode from 'vscode';
import { abbreviateHome } from '../system/paths';
import { editRoots, resolveRoot } from './configuration';
import { rowOf } from './target';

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

/** `node` is the row of a root that holds nothing. */
export async function removeFolder(node: unknown): Promise<void> {
  const row = rowOf(node);
  const location = row && 'source' in row ? row.source.location : undefined;
  await editRoots((roots) => roots.filter((root) => resolveRoot(root) !== location));
}
