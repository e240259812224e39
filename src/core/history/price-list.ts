/** Chooses each call's cost: by the person's price, else as its harness recorded it, else at list price. */

import { namesMatching } from '../model/context';
import { costOf, type DeclaredPrices, type Price, type PriceQuery } from '../model/prices';
import type { ModelCall } from '../model/spend';
import { listPrices } from './list-prices';

/** No list price changes but on the hour or the half hour. */
const PERIOD_MS = 30 * 60_000;

export interface CallCost {
  /** Null if its model has no price. */
  cost: number | null;
  estimated: boolean;
  /** A sentence on what is wrong with the price that the person declared. */
  problem?: string;
}

interface ModelPrices {
  declared: Price | string | undefined;
  /** By period. */
  listed: Map<number, Price | null>;
}

export class PriceList {
  private readonly models = new Map<string, ModelPrices>();

  /** A thread that lives on passes a `lookUp` that loads the price data elsewhere. */
  constructor(
    private readonly declared: DeclaredPrices,
    private readonly lookUp: typeof listPrices = listPrices,
  ) {}

  /** Looks up the list prices that these calls need and that it lacks. It must come before `costOf`. */
  async prepare(calls: readonly ModelCall[]): Promise<void> {
    const wanted = new Map<string, PriceQuery>();
    let last: PriceQuery | undefined;
    for (const { model, time, cost } of calls) {
      if (model === null || cost !== null) continue;
      const { declared, listed } = this.pricesOf(model);
      const period = periodOf(time);
      const isRepeat = model === last?.model && period === periodOf(last.time);
      if (declared !== undefined || isRepeat || listed.has(period)) continue;
      wanted.set(`${period} ${model}`, (last = { model, time }));
    }
    if (wanted.size === 0) return;
    const queries = [...wanted.values()];
    const prices = await this.lookUp(queries);
    for (const [index, { model, time }] of queries.entries())
      this.pricesOf(model).listed.set(periodOf(time), prices[index] ?? null);
  }

  costOf(call: ModelCall): CallCost {
    const { declared, listed } = this.pricesOf(call.model ?? '');
    if (typeof declared === 'string')
      return { cost: call.cost, estimated: false, problem: declared };
    const price = declared ?? (call.cost === null ? listed.get(periodOf(call.time)) : null);
    return price
      ? { cost: costOf(call, price), estimated: true }
      : { cost: call.cost, estimated: false };
  }

  private pricesOf(model: string): ModelPrices {
    let prices = this.models.get(model);
    if (!prices) {
      const [name] = namesMatching(model.toLowerCase(), Object.keys(this.declared));
      prices = { declared: name === undefined ? name : this.declared[name], listed: new Map() };
      this.models.set(model, prices);
    }
    return prices;
  }
}

function periodOf(time: number): number {
  return Math.floor(time / PERIOD_MS);
}
