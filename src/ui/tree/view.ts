import * as vscode from 'vscode';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { needYou } from '../../core/wording/sentences';
import { joinSentences } from '../../core/wording/text';
import { onSettingsChange, showsHidden, viewOptions } from '../configuration';
import { Throttle, redrawIntervalOf } from '../throttle';
import { completeStep } from '../walkthrough';
import { keepAliveNotice, needsYou } from './keep-alive';
import { nextAlarm, pathTo } from './navigation';
import { TreeNodes, type TreeNode } from './nodes';
import type { Row, ViewOptions } from './outline';
import { OPEN_ROW, RowDecorations, TreeProvider, commandOf } from './provider';
import { TreeWidget } from './widget';

/** The least time between redraws. Within 200 ms, the editor's own debounce would hold them back. */
const REDRAW_GAP_MS = 250;
/** The most new alarms whose rows one redraw expands. */
const REVEAL_LIMIT = 100;
/** The most rounds of `prepareRemovals`, so that a steady stream of removals cannot block a redraw. */
const PREPARE_ROUNDS = 3;

/** The Agents view: its rows, its count, its filter and its selection. */
export class AgentsView implements vscode.Disposable {
  private readonly nodes: TreeNodes;
  private readonly widget: TreeWidget;
  private readonly view: vscode.TreeView<TreeNode>;
  private readonly decorations = new RowDecorations((id) => this.nodes.find(id)?.appearance);
  private readonly redraws = new Throttle(REDRAW_GAP_MS, () => this.redraw());
  private readonly selected = new vscode.EventEmitter<void>();
  readonly onDidSelect = this.selected.event;
  private selectedKey: string | undefined;
  /** Where the next alarm is counted from: the agent last selected, as it was while it alarmed. */
  private lastVisited: Agent | undefined;
  /** The alarms whose rows have been expanded once. If the person collapses one, it stays so. */
  private expandedAlarms = new Set<string>();
  /** The context keys that the manifest's menus read, as last set. */
  private readonly contexts = new Map<string, boolean>();
  private onlyAlarms = false;
  private drawPending = false;
  private readonly disposable: vscode.Disposable;

  constructor(private readonly mirror: FleetMirror) {
    this.nodes = new TreeNodes(mirror, () => this.options());
    const provider = new TreeProvider(mirror, this.nodes, () => this.redraws.request());
    this.widget = new TreeWidget(provider, () => this.readSelection());
    this.view = this.widget.view;
    this.disposable = vscode.Disposable.from(
      mirror.onChange(() => this.redraws.request()),
      onSettingsChange(() => this.redraws.request()),
      this.view.onDidChangeVisibility(() => this.redraws.request()),
      this.view.onDidCollapseElement(({ element }) => (element.expanded = false)),
      this.view.onDidExpandElement(({ element }) => (element.expanded = true)),
      this.view.onDidChangeSelection(() => this.widget.idle && this.readSelection()),
      vscode.commands.registerCommand(OPEN_ROW, () => this.openSelectedRow()),
      this.redraws,
      this.selected,
      this.decorations,
      provider,
      this.view,
    );
  }

  get selection(): Agent | undefined {
    return this.selectedKey === undefined ? undefined : this.mirror.agent(this.selectedKey);
  }

  /** The row that the keyboard is on. */
  async focusedRow(): Promise<Row | undefined> {
    return (await this.widget.enqueue(() => this.widget.focusedNode()))?.row;
  }

  async focusedAgent(): Promise<Agent | undefined> {
    return this.agentOf(await this.focusedRow());
  }

  toggleFilter(): void {
    this.setFilter(!this.onlyAlarms);
  }

  setFilter(onlyAlarms: boolean): void {
    this.onlyAlarms = onlyAlarms;
    // The title says so, since the editor hides the description of a view that is alone in its container.
    this.view.title = onlyAlarms ? 'Filtered' : 'Agents';
    this.setContext('filtered', onlyAlarms);
    this.redraws.request();
  }

  select(agent: Agent): Promise<void> {
    return this.widget.enqueue(() => this.reveal(agent));
  }

  selectNextAlarm(): Promise<Agent | undefined> {
    return this.widget.enqueue(async () => {
      const agent = nextAlarm(this.mirror, this.lastVisited);
      if (agent) await this.reveal(agent);
      return agent;
    });
  }

  dispose(): void {
    this.disposable.dispose();
  }

  private async reveal(agent: Agent): Promise<void> {
    if (this.onlyAlarms && !agent.attention) this.setFilter(false);
    if (!this.view.visible) await vscode.commands.executeCommand('foundling.agents.focus');
    await this.draw();
    const node = this.nodeOf(agent);
    if (node) await this.view.reveal(node, { select: true, focus: true, expand: agent.attention });
  }

  private readSelection(): void {
    const agent = this.agentOf(this.view.selection[0]?.row);
    if (agent && (agent.attention || agent.key !== this.lastVisited?.key)) this.lastVisited = agent;
    if (agent?.key === this.selectedKey) return;
    this.selectedKey = agent?.key;
    this.selected.fire();
  }

  /**
   * Reads the selection at once, since a queued redraw may remove or replace the clicked row. It
   * waits only if a refresh is hiding the selection.
   */
  private async openSelectedRow(): Promise<void> {
    const node =
      this.view.selection[0] ?? (await this.widget.enqueue(() => this.view.selection[0]));
    const command = node && commandOf(node);
    if (command) await vscode.commands.executeCommand(command, node);
  }

  private options(): ViewOptions {
    return { ...viewOptions(), onlyAlarms: this.onlyAlarms };
  }

  private agentOf(row: Row | undefined): Agent | undefined {
    return row && 'agent' in row ? this.mirror.agent(row.agent.key) : undefined;
  }

  private nodeOf(agent: Agent): TreeNode | undefined {
    let node: TreeNode | undefined;
    for (const { id } of pathTo(agent, this.mirror, this.options())) {
      node = this.nodes.childrenOf(node).find(({ row }) => row.id === id);
    }
    return node;
  }

  private setContext(name: string, value: boolean): void {
    if (this.contexts.get(name) === value) return;
    this.contexts.set(name, value);
    void vscode.commands.executeCommand('setContext', `foundling.${name}`, value);
  }

  private redraw(): void {
    this.mirror.showHidden(showsHidden());
    const { alarming, ready, keepAlive } = this.mirror;
    const count = [...alarming.values()].filter(needsYou).length;
    if ((this.view.badge?.value ?? 0) !== count)
      this.view.badge = { value: count, tooltip: needYou(count) };
    this.setContext('ready', ready);
    if (!this.mirror.agents().next().done) completeStep('find');
    this.setContext(
      'keepsAlive',
      keepAlive.watched.length > 0 || [...keepAlive.scopes.values()].includes(true),
    );
    this.setContext('keepAlivePaused', keepAlive.paused);

    // The badge and the menus are all that shows of a hidden view. Opening it asks for a redraw.
    if (this.drawPending || !this.view.visible) return;
    this.drawPending = true;
    void this.widget.enqueue(async () => {
      this.drawPending = false;
      // A closed view saves up its refreshes, and would run them all at once on opening.
      if (!this.view.visible) return;
      await this.draw();
      this.redraws.requestIn(redrawIntervalOf(this.nodes.showsCountdown()));
    });
  }

  private async draw(): Promise<void> {
    const { stale } = this.mirror;
    const message =
      joinSentences([
        stale && `This view may be out of date. ${stale}`,
        keepAliveNotice(this.mirror),
      ]) ?? undefined;
    if (this.view.message !== message) this.view.message = message;
    await this.prepareRemovals();
    // A big source arrives in many pieces, and sorting it anew for each would be wasted.
    if (this.mirror.receiving) return;
    const redraw = this.nodes.reconcile();
    const alarms = this.takeNewAlarms();
    await this.widget.refresh(redraw);
    this.decorations.redraw(redraw.restyled);
    // A reveal would reopen a view that has been closed meanwhile.
    if (!this.view.visible) return;
    await Promise.allSettled(
      alarms.map((node) =>
        this.view.reveal(node, { select: false, expand: node.row.kind !== 'outage' }),
      ),
    );
  }

  /** Has the editor redraw the rows that are about to go in a form that it can remove mid-scroll. */
  private async prepareRemovals(): Promise<void> {
    for (let round = 0; round < PREPARE_ROUNDS && !this.mirror.receiving; round++) {
      const leaving = this.nodes.markLeavingRows();
      if (!leaving) return;
      await this.widget.refresh(leaving);
    }
  }

  /** Returns the new alarms' rows that are collapsed, as a row that had no children always is. */
  private takeNewAlarms(): TreeNode[] {
    const fresh = [...this.mirror.alarming.values()].filter(
      ({ key }) => !this.expandedAlarms.has(key),
    );
    this.expandedAlarms = new Set(this.mirror.alarming.keys());
    // The newest is on top and goes last, so that the view ends up scrolled to it.
    return fresh
      .sort((a, b) => a.changedAt - b.changedAt)
      .slice(-REVEAL_LIMIT)
      .flatMap((agent) => this.nodeOf(agent) ?? [])
      .flatMap((node) => (isFoldedAway(node) ? [] : (outageAbove(node) ?? node)))
      .filter((node) => !isOpen(node.row.kind === 'outage' ? node.parent : node));
  }
}

function isOpen(node: TreeNode | undefined): boolean {
  return !node || (node.expanded && isOpen(node.parent));
}

/** An outage's row stands for the alarms in it, so it is shown in their place and stays collapsed. */
function outageAbove({ parent }: TreeNode): TreeNode | undefined {
  return parent && (parent.row.kind === 'outage' ? parent : outageAbove(parent));
}

function isFoldedAway({ row, parent }: TreeNode): boolean {
  const isFold = row.kind === 'fold' || row.kind === 'old-projects';
  return isFold || (parent !== undefined && isFoldedAway(parent));
}
