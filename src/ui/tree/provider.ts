import * as vscode from 'vscode';
import type { FleetMirror } from '../../core/monitor/mirror';
import { viewOptions } from '../configuration';
import type { Appearance } from './appearance';
import type { Refresh, TreeNode, TreeNodes } from './nodes';
import { scopeOfRow } from './outline';
import { agentTooltip, outageTooltip, projectTooltip, sourceTooltip } from './tooltip';

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** A scheme of our own keeps the rows' decorations out of the Explorer. */
const SCHEME = 'foundling-row';
/** The most addresses that the editor reads from one change event. */
const EVENT_LIMIT = 250;

/** The command for a click on a row. It takes no argument, since a redraw invalidates arguments. */
export const OPEN_ROW = '_foundling.openRow';

/** Stands for a row that is not in the tree. Revealing it fails, and moves nothing. */
export const NO_ROW = {} as TreeNode;

export class TreeProvider implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<TreeNode[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  /** `onShown` is called when the editor first fetches some rows, which may show a countdown. */
  constructor(
    private readonly mirror: FleetMirror,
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
    const { label, description, ariaLabel, icon, iconColour, open, tags } = appearance;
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
    item.accessibilityInformation = { label: ariaLabel };
    if (commandOf(node) !== null) item.command = { command: OPEN_ROW, title: 'Open' };
    return item;
  }

  resolveTreeItem(item: vscode.TreeItem, { row, appearance }: TreeNode): vscode.TreeItem {
    const scope = scopeOfRow(row);
    const cover = scope ? this.mirror.coverOf(scope) : null;
    if ('agent' in row) item.tooltip = agentTooltip(row.family, cover, viewOptions());
    else if (row.kind === 'outage') item.tooltip = outageTooltip(row.agents);
    else if (row.kind === 'project') item.tooltip = projectTooltip(row.path, cover);
    else if ('tooltip' in row) item.tooltip = row.tooltip;
    else item.tooltip = 'source' in row ? sourceTooltip(row.source, cover) : appearance.label;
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
export function commandOf({ row, appearance }: TreeNode): string | null {
  if (row.kind === 'agent' || row.kind === 'decision') return 'foundling.inspectAgent';
  if (row.kind === 'host') return 'foundling.openHostPage';
  if (row.kind !== 'banner' && row.kind !== 'detail') return null;
  return appearance.tags.includes('answerable')
    ? 'foundling.answerAgent'
    : 'foundling.openDriverLog';
}

function rowUri(id: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${encodeURIComponent(id)}` });
}

/** Badges and colours for the tree's rows. */
export class RowDecorations implements vscode.FileDecorationProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri[] | undefined>();
  readonly onDidChangeFileDecorations = this.changed.event;
  private readonly registration = vscode.window.registerFileDecorationProvider(this);

  constructor(private readonly appearanceOf: (id: string) => Appearance | undefined) {}

  provideFileDecoration({ scheme, path }: vscode.Uri): vscode.FileDecoration | undefined {
    const { badge, colour } =
      (scheme === SCHEME && this.appearanceOf(decodeURIComponent(path.slice(1)))) || {};
    if (badge === undefined && colour === undefined) return undefined;
    return new vscode.FileDecoration(
      badge,
      undefined,
      colour === undefined ? undefined : new vscode.ThemeColor(colour),
    );
  }

  redraw(ids: readonly string[]): void {
    if (ids.length > 0) this.changed.fire(ids.length > EVENT_LIMIT ? undefined : ids.map(rowUri));
  }

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}
