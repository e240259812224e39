import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { systemClock } from '../../system/clock';
import type { Refresh, TreeNode } from './nodes';
import { NO_ROW, type TreeProvider } from './provider';

/** How long one job may hold up the next, in case the editor never answers it. */
const JOB_TIMEOUT_MS = 10_000;

/**
 * The editor's tree, used one step at a time, because it is fragile in the middle of a refresh.
 *
 * It then reports no selection. It has also forgotten the rows that are leaving, but still lists
 * them. If a childless one scrolls into view, drawing it throws, since the editor looks up its
 * parent to align its icon, and rows overlap until the window is reloaded.
 */
export class TreeWidget {
  readonly view: vscode.TreeView<TreeNode>;
  private readonly queue = pLimit(1);

  constructor(
    private readonly provider: TreeProvider,
    private readonly afterJob: () => void,
  ) {
    this.view = vscode.window.createTreeView('foundling.agents', { treeDataProvider: provider });
  }

  get idle(): boolean {
    return this.queue.activeCount + this.queue.pendingCount === 0;
  }

  /** Runs `job` after all earlier ones. Every refresh and reveal goes through here. */
  enqueue<T>(job: () => T | Promise<T>): Promise<T> {
    return new Promise((resolve) => {
      void this.queue(async () => {
        const result = Promise.resolve().then(job);
        resolve(result);
        await Promise.race([Promise.allSettled([result]), systemClock.sleep(JOB_TIMEOUT_MS)]);
        this.afterJob();
      });
    });
  }

  /** Resolves once the editor has drawn the change. */
  async refresh(change: Refresh): Promise<void> {
    if (!change.all && change.nodes.length === 0) return;
    this.provider.refresh(change);
    // No event marks the end of a refresh, but a reveal waits for it, even one that then fails.
    await Promise.allSettled([this.view.reveal(NO_ROW)]);
  }

  /**
   * The row that the arrow keys are on, which need not be the selected one. The API does not give
   * it, and `list.select` would also click it, so this toggles its selection and toggles it back.
   */
  async focusedNode(): Promise<TreeNode | undefined> {
    const before = this.view.selection;
    await vscode.commands.executeCommand('list.toggleSelection');
    const toggled = this.view.selection;
    await vscode.commands.executeCommand('list.toggleSelection');
    return [...before, ...toggled].find((node) => before.includes(node) !== toggled.includes(node));
  }
}
