import * as vscode from 'vscode';
import { asObject, asString } from '../system/json';
import { abbreviateHome } from '../system/paths';
import { editRoots, resolveRoot } from './configuration';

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
  const location = asString(asObject(asObject(asObject(node).row).source).location);
  await editRoots((roots) => roots.filter((root) => resolveRoot(root) !== location));
}
