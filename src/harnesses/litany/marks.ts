import { join } from 'node:path';
import type { Call } from '../../core/vocabulary';
import { decode, statOf } from '../../system/files';
import { GitError, commitTime, type GitObjects } from '../../system/git-objects';
import { asString, parseObject } from '../../system/json';
import type { AgentPaths } from './agent-paths';
import { AGENT_REFS, type Branch } from './refs';

/** The marks that apply now. The engine leaves old ones in place when an agent moves on. */
export interface CurrentMarks {
  hold: { call: Call; reason: string } | null;
  stoppedAt: number | null;
  budgetSpent: boolean;
}

export const NO_MARKS: CurrentMarks = { hold: null, stoppedAt: null, budgetSpent: false };

export async function readMarks(
  paths: AgentPaths,
  { marks }: Branch,
  unanswered: readonly Call[],
  objects: GitObjects,
): Promise<CurrentMarks> {
  const { held, abandoned, 'budget-exhausted': budget } = marks;
  const tip = (abandoned ?? budget) ? await objects.read(AGENT_REFS + paths.id) : null;
  const stoppedAt =
    tip && abandoned?.target === tip.id
      ? Math.max(
          commitTime(tip),
          statOf(join(paths.workspace, 'repo.git', abandoned.ref))?.mtimeMs ?? 0,
        )
      : null;
  return {
    hold: held ? await readHold(held.target, unanswered, objects) : null,
    stoppedAt,
    budgetSpent: tip !== null && budget?.target === tip.id,
  };
}

/** As strict as the engine: a hold that it cannot read parks nothing. */
async function readHold(
  blob: string,
  unanswered: readonly Call[],
  objects: GitObjects,
): Promise<CurrentMarks['hold']> {
  const object = await objects.read(blob).catch((error: unknown) => {
    if (error instanceof GitError) throw error;
    return null;
  });
  const hold = parseObject(object ? decode(object.bytes) : '');
  const call = unanswered.find(({ id }) => id === hold.tool_use_id);
  const reason = asString(hold.reason);
  return call && reason !== null && asString(hold.tool) !== null ? { call, reason } : null;
}
