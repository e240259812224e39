/** How the running processes are related, and which of them can never be a leftover tool. */

import type { Kin, ProcessTable } from '../../system/processes';
import type { Fleet } from '../monitor/fleet';

/** It adopts every orphan, so descending from it says nothing. */
const INIT = 1;

/** One reading of the process tree. */
export class Kinship {
  private readonly tree: ReadonlyMap<number, Kin>;
  private readonly processes: ProcessTable;
  private readonly drivers: Set<number | null>;
  private readonly ownAncestors: number[];

  constructor(private readonly fleet: Fleet) {
    this.processes = fleet.machine.processes;
    this.tree = this.processes.tree();
    this.drivers = new Set(
      fleet.agents().flatMap(({ driver }) => (driver.kind === 'alive' ? [driver.pid] : [])),
    );
    this.ownAncestors = this.ancestorsOf(process.pid);
  }

  /** Its parent first. */
  ancestorsOf(pid: number): number[] {
    const line = new Set<number>();
    // The tree is not read in an instant, so a reused id could close a circle.
    for (let at = this.parentOf(pid); at > INIT && !line.has(at); at = this.parentOf(at))
      line.add(at);
    return [...line];
  }

  /** Whether it still has an owner, or Foundling runs under it. */
  isSpared(pid: number): boolean {
    if (pid === INIT || this.ownAncestors.includes(pid)) return true;
    return [pid, ...this.ancestorsOf(pid)].some((one) => this.isOwner(one));
  }

  /** These processes and all that they started, but for the spared. Each comes after its parent. */
  withOffspring(pids: readonly number[]): number[] {
    const roots = new Set(pids);
    // A child whose parent has exited stays in the group and the session that the tool leads.
    const isFromRoot = (pid: number): boolean => {
      const { group = pid, session = pid } = this.tree.get(pid) ?? {};
      return roots.has(pid) || roots.has(group) || roots.has(session);
    };
    return [...new Set([...roots, ...this.tree.keys()])]
      .map((pid) => ({ pid, ancestors: this.ancestorsOf(pid) }))
      .filter(({ pid, ancestors }) => [pid, ...ancestors].some(isFromRoot) && !this.isSpared(pid))
      .sort((a, b) => a.ancestors.length - b.ancestors.length)
      .map(({ pid }) => pid);
  }

  /** Whether it is Foundling, a live driver, a harness's own process, or the shell of a terminal. */
  private isOwner(pid: number): boolean {
    const kin = this.tree.get(pid);
    return (
      pid === process.pid ||
      this.drivers.has(pid) ||
      (kin?.session === pid && kin.hasTerminal) ||
      this.fleet.isHarnessProcess(this.processes.argvOf(pid) ?? [])
    );
  }

  private parentOf(pid: number): number {
    return this.tree.get(pid)?.parent ?? 0;
  }
}
