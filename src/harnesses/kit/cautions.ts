import type { Caution } from '../../core/model/decision';
import type { Catalogue } from './catalogue';
import type { Fold } from './format';

/** Returns the cautions that hold, in the order given. */
export function cautionsAmong(findings: Partial<Record<Caution, boolean>>): Caution[] {
  return (Object.keys(findings) as Caution[]).filter((caution) => findings[caution]);
}

/** Where a person's fork came from, and when it was made. */
export interface Fork {
  origin: string;
  at: number;
}

/** Whether a session, or one that it is a subagent of, has been forked after the time `since`. */
export function isForkedSince<F extends Fold & { fork: Fork | null }>(
  catalogue: Catalogue<F>,
  id: string,
  since: number,
): boolean {
  const origins = [...catalogue.sessions()].flatMap(({ fold: { fork } }) =>
    fork && fork.at > since ? [fork.origin] : [],
  );
  return catalogue.withDescendants(origins).has(id);
}
