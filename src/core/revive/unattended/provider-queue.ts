/** While a provider is in trouble, lets one agent go first and holds the others for its answer. */

import { blamesProvider } from '../providers';
import { LEASE_MS, isInFlight, wasAnswered, type Try } from './ledger';
import { LONGEST_WAIT_MS, waitAfter } from './pacing';

export interface Contender {
  provider: string;
  /** The agents that would share the message. */
  keys: readonly string[];
  /** An answer from before this time does not show that their trouble is over. */
  troubledUntil: number;
}

export class ProviderQueue {
  /** The providers for which a first agent has just been admitted. */
  private readonly admitted = new Set<string>();

  /** `isOut` says that an agent will not be tried again, so that nobody waits for it. */
  constructor(
    private readonly tries: readonly Try[],
    private readonly isOut: (key: string) => boolean,
    private readonly now: number,
  ) {}

  /** Whether the contender may be sent to now. Ask in order, and only if it then will be. */
  admit({ provider, keys, troubledUntil }: Contender): boolean {
    const { now } = this;
    const tries = this.tries.filter((one) => one.provider === provider);
    const newest = tries
      .filter((one) => wasAnswered(one) || (one.trouble && blamesProvider(one.outcome?.failure)))
      .sort((a, b) => a.heardAt - b.heardAt)
      .at(-1);
    if (newest && wasAnswered(newest) && newest.heardAt >= troubledUntil) return true;
    const isProbed = tries.some(
      (one) => one.trouble && isInFlight(one, now) && now - one.at < LONGEST_WAIT_MS,
    );
    if (isProbed || this.admitted.has(provider)) return false;
    const isAnothers = newest && !newest.targets.some(({ key }) => keys.includes(key));
    if (isAnothers && !wasAnswered(newest) && this.willBeRetried(newest)) return false;
    this.admitted.add(provider);
    return true;
  }

  /** Its agent may be in a source that nobody watches any more, so its turn lasts only until its retry is overdue. */
  private willBeRetried({ targets: [target], heardAt }: Try): boolean {
    if (!target || target.completed || this.isOut(target.key)) return false;
    const inARow = this.tries.filter(({ targets }) =>
      targets.some(({ key, completed }) => key === target.key && !completed),
    );
    return this.now < heardAt + waitAfter(inARow.length) + LEASE_MS;
  }
}
