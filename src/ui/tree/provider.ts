import * as vscode from 'vscode';
import { oneLine } from '../../core/wording/text';
import { viewOptions } from '../configuration';
import { agentTooltip, sourceTooltip } from '../tooltip';
import { rowUri } from './decorations';
import type { Refresh, TreeNode, TreeNodes } from './nodes';

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** It takes no argument, since the editor loses a click whose arguments a redraw has just released. */
export const OPEN_ROW = '_foundling.openRow';

/** Stands for a row that is not in the tree. Revealing it fails, and moves nothing. */
export const NO_ROW = {} as TreeNode;

export class TreeProvider implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<TreeNode[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  /** `onShown` hears that the editor has taken rows, which may have a countdown to keep up. */
  constructor(
    private readonly nodes: TreeNodes,
    private readonly onShown: () => void,
  ) {}

  getChildren(parent?: TreeNode): TreeNode[] {
    if (!parent?.children) this.onShown();
    return this.nodes.childrenOf(parent);
  }

  getParent(node: TreeNode): TreeNode | undefined {
    return node.parent;
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    if (node === NO_ROW) throw new Error('There is no such row.');
    const { row, appearance } = node;
    const { label, description, spoken, icon, iconColour, open, tags } = appearance;
    const item = new vscode.TreeItem(
      label,
      open === undefined ? None : open ? Expanded : Collapsed,
    );
    item.id = row.id;
    item.description = description;
    item.resourceUri = label === '' ? undefined : rowUri(row.id);
    item.iconPath = new vscode.ThemeIcon(
      icon,
      iconColour === undefined ? undefined : new vscode.ThemeColor(iconColour),
    );
    item.contextValue = tags.join(' ');
    item.accessibilityInformation = { label: spoken };
    if (clickOf(node) !== null) item.command = { command: OPEN_ROW, title: 'Open' };
    return item;
  }

  resolveTreeItem(item: vscode.TreeItem, { row, appearance }: TreeNode): vscode.TreeItem {
    if ('agent' in row) item.tooltip = agentTooltip(row.agent, viewOptions());
    else if (row.kind === 'project') item.tooltip = oneLine(row.path, 1000);
    else if ('tooltip' in row) item.tooltip = row.tooltip;
    else item.tooltip = 'source' in row ? sourceTooltip(row.source) : appearance.label;
    return item;
  }

  refresh({ all, nodes }: Refresh): void {
    this.changed.fire(all ? undefined : nodes);
  }

  dispose(): void {
    this.changed.dispose();
  }
}

/** The command that a click on the row stands for. */
export function clickOf({ row, appearance }: TreeNode): string | null {
  if (row.kind === 'agent') return 'foundling.inspectAgent';
  if (row.kind === 'host') return 'foundling.openHostPage';
  if (row.kind !== 'banner' && row.kind !== 'detail') return null;
  return appearance.tags.includes('answerable')
    ? 'foundling.openHostPage'
    : 'foundling.openDriverLog';
}
