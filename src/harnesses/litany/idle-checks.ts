/** About how many idle workspaces have their files checked in one round of polls. */
const WORKSPACES_PER_ROUND = 10;

/** One workspace's place in the rotation. */
export interface IdleTurns {
  /** Counts one poll. Returns how many polls' worth of checks are due, which is 0 between turns. */
  take(): number;
  leave(): void;
}

/** Has idle workspaces take turns at checking their files, so that 300 cost about as much as 10. */
export class IdleChecks {
  private workspaces = 0;

  join(): IdleTurns {
    // Each starts at another count, which spreads the turns over the rounds.
    let polls = this.workspaces++;
    return {
      take: () => {
        const interval = Math.ceil(this.workspaces / WORKSPACES_PER_ROUND);
        return ++polls % interval === 0 ? interval : 0;
      },
      leave: () => {
        this.workspaces--;
      },
    };
  }
}
