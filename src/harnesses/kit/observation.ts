import type { Observation } from '../../core/model/vocabulary';
import type { Fold } from './format';
import type { Session } from './session';

type Essentials = 'name' | 'driver' | 'endedCleanly' | 'debt' | 'revision';
type Progress = 'newestEntry' | 'newestReply' | 'newestRun';

/** What a harness must say of a session, and whatever else it knows. */
export type SessionFacts = Pick<Observation, Essentials | Progress> & Partial<Observation>;

const UNREADABLE_REMEDY = 'A message will not help until its log can be read.';

/** Fills in what a harness leaves out. A session that cannot be read gets that fault, and no debt or wait. */
export function observationOf<F extends Fold>(
  { id, fold, file, problem, modifiedAt }: Session<F>,
  facts: SessionFacts,
  unreadableRemedy = UNREADABLE_REMEDY,
): Observation {
  const observation: Observation = {
    id,
    parent: null,
    goal: null,
    wait: null,
    fault: null,
    changedAt: fold.changedAt || modifiedAt,
    stop: null,
    queued: 0,
    usage: { model: null, tokens: null, window: null, compactAt: null },
    log: file?.path ?? null,
    worktree: null,
    project: null,
    page: null,
    hidden: false,
    actions: [],
    housekeeping: false,
    notes: [],
    ...facts,
  };
  if (problem || !observation.endedCleanly || observation.debt) observation.lastWords = undefined;
  if (!problem) return observation;
  return {
    ...observation,
    endedCleanly: false,
    debt: null,
    wait: null,
    stop: null,
    unreachable: undefined,
    revision: problem.text,
    fault: {
      cause: 'unreadable',
      remedy: unreadableRemedy,
      messageWontHelp: true,
      evenIfDriven: true,
    },
  };
}
