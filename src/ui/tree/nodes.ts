import { isDeepStrictEqual } from 'node:util';
import type { FleetMirror } from '../../core/mirror';
import { appearanceOf, type Appearance } from './appearance';
import { childRows, sourceRows, type Outlook, type Row } from './outline';

/** A row that the editor has been given. It refreshes by identity, so one object serves each id. */
export interface TreeNode {
  row: Row;
  appearance: Appearance;
  parent: TreeNode | undefined;
  /** Null until the editor asks for them. */
  children: TreeNode[] | null;
  /** The editor heeds `appearance.open` only for a row that is new to it. */
  expanded: boolean;
}

export interface Redraw {
  /** The top rows have changed, so everything is fetched again. */
  all: boolean;
  /** The highest nodes that differ from what the editor shows. */
  nodes: TreeNode[];
  /** The ids of all rows that are new or look different. */
  restyled: string[];
}

/** Remembers what the editor has been shown, so that only real differences are redrawn. */
export class TreeNodes {
  private byId = new Map<string, TreeNode>();
  private top: TreeNode[] | null = null;

  constructor(
    private readonly mirror: FleetMirror,
    private readonly outlook: () => Outlook,
  ) {}

  find(id: string): TreeNode | undefined {
    return this.byId.get(id);
  }

  showsCountdown(): boolean {
    return [...this.byId.values()].some(
      ({ row }) => row.kind === 'agent' && row.agent.wait?.until !== undefined,
    );
  }

  childrenOf(parent: TreeNode | undefined): TreeNode[] {
    const known = parent ? parent.children : this.top;
    if (known) return known;
    const outlook = this.outlook();
    const nodes = this.rowsUnder(parent, outlook).map((row) => {
      const node = newNode(row, appearanceOf(row, outlook), parent);
      this.byId.set(row.id, node);
      return node;
    });
    if (parent) parent.children = nodes;
    else this.top = nodes;
    return nodes;
  }

  reconcile(): Redraw {
    const redraw: Redraw = { all: false, nodes: [], restyled: [] };
    if (!this.top) return redraw;
    const earlier = this.byId;
    const outlook = this.outlook();
    this.byId = new Map();

    const update = (parent: TreeNode | undefined, covered: boolean): [TreeNode[], boolean] => {
      const rows = this.rowsUnder(parent, outlook);
      const shown = (parent ? parent.children : this.top) ?? [];
      const reordered =
        rows.length !== shown.length || rows.some((row, index) => row.id !== shown[index]?.row.id);
      const nodes = rows.map((row) => {
        const appearance = appearanceOf(row, outlook);
        const known = earlier.get(row.id);
        const restyled = !isDeepStrictEqual(known?.appearance, appearance);
        const differs = restyled || (known !== undefined && tooltipDiffers(known.row, row));
        const node = known
          ? Object.assign(known, { row, appearance, parent })
          : newNode(row, appearance, parent);
        if (appearance.open === undefined) node.expanded = false;
        this.byId.set(row.id, node);
        if (restyled) redraw.restyled.push(row.id);
        const [children, moved] = node.children
          ? update(node, covered || reordered || differs)
          : [null, false];
        node.children = children;
        if ((differs || moved) && !covered && !reordered) redraw.nodes.push(node);
        return node;
      });
      return [nodes, reordered];
    };
    [this.top, redraw.all] = update(undefined, false);
    return redraw;
  }

  private rowsUnder(parent: TreeNode | undefined, outlook: Outlook): Row[] {
    return parent ? childRows(parent.row, outlook) : sourceRows(this.mirror);
  }
}

function newNode(row: Row, appearance: Appearance, parent: TreeNode | undefined): TreeNode {
  return { row, appearance, parent, children: null, expanded: appearance.open === true };
}

/** The editor asks for a tooltip once per redraw, so a change to it needs one too. */
function tooltipDiffers(before: Row, after: Row): boolean {
  if (!('agent' in before && 'agent' in after) || before.agent === after.agent) return false;
  return (['revision', 'words', 'context', 'notes', 'driver'] as const).some(
    (field) => !isDeepStrictEqual(before.agent[field], after.agent[field]),
  );
}
