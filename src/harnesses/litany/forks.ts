import type { Git } from '../../system/git';
import { parentIdOf } from './agent-paths';
import { AGENT_REFS } from './ref-listing';

/** The subject of the commit that begins an agent, in every release. */
const DISPATCH = /^(\w+) (?:step 001: dispatch|dispatch: \S+) \[(\S+)\]$/;

/** Whether `prompt --from` has begun a root on an agent's history after the time `since`. */
export async function isForkedSince(git: Git, id: string, since: number): Promise<boolean> {
  const range = [`--max-age=${Math.floor(since / 1000)}`, `--glob=${AGENT_REFS}*`];
  const newRoots = (await dispatchesIn(git, range))
    .filter(({ agent }) => agent !== id && parentIdOf(agent) === null)
    .map(({ commit }) => commit);
  if (newRoots.length === 0) return false;
  return (await dispatchesIn(git, newRoots)).some(({ agent }) => agent === id);
}

/** The commit that began an agent, in the history of `tip`. A compaction keeps it. */
export async function dispatchOf(git: Git, id: string, tip: string): Promise<string | null> {
  return (await dispatchesIn(git, [tip])).find(({ agent }) => agent === id)?.commit ?? null;
}

async function dispatchesIn(
  git: Git,
  range: readonly string[],
): Promise<{ commit: string; agent: string }[]> {
  const lines = await git.lines(['rev-list', '--grep=dispatch', '--format=%H %s', ...range]);
  return lines.flatMap((line) => {
    const [, commit, agent] = DISPATCH.exec(line) ?? [];
    return commit && agent ? [{ commit, agent }] : [];
  });
}
