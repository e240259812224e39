/** About how many idle workspaces have their files checked in one round of polls. */
const WORKSPACES_PER_ROUND = 10;
/** About how many more are polled in one round, which checks only their locks. */
const POLLED_PER_ROUND = 60;

/** One workspace's place in the rotation. */
export interface IdleTurns {
  /** Counts one poll. Returns how many polls' worth of checks are due, which is 0 between turns. */
  take(): number;
  /** Counts one poll and returns true, if it can be left out. */
  skip(): boolean;
  leave(): void;
}

/** Has idle workspaces take turns at checking their files, so that 300 cost about as much as 10. */
export class IdleChecks {
  private workspaces = 0;

  join(): IdleTurns {
    // Each starts at another count, which spreads the turns over the rounds.
    let polls = this.workspaces++;
    const intervalOf = (perRound: number): number => Math.ceil(this.workspaces / perRound);
    const isNext = (perRound: number): boolean => (polls + 1) % intervalOf(perRound) === 0;
    return {
      take: () => {
        const due = isNext(WORKSPACES_PER_ROUND) ? intervalOf(WORKSPACES_PER_ROUND) : 0;
        polls++;
        return due;
      },
      skip: () => {
        if (isNext(WORKSPACES_PER_ROUND) || isNext(POLLED_PER_ROUND)) return false;
        polls++;
        return true;
      },
      leave: () => {
        this.workspaces--;
      },
    };
  }
}
