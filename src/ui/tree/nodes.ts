import { isDeepStrictEqual } from 'node:util';
import type { FleetMirror } from '../../core/monitor/mirror';
import { showsSeconds } from '../../core/wording/sentences';
import { appearanceOf, type Appearance } from './appearance';
import { childRows, sourceRows, type ViewOptions, type Row } from './outline';

/** A row that the editor has been given. It refreshes by identity, so one object serves each id. */
export interface TreeNode {
  row: Row;
  appearance: Appearance;
  parent: TreeNode | undefined;
  /** Null until the editor asks for them. */
  children: TreeNode[] | null;
  /** Whether it is expanded on screen. The editor follows `appearance.open` only for a new row. */
  expanded: boolean;
}

export interface Refresh {
  /** Everything is fetched again. */
  all: boolean;
  /** The nodes to fetch again, with all that is under them. Only one if any row has gone. */
  nodes: TreeNode[];
}

export interface Redraw extends Refresh {
  /** The ids of all rows that are new or look different. */
  restyled: string[];
}

/** Remembers what the editor has been shown, so that only real differences are redrawn. */
export class TreeNodes {
  private byId = new Map<string, TreeNode>();
  private top: TreeNode[] | null = null;
  /**
   * The ids of the rows first fetched since the last `reconcile`. One that has been out of sight, as
   * in a collapsed outage, still has the badge and colour that the editor cached for it before.
   */
  private readonly fetched = new Set<string>();

  constructor(
    private readonly mirror: FleetMirror,
    private readonly options: () => ViewOptions,
  ) {}

  find(id: string): TreeNode | undefined {
    return this.byId.get(id);
  }

  showsCountdown(): boolean {
    const options = this.options();
    return [...this.byId.values()].some(
      ({ row }) =>
        (row.kind === 'agent' && showsSeconds(row.agent, options)) ||
        (row.kind === 'outage' && row.agents.some((agent) => showsSeconds(agent, options))),
    );
  }

  childrenOf(parent: TreeNode | undefined): TreeNode[] {
    const known = parent ? parent.children : this.top;
    if (known) return known;
    const options = this.options();
    const nodes = this.rowsUnder(parent, options).map((row) => {
      const node = newNode(row, appearanceOf(row, options, this.mirror), parent);
      this.byId.set(row.id, node);
      this.fetched.add(row.id);
      return node;
    });
    if (parent) parent.children = nodes;
    else this.top = nodes;
    return nodes;
  }

  /**
   * Makes collapsible each childless row that `reconcile` would now remove, so that the editor can
   * draw it safely while removing it (see `TreeWidget`). Null if there is no such row.
   */
  markLeavingRows(): Refresh | null {
    if (!this.top) return null;
    const options = this.options();
    const marked: TreeNode[] = [];
    const visit = (shown: readonly TreeNode[], rows: readonly Row[]): void => {
      const kept = new Map(rows.map((row) => [row.id, row]));
      for (const node of shown) {
        const row = kept.get(node.row.id);
        if (node.children) visit(node.children, row ? childRows(row, options) : []);
        if (row || node.appearance.open !== undefined) continue;
        node.appearance = { ...node.appearance, open: false };
        node.children ??= [];
        marked.push(node);
      }
    };
    visit(this.top, this.rowsUnder(undefined, options));
    return marked.length > 0 ? asOneRefresh(marked) : null;
  }

  /** Brings the nodes up to date with the mirror, and returns what the editor must redraw. */
  reconcile(): Redraw {
    const redraw: Redraw = { all: false, nodes: [], restyled: [] };
    if (!this.top) return redraw;
    const earlier = this.byId;
    const options = this.options();
    this.byId = new Map();
    let shrunkLists = 0;

    const update = (
      parent: TreeNode | undefined,
      ancestorRedrawn: boolean,
    ): [TreeNode[], boolean] => {
      const rows = this.rowsUnder(parent, options);
      const shown = (parent ? parent.children : this.top) ?? [];
      const reordered =
        rows.length !== shown.length || rows.some((row, index) => row.id !== shown[index]?.row.id);
      if (reordered && hasLostRows(shown, rows)) shrunkLists++;
      const nodes = rows.map((row) => {
        const appearance = appearanceOf(row, options, this.mirror);
        const known = earlier.get(row.id);
        const restyled = !isDeepStrictEqual(known?.appearance, appearance);
        const differs = restyled || (known !== undefined && tooltipDiffers(known.row, row));
        const node = known
          ? Object.assign(known, { row, appearance, parent })
          : newNode(row, appearance, parent);
        if (appearance.open === undefined) node.expanded = false;
        this.byId.set(row.id, node);
        if (restyled || this.fetched.has(row.id)) redraw.restyled.push(row.id);
        const [children, moved] = node.children
          ? update(node, ancestorRedrawn || reordered || differs)
          : [null, false];
        node.children = children;
        if ((differs || moved) && !ancestorRedrawn && !reordered) redraw.nodes.push(node);
        return node;
      });
      return [nodes, reordered];
    };
    [this.top, redraw.all] = update(undefined, false);
    this.fetched.clear();
    // The editor refreshes several nodes side by side, and the first to finish can scroll into
    // view a row that another has just dropped.
    return shrunkLists === 0 || redraw.all ? redraw : { ...redraw, ...asOneRefresh(redraw.nodes) };
  }

  private rowsUnder(parent: TreeNode | undefined, options: ViewOptions): Row[] {
    return parent ? childRows(parent.row, options) : sourceRows(this.mirror, options);
  }
}

function newNode(row: Row, appearance: Appearance, parent: TreeNode | undefined): TreeNode {
  return { row, appearance, parent, children: null, expanded: appearance.open === true };
}

function hasLostRows(shown: readonly TreeNode[], rows: readonly Row[]): boolean {
  const kept = new Set(rows.map(({ id }) => id));
  return shown.some(({ row }) => !kept.has(row.id));
}

/** Returns a refresh of the nodes' lowest common ancestor, or of the whole tree if they have none. */
function asOneRefresh(nodes: readonly TreeNode[]): Refresh {
  const [first = [], ...others] = nodes.map(ancestryOf);
  const ancestor = first.find((node) => others.every((ancestry) => ancestry.includes(node)));
  return ancestor ? { all: false, nodes: [ancestor] } : { all: true, nodes: [] };
}

function ancestryOf(node: TreeNode | undefined): TreeNode[] {
  return node ? [node, ...ancestryOf(node.parent)] : [];
}

/** Whether the row's tooltip has changed. The editor caches it until the row is redrawn. */
function tooltipDiffers(before: Row, after: Row): boolean {
  if ('source' in before && 'source' in after)
    return (['problem', 'gap', 'note'] as const).some(
      (field) => before.source[field] !== after.source[field],
    );
  if ('agents' in before && 'agents' in after)
    return before.agents.some((agent, at) => agent !== after.agents[at]);
  if (!('agent' in before && 'agent' in after) || before.agent === after.agent) return false;
  return (['revision', 'words', 'context', 'notes', 'driver', 'decision'] as const).some(
    (field) => !isDeepStrictEqual(before.agent[field], after.agent[field]),
  );
}
