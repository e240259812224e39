/**
 * Shares out the cost that Claude Code records. It writes a running total for each model as a process
 * exits, which takes in subagents and side calls such as titles, but not what a killed process spent.
 */

import type { ModelCall, Tokens } from '../../core/model/spend';
import { asAmount, asCount, asObject, type JsonObject } from '../../system/json';

/** What a session had spent on one model. */
interface Spent extends Tokens {
  cost: number;
}

/** A `cost-state` row. */
export interface Bill {
  time: number;
  /** When the running total began. It goes on under a new id when a session is sent to the background. */
  startedAt: number | null;
  byModel: Map<string, Spent>;
  /** Claude Code had no price for some model, and used another's. */
  isGuess: boolean;
}

export interface ClaudeCall extends ModelCall {
  /** The name that was asked for, which a gateway's answer may not repeat. */
  requestedModel: string | null;
}

const NOTHING: Spent = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };
const FIELDS = ['input', 'output', 'cacheRead', 'cacheWrite', 'cost'] as const;
/** Less than this many dollars is a rounding error. */
const DUST = 1e-9;

/** `after` is the time of the last call above the row, which has no time of its own. */
export function billOf(row: JsonObject, after: number): Bill {
  const byModel = new Map<string, Spent>();
  for (const [model, value] of Object.entries(asObject(row.modelUsage))) {
    const usage = asObject(value);
    const cost = asAmount(usage.costUSD);
    if (cost === null) continue;
    byModel.set(model, {
      input: asCount(usage.inputTokens) ?? 0,
      output: asCount(usage.outputTokens) ?? 0,
      cacheRead: asCount(usage.cacheReadInputTokens) ?? 0,
      cacheWrite: asCount(usage.cacheCreationInputTokens) ?? 0,
      cost,
    });
  }
  const startedAt = asCount(row.startTime);
  const exitedAt = (startedAt ?? 0) + (asCount(row.totalDuration) ?? 0);
  return {
    time: Math.max(after, exitedAt),
    startedAt,
    byModel,
    isGuess: row.hasUnknownModelCost === true,
  };
}

/**
 * Returns the cost of each of a family's calls that a bill covers, and what is left of each bill as a
 * call with no tokens. `calls` must be in order of time. `carried` is the total that the session took
 * over from another.
 */
export function shareBills(
  bills: readonly Bill[],
  calls: readonly ClaudeCall[],
  carried: Bill | undefined,
): { costs: Map<string, number>; rest: ModelCall[] } {
  const costs = new Map<string, number>();
  const rest: ModelCall[] = [];
  let next = 0;
  for (const [index, bill] of bills.entries()) {
    const first = next;
    while ((calls[next]?.time ?? Infinity) <= bill.time) next++;
    if (bill.isGuess) continue;
    const newestFirst = calls.slice(first, next).reverse();
    for (const [name, total] of bill.byModel) {
      const spent = spentSince((bills[index - 1] ?? carried)?.byModel.get(name) ?? NOTHING, total);
      const model = name.replace('[1m]', '');
      const unbilled = newestFirst.filter(
        (call) => !costs.has(call.id) && (call.model === model || call.requestedModel === name),
      );
      const covered = coveredBy(spent, unbilled);
      let left = spent.cost;
      for (const call of covered) {
        const share = (spent.cost * weightOf(call)) / weightOf(spent);
        costs.set(call.id, share);
        left -= share;
      }
      // Tied to the oldest call, so that it goes wherever that call does: to a fork's origin, or out of a report.
      const { id = `${bill.time}:${total.cost}`, time = bill.time } = covered.at(-1) ?? {};
      if (left > DUST) rest.push({ ...NOTHING, id: `${id}+${name}`, time, model, cost: left });
    }
  }
  return { costs, rest };
}

/** A total that has fallen was started afresh. */
function spentSince(before: Spent, total: Spent): Spent {
  if (FIELDS.some((field) => total[field] < before[field])) return total;
  const spent = { ...total };
  for (const field of FIELDS) spent[field] -= before[field];
  return spent;
}

/** The newest calls that fit in what was billed. Those before them were a killed process's. */
function coveredBy(spent: Spent, newestFirst: readonly ClaudeCall[]): ClaudeCall[] {
  let left = weightOf(spent);
  const end = newestFirst.findIndex((call) => (left -= weightOf(call)) < 0);
  return newestFirst.slice(0, end === -1 ? undefined : end);
}

/** The usual ratios of Anthropic's prices. They only divide a recorded cost, and never change its sum. */
function weightOf({ input, output, cacheRead, cacheWrite }: Tokens): number {
  return 20 * input + 100 * output + 2 * cacheRead + 25 * cacheWrite;
}
