import * as vscode from 'vscode';
import { thisMoment } from '../configuration';
import { agentTooltip, sourceTooltip } from '../tooltip';
import { rowUri } from './decorations';
import type { Redraw, TreeNode, TreeNodes } from './nodes';

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export class TreeProvider implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<TreeNode[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly nodes: TreeNodes) {}

  getChildren(parent?: TreeNode): TreeNode[] {
    return this.nodes.childrenOf(parent);
  }

  getParent(node: TreeNode): TreeNode | undefined {
    return node.parent;
  }

  getTreeItem({ row, appearance }: TreeNode): vscode.TreeItem {
    const { label, description, spoken, icon, iconColour, open, tags } = appearance;
    const item = Object.assign(new vscode.TreeItem(label), {
      id: row.id,
      description,
      resourceUri: row.kind === 'detail' ? undefined : rowUri(row.id),
      iconPath: new vscode.ThemeIcon(
        icon,
        iconColour === undefined ? undefined : new vscode.ThemeColor(iconColour),
      ),
      collapsibleState: open === undefined ? None : open ? Expanded : Collapsed,
      contextValue: tags.join(' '),
      accessibilityInformation: { label: spoken },
    } satisfies vscode.TreeItem);
    if (row.kind === 'banner' || row.kind === 'detail') {
      const { source, id } = row.agent;
      item.command = {
        command: 'foundling.openDriverLog',
        title: 'Open Driver Log',
        arguments: [{ source, id }],
      };
    }
    return item;
  }

  resolveTreeItem(item: vscode.TreeItem, { row, appearance }: TreeNode): vscode.TreeItem {
    if ('agent' in row) item.tooltip = agentTooltip(row.agent, thisMoment());
    else item.tooltip = 'source' in row ? sourceTooltip(row.source) : appearance.label;
    return item;
  }

  redraw({ all, nodes }: Redraw): void {
    if (all || nodes.length > 0) this.changed.fire(all ? undefined : nodes);
  }

  dispose(): void {
    this.changed.dispose();
  }
}
