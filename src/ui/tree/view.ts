import * as vscode from 'vscode';
import type { FleetMirror } from '../../core/mirror';
import { needYou } from '../../core/sentences';
import type { Agent } from '../../core/vocabulary';
import { pollUntil, systemClock } from '../../system/clock';
import { onSettingsChange, showsHidden, currentOutlook } from '../configuration';
import { Throttle, tickOf } from '../throttle';
import { RowDecorations } from './decorations';
import { TreeNodes, type TreeNode } from './nodes';
import { pathTo, type Outlook } from './outline';
import { OPEN_ROW, TreeProvider, clickOf } from './provider';

/** Above the editor's own debounce of 200 ms, which a steadier stream would never let fire. */
const REDRAW_GAP_MS = 250;
const REDRAW_TIMEOUT_MS = 3000;
const REVEAL_LIMIT = 100;

/** The Agents view: its rows, its count and its selection. */
export class AgentsView implements vscode.Disposable {
  private readonly nodes: TreeNodes;
  private readonly provider: TreeProvider;
  private readonly decorations = new RowDecorations((id) => this.nodes.find(id)?.appearance);
  private readonly view: vscode.TreeView<TreeNode>;
  private readonly redraws = new Throttle(REDRAW_GAP_MS, () => this.redraw());
  private readonly selected = new vscode.EventEmitter<void>();
  readonly onDidSelect = this.selected.event;
  /** The agents whose banner has been opened once; after that the row is the person's to fold. */
  private opened = new Set<string>();
  private ready = false;
  private onlyNeedy = false;
  private readonly disposable: vscode.Disposable;

  constructor(private readonly mirror: FleetMirror) {
    this.nodes = new TreeNodes(mirror, () => this.outlook());
    this.provider = new TreeProvider(this.nodes, () => this.redraws.request());
    this.view = vscode.window.createTreeView('foundling.agents', {
      treeDataProvider: this.provider,
    });
    this.disposable = vscode.Disposable.from(
      mirror.onChange(() => this.redraws.request()),
      onSettingsChange(() => this.redraws.request()),
      this.view.onDidChangeVisibility(() => this.redraws.request()),
      this.view.onDidCollapseElement(({ element }) => (element.expanded = false)),
      this.view.onDidExpandElement(({ element }) => (element.expanded = true)),
      this.view.onDidChangeSelection(() => this.selected.fire()),
      vscode.commands.registerCommand(OPEN_ROW, () => this.openSelectedRow()),
      this.redraws,
      this.selected,
      this.decorations,
      this.provider,
      this.view,
    );
  }

  get selection(): Agent | undefined {
    const row = this.view.selection[0]?.row;
    return row && 'agent' in row ? this.mirror.agent(row.agent.key) : undefined;
  }

  toggleFilter(): void {
    this.onlyNeedy = !this.onlyNeedy;
    this.view.description = this.onlyNeedy ? 'needing attention' : undefined;
    this.redraws.request();
  }

  async select(agent: Agent): Promise<void> {
    if (this.onlyNeedy && !agent.attention) this.toggleFilter();
    this.redraw();
    const node = this.nodeOf(agent);
    if (node) await this.view.reveal(node, { select: true, focus: true, expand: agent.attention });
  }

  dispose(): void {
    this.disposable.dispose();
  }

  private async openSelectedRow(): Promise<void> {
    // In the middle of a redraw the editor has no selection to give.
    const node = await pollUntil(systemClock, REDRAW_TIMEOUT_MS, () => this.view.selection[0]);
    const command = node && clickOf(node);
    if (command) await vscode.commands.executeCommand(command, node);
  }

  private outlook(): Outlook {
    return { ...currentOutlook(), onlyNeedy: this.onlyNeedy };
  }

  private nodeOf(agent: Agent): TreeNode | undefined {
    let node: TreeNode | undefined;
    for (const { id } of pathTo(agent, this.mirror, this.outlook())) {
      node = this.nodes.childrenOf(node).find(({ row }) => row.id === id);
    }
    return node;
  }

  private redraw(): void {
    this.mirror.showHidden(showsHidden());
    const { needy, stale, ready } = this.mirror;
    if ((this.view.badge?.value ?? 0) !== needy.size)
      this.view.badge = { value: needy.size, tooltip: needYou(needy.size) };
    const message = stale === null ? undefined : `This view may be out of date. ${stale}`;
    if (this.view.message !== message) this.view.message = message;
    if (ready !== this.ready)
      void vscode.commands.executeCommand('setContext', 'foundling.ready', (this.ready = ready));

    // A big source arrives in many pieces, and sorting it anew for each would be wasted.
    if (this.mirror.receiving) return;
    const redraw = this.nodes.reconcile();
    this.provider.redraw(redraw);
    this.decorations.redraw(redraw.restyled);
    if (!this.view.visible) return;
    this.openNewBanners();
    this.redraws.requestIn(tickOf(this.nodes.showsCountdown()));
  }

  /** A row keeps the fold it had, and a childless one counts as folded, so new alarms have to be opened. */
  private openNewBanners(): void {
    const fresh = [...this.mirror.needy.values()].filter(({ key }) => !this.opened.has(key));
    this.opened = new Set(this.mirror.needy.keys());
    // The newest is on top and goes last, so that the view ends up scrolled to it.
    for (const agent of fresh.sort((a, b) => a.changedAt - b.changedAt).slice(-REVEAL_LIMIT)) {
      const node = this.nodeOf(agent);
      // It fails only if the row has gone again meanwhile.
      if (node && !isOpen(node) && !isFoldedAway(node))
        this.view.reveal(node, { select: false, expand: true }).then(undefined, () => undefined);
    }
  }
}

function isOpen({ expanded, parent }: TreeNode): boolean {
  return expanded && (!parent || isOpen(parent));
}

function isFoldedAway({ row, parent }: TreeNode): boolean {
  return row.kind === 'fold' || (parent !== undefined && isFoldedAway(parent));
}
