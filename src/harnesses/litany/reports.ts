/** Works out which children have reported to their parents. */

import type { GitObjects } from '../../system/git-objects';
import { parentIdOf } from './agent-paths';
import { openBranch, unlessCorrupt } from './branch-files';
import type { WaitingMail } from './inbox';
import type { AgentRecord } from './record';
import type { Refs } from './refs';
import type { Role, Roles } from './roles';
import { isFinished, readDeliveredMail, readLastSender } from './tail';

/** `deposited_at` is in whole seconds. */
const ROUNDING_MS = 1000;

/**
 * What a parent has heard from a child: nothing ever, something `earlier`, or the outcome of the
 * work that it left unfinished, which is still `waiting` in the inbox or has been `delivered`.
 */
export type Report = 'none' | 'earlier' | 'waiting' | 'delivered';

export class Reports {
  constructor(
    private readonly refs: Refs,
    private readonly roles: Roles,
    private readonly recordOf: (id: string) => AgentRecord | undefined,
  ) {}

  /** The report of each of `ids` that is a child. The roles of those with none are then known. */
  async of(ids: Iterable<string>, objects: GitObjects): Promise<Map<string, Report>> {
    const reports = new Map<string, Report>();
    const unreported: [child: AgentRecord, parent: AgentRecord][] = [];
    for (const id of ids) {
      const [child, parent] = [this.recordOf(id), this.recordOf(parentIdOf(id) ?? '')];
      if (!child || !parent) continue;
      const report = await reportOf(child, parent, objects);
      reports.set(id, report);
      if (report === 'none' && (await hasAnswered(child, parent, objects)))
        unreported.push([child, parent]);
    }
    // A child that has not reported may alarm, and its alarm has to say if it is a compactor.
    await this.roles.load([...reports].flatMap(([id, report]) => (report === 'none' ? id : [])));
    const keepsMarks =
      unreported.some(([, parent]) => parent.tail.compacted) && this.hasAnyReturnedMark();
    for (const [{ paths }, parent] of unreported) {
      // A replay has no marks, nor has an early engine's workspace, and these results leave no other trace.
      const leftNoTrace =
        this.roles.of(paths.id)?.housekeeping === true || (parent.tail.compacted && !keepsMarks);
      if (leftNoTrace) reports.set(paths.id, 'earlier');
    }
    return reports;
  }

  /**
   * Returns those of `ids` whose inbox holds only results that are being verified. The engine
   * leaves a result there, with no driver, until the verifier that it dispatched has returned.
   */
  async awaitingVerifier(ids: Iterable<string>, objects: GitObjects): Promise<Set<string>> {
    const parents = new Set([...ids].filter((id) => holdsOnlyResults(this.recordOf(id))));
    if (parents.size === 0) return parents;
    const children = [...parents].flatMap((id) => [...this.refs.childrenOf(id)]);
    const outstanding = [...(await this.of(children, objects))].flatMap(([id, report]) =>
      report === 'none' ? id : [],
    );
    const verifiers = new Map([...parents].map((id): [string, Role[]] => [id, []]));
    for (const id of outstanding) {
      const role = this.roles.of(id);
      if (role) verifiers.get(parentIdOf(id) ?? '')?.push(role);
    }
    return new Set(
      [...parents].filter((id) =>
        areAllBeingVerified(this.recordOf(id)?.inbox ?? [], verifiers.get(id) ?? []),
      ),
    );
  }

  private hasAnyReturnedMark(): boolean {
    for (const { marks } of this.refs.branches.values()) if (marks.returned) return true;
    return false;
  }
}

/** The children whose report may differ between two readings of their parent. */
export function childrenAffected(before: AgentRecord | undefined, after: AgentRecord): string[] {
  const [earlier, later] = [
    before ? newestMessagesIn(before) : new Map<string, string>(),
    newestMessagesIn(after),
  ];
  return [...earlier.keys(), ...later.keys()].filter((id) => earlier.get(id) !== later.get(id));
}

/** Returns the file of the newest message from each descendant. */
function newestMessagesIn({ paths, tail, inbox }: AgentRecord): Map<string, string> {
  const waiting = inbox.filter(({ sender }) => parentIdOf(sender) === paths.id);
  return new Map([
    ...tail.fromDescendants,
    ...waiting.map(({ sender, path, at }): [string, string] => [sender, `${path}@${at}`]),
  ]);
}

/**
 * Follows the engine's `scan`: a child has reported if it has the mark, or its parent has a message
 * from it.
 */
async function reportOf(
  child: AgentRecord,
  parent: AgentRecord,
  objects: GitObjects,
): Promise<Report> {
  const { paths, tail, marks } = child;
  if (marks.returned === 'earlier') return 'earlier';
  const waiting = parent.inbox.filter(({ sender }) => sender === paths.id);
  const result = waiting.findLast(({ epitaph }) => epitaph !== null);
  if (marks.returned === 'current') return result ? 'waiting' : 'delivered';
  if (result) return result.at >= tail.newestAt ? 'waiting' : 'earlier';
  const file = parent.tail.fromDescendants.get(paths.id);
  if (file === undefined)
    return waiting.length > 0 || parent.tail.whyUnreadable ? 'earlier' : 'none';
  if (isFinished(tail)) return 'earlier';
  const mail = await openBranch(parent.paths, objects)
    .then((files) => readDeliveredMail(files, file))
    .catch(unlessCorrupt);
  const slack = parent.worktree === null ? ROUNDING_MS : 0;
  return mail?.terminalRef && mail.at + slack >= tail.newestAt ? 'delivered' : 'earlier';
}

/** Whether the child has finished with an answer that the engine addresses to its parent. */
async function hasAnswered(
  child: AgentRecord,
  parent: AgentRecord,
  objects: GitObjects,
): Promise<boolean> {
  if (!isFinished(child.tail) || child.inbox.length > 0) return false;
  const lastSender = await openBranch(child.paths, objects)
    .then((files) => readLastSender(files, child.paths.id))
    .catch(unlessCorrupt);
  return lastSender === null || lastSender === parent.paths.id;
}

function holdsOnlyResults(record: AgentRecord | undefined): boolean {
  if (!record || record.inbox.length === 0) return false;
  return record.inbox.every(
    ({ sender, epitaph }) => epitaph !== null && parentIdOf(sender) === record.paths.id,
  );
}

/**
 * Whether each result has a verifier. A verifier forks from the result, and in later engines has
 * any role.
 */
function areAllBeingVerified(results: readonly WaitingMail[], verifiers: readonly Role[]): boolean {
  const forkPoints = new Set(verifiers.map(({ forkPoint }) => forkPoint));
  return (
    results.every(({ terminalRef }) => terminalRef !== null && forkPoints.has(terminalRef)) ||
    verifiers.filter(({ name }) => name === 'verifier').length >= results.length
  );
}
