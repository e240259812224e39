import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  Agent as DemoAgent,
  type Hold,
  type Mark as DemoMark,
} from '../../../../src/demo/litany/agent';
import { terminalRefOf } from '../../../../src/demo/litany/transcript';
import { transferWork } from './transfer';
import type { Workspace } from './workspace';

export type Mark = DemoMark | 'budget-exhausted' | 'conflicted' | 'workflow' | 'retarget';

/** The demo's agent, with the marks, faults and file transfers that only tests need. */
export class Agent extends DemoAgent {
  declare readonly workspace: Workspace;

  /** What a git that is killed in the middle of a commit leaves behind. */
  get indexLock() {
    return join(this.workspace.repository.path, 'worktrees', this.id, 'index.lock');
  }

  /** Makes every commit fail, and leave its files in the worktree, until `indexLock` is removed. */
  leaveIndexLock() {
    this.disk.write(this.indexLock, '');
    return this;
  }

  override parent() {
    return super.parent() as Agent | null;
  }

  override mark(kind: Mark, id?: string) {
    return super.mark(kind as DemoMark, id);
  }

  override markRef(kind: Mark) {
    return `refs/${this.workspace.namespace}/${kind}/${this.id}`;
  }

  /** Removes a mark, and returns whether it was there. */
  unmark(kind: Mark) {
    const { repository } = this.workspace;
    if (!repository.resolve(this.markRef(kind))) return false;
    repository.git(['update-ref', '-d', this.markRef(kind)]);
    return true;
  }

  /** A string is stored as it is, which makes a hold that cannot be read. */
  override hold(hold: Hold | string) {
    if (typeof hold !== 'string') return super.hold(hold);
    return this.mark('held', this.workspace.repository.storeBlob(hold));
  }

  /** Pins this agent and its descendants to the workflow that `config/<name>` has now. */
  pinWorkflow(name: string) {
    return this.mark('workflow', this.workspace.repository.resolve(`refs/heads/config/${name}`)!);
  }

  /** Asks its next driver to move it to the tip of `config/default`. */
  retarget() {
    return this.mark('retarget', this.workspace.repository.resolve('refs/heads/config/default')!);
  }

  /** A child's result brings its files along. */
  protected override deliverOne(file: string, sender: string) {
    const terminalRef = terminalRefOf(join(this.inbox, file));
    const child = this.workspace.agent(sender, this.disk.ageMs);
    if (terminalRef && child.parent()?.id === this.id) transferWork(child, terminalRef, this);
    super.deliverOne(file, sender);
  }

  protected override commitToBranch(
    message: string,
    files: Record<string, string>,
    remove?: readonly string[],
  ) {
    if (existsSync(this.indexLock))
      throw new Error(`git add: fatal: Unable to create '${this.indexLock}': File exists.`);
    super.commitToBranch(message, files, remove);
  }
}
