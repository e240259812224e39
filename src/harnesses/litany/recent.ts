/** Tells which agents a fleet with a `since` must read, from the dates of their files alone. */

import { join } from 'node:path';
import { ifReadable, listNames, statOf } from '../../system/files';
import { parentIdOf } from './agent-paths';
import { AGENT_REFS } from './ref-listing';
import { stepNames } from './step';
import type { Workspace } from './workspace';

/** Those of `ids` that are driven or have changed since then, and the relatives that their verdicts rest on. */
export function agentsSince(
  workspace: Workspace,
  ids: Iterable<string>,
  since: number,
): Set<string> {
  const wanted = new Set(
    [...ids].filter((id) => workspace.locks.known.has(id) || changedAt(workspace, id) >= since),
  );
  for (const id of wanted) {
    const parent = parentIdOf(id);
    if (parent !== null && workspace.refs.branches.has(parent)) wanted.add(parent);
    // Mail may be a result that waits for a verifier, which is one of the children.
    if (namesIn(workspace.pathsOf(id).inbox).length > 0)
      for (const child of workspace.refs.childrenOf(id)) wanted.add(child);
  }
  return wanted;
}

/** An agent with no file of its own, as in a clone, has no date, and counts as new. */
function changedAt(workspace: Workspace, id: string): number {
  const paths = workspace.pathsOf(id);
  const marks = Object.values(workspace.refs.branches.get(id)?.marks ?? {});
  const refs = [AGENT_REFS + id, ...marks.map(({ ref }) => ref)];
  const step = stepNames(namesIn(paths.steps)).at(-1);
  const files = [
    ...refs.map((ref) => join(workspace.location, 'repo.git', ref)),
    join(paths.worktree, 'messages'),
    paths.inbox,
    paths.steps,
    paths.driverLog,
    ...(step === undefined ? [] : [join(paths.step(step), 'response.json')]),
  ];
  return Math.max(...files.map((file) => statOf(file)?.mtimeMs ?? 0)) || Infinity;
}

function namesIn(folder: string): string[] {
  return ifReadable(() => listNames(folder)) ?? [];
}
