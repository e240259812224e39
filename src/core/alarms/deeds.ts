/** Sums up what Keep Alive has done, once for each burst of revivals. */

import { errorMessage } from '../../system/errors';
import type { Decision } from '../model/decision';
import type { Deed } from '../model/keep-alive';
import { KIND_OF_REASON } from '../model/outcome';
import type { Agent } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import { deedsText } from '../wording/notifications';
import { QUIET_MS } from './bursts';
import type { ToldAlarms } from './told';

/** A steady stream of revivals is still summed up this often. */
const LONGEST_MS = 5 * 60_000;

export interface DeedSummary {
  text: string;
  /** Of the agents that it names. */
  keys: string[];
  deeds: readonly Deed[];
}

/** Calls `tell` with the revivals that worked, and that nobody who shares `told` has told yet. */
export function followDeeds(
  mirror: FleetMirror,
  told: ToldAlarms,
  tell: (summary: DeedSummary) => void,
  reportProblem: (problem: string) => void,
): { dispose(): void } {
  let claimed = new Set<string>();
  let timer: NodeJS.Timeout | undefined;

  // A deed for agents that are not watched here is left to a process that can name them.
  const unclaimed = (): Deed[] =>
    mirror.keepAlive.deeds.filter(
      (deed) => !claimed.has(deed.id) && hasWorked(deed) && agentsOf(deed, mirror).length > 0,
    );

  const sumUp = (startedAt: number, countBefore: number): void => {
    const deeds = unclaimed();
    const goesOn =
      deeds.length > countBefore || [...mirror.keepAlive.decisions.values()].some(isImminent);
    if (goesOn && performance.now() - startedAt < LONGEST_MS) {
      timer = setTimeout(sumUp, QUIET_MS, startedAt, deeds.length);
      return;
    }
    timer = undefined;
    const stillListed = mirror.keepAlive.deeds.filter(({ id }) => claimed.has(id));
    claimed = new Set([...stillListed, ...deeds].map(({ id }) => id));
    told
      .claimDeeds(deeds, (untold) => tell(summariseDeeds(untold, mirror)))
      .catch((error: unknown) => reportProblem(errorMessage(error)));
  };

  const follow = (): void => {
    const count = timer || !mirror.ready ? 0 : unclaimed().length;
    if (count > 0) timer = setTimeout(sumUp, QUIET_MS, performance.now(), count);
  };

  const subscription = mirror.onChange(follow);
  follow();
  return {
    dispose: () => {
      clearTimeout(timer);
      subscription.dispose();
    },
  };
}

export function agentsOf({ keys }: Deed, mirror: FleetMirror): Agent[] {
  return keys.flatMap((key) => mirror.agent(key) ?? []);
}

function summariseDeeds(deeds: readonly Deed[], mirror: FleetMirror): DeedSummary {
  // An agent that was revived twice is named once, with its newest outcome.
  const kinds = new Map(
    deeds.flatMap((deed) =>
      agentsOf(deed, mirror).map((agent) => [agent, KIND_OF_REASON[deed.outcome.reason]] as const),
    ),
  );
  const agents = [...kinds.keys()];
  const text = deedsText(
    agents.filter((agent) => kinds.get(agent) === 'revived'),
    agents.filter((agent) => kinds.get(agent) === 'sent'),
  );
  return { text, keys: agents.map(({ key }) => key), deeds };
}

function hasWorked({ outcome }: Deed): boolean {
  return ['revived', 'sent'].includes(KIND_OF_REASON[outcome.reason]);
}

function isImminent(decision: Decision): boolean {
  if (decision.kind !== 'wait') return decision.kind === 'send';
  return ['checking', 'first-try', 'slot'].includes(decision.reason);
}
