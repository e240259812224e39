/** Tokens and dollars. `docs/spend.md` says how each harness's are counted. */

export interface Tokens {
  /** Without those read from or written to the cache. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Spend extends Tokens {
  /** In dollars. Null if there were calls, and none of them has a price. */
  cost: number | null;
}

/** A sum of model calls. */
export interface Tally extends Spend {
  /** Some of its cost is worked out from a price, and was not recorded by the harness. */
  estimated: boolean;
  /** The models with no price, whose tokens are counted but whose cost is left out. */
  unpriced: string[];
}

/** What one agent's own calls came to. */
export interface AgentSpend {
  total: Tally;
  byModel: Record<string, Tally>;
}
