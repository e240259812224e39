/** Tokens and dollars. `docs/count-the-cost.md` says how each harness's are counted. */

export interface Tokens {
  /** Without those read from or written to the cache. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** One attempt at a model call, whether or not it succeeded. */
export interface ModelCall extends Tokens {
  /** The same wherever a fork or a copy repeats the call, and no other call's in any source. */
  id: string;
  /** In epoch milliseconds. */
  time: number;
  model: string | null;
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cachedForHour?: number;
  /** In dollars, if the harness recorded it. */
  cost: number | null;
}

export interface CallQuery {
  ids: readonly string[];
  /** No file that was last written before this is read. Older calls may come all the same. */
  since: number;
  /** Also asks for the calls that belong to no agent. */
  strays: boolean;
}

/** The calls in one agent's record. */
export interface AgentCalls {
  /** Null for strays. */
  id: string | null;
  calls: ModelCall[];
  /** Sentences on what could not be read. */
  problems: string[];
}

export interface Spend extends Tokens {
  /** In dollars. Null if there were calls, or may have been, and none of them has a price. */
  cost: number | null;
}

/** A sum of model calls. */
export interface Tally extends Spend {
  /** Some of its cost is worked out from a price, and was not recorded by the harness. */
  estimated: boolean;
  /** The models with no price, whose tokens are counted but whose cost is left out. */
  unpriced: string[];
  /** Sentences on the logs that could not be read, and on declared prices that could not be used. */
  problems: string[];
}

/** What one agent's own calls came to. */
export interface AgentSpend {
  total: Tally;
  byModel: Record<string, Tally>;
}

export function tokensIn(tokens: Tokens | undefined): number {
  return tokens ? tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite : 0;
}

/** Orders by cost, and then by tokens, which is all that a model with no price has. */
export function dearestFirst(a: Spend, b: Spend): number {
  return (b.cost ?? 0) - (a.cost ?? 0) || tokensIn(b) - tokensIn(a);
}

export function emptyTally(): Tally {
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { ...tokens, cost: 0, estimated: false, unpriced: [], problems: [] };
}

export function addTallies(tallies: readonly Tally[]): Tally {
  const sum = (field: keyof Spend): number =>
    tallies.reduce((total, tally) => total + (tally[field] ?? 0), 0);
  // The 0 of an agent that made no call must not make the others look free.
  const isPriced = tallies.some((tally) => tally.cost !== null && tally.cost + tokensIn(tally) > 0);
  return {
    input: sum('input'),
    output: sum('output'),
    cacheRead: sum('cacheRead'),
    cacheWrite: sum('cacheWrite'),
    cost: !isPriced && tallies.some(({ cost }) => cost === null) ? null : sum('cost'),
    estimated: tallies.some(({ estimated }) => estimated),
    unpriced: [...new Set(tallies.flatMap(({ unpriced }) => unpriced))].sort(),
    problems: [...new Set(tallies.flatMap(({ problems }) => problems))],
  };
}

export function addSpends(spends: readonly AgentSpend[]): AgentSpend {
  const byModel = new Map<string, Tally>();
  for (const [model, tally] of spends.flatMap((spend) => Object.entries(spend.byModel)))
    byModel.set(model, addTallies([byModel.get(model) ?? emptyTally(), tally]));
  return {
    total: addTallies(spends.map(({ total }) => total)),
    byModel: Object.fromEntries(byModel),
  };
}

export function spendJson(tally: Tally): Omit<Tally, 'problems'> {
  const { input, output, cacheRead, cacheWrite, cost, estimated, unpriced } = tally;
  return { input, output, cacheRead, cacheWrite, cost, estimated, unpriced };
}
