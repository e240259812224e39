/** What tokens cost, and the prices that a person declares. */

import { asAmount, isObject } from '../../system/json';
import type { ModelCall } from './spend';

/** Dollars for a million tokens. A tier's price applies to a whole call whose prompt is longer than `start`. */
export type Rate = number | { base: number; tiers: { start: number; price: number }[] };

export interface Price {
  input: Rate;
  output: Rate;
  /** Without these, cached tokens cost as much as other input. */
  cacheRead?: Rate;
  cacheWrite?: Rate;
  cachedForHour?: Rate;
}

/** A model at some time, since list prices change, some of them with the hour. */
export interface PriceQuery {
  model: string;
  time: number;
}

/** By a model's name in lower case, where `*` matches any text. A bad entry has a sentence on what is wrong. */
export type DeclaredPrices = Readonly<Record<string, Price | string>>;

const FIELDS = ['input', 'output', 'cacheRead', 'cacheWrite'];

/** Checks what the person wrote. `origin` names the setting or the file. */
export function parsePrices(value: unknown, origin: string): DeclaredPrices {
  if (value === undefined || value === null) return {};
  if (!isObject(value)) return { '*': `${origin} must be an object with a price for each model.` };
  return Object.fromEntries(
    Object.entries(value).map(([model, entry]) => {
      const fault = faultIn(entry);
      // The editor's settings are proxies, which cannot be sent to a thread.
      const price = fault === null ? { ...(entry as Price) } : `In ${origin}, "${model}" ${fault}.`;
      return [model.trim().toLowerCase(), price];
    }),
  );
}

function faultIn(entry: unknown): string | null {
  if (!isObject(entry))
    return 'must be like {"input": 3, "output": 15}, in dollars a million tokens';
  const unknown = Object.keys(entry).find((field) => !FIELDS.includes(field));
  if (unknown !== undefined) return `has "${unknown}", which is none of ${FIELDS.join(', ')}`;
  const bad = ['input', 'output', ...Object.keys(entry)].find(
    (field) => asAmount(entry[field]) === null,
  );
  return bad === undefined ? null : `needs a number of dollars, 0 or more, for "${bad}"`;
}

export function costOf(call: ModelCall, price: Price): number {
  const { input, output, cacheRead, cacheWrite } = call;
  const prompt = input + cacheRead + cacheWrite;
  const forHour = Math.min(call.cachedForHour ?? 0, cacheWrite);
  const writeRate = price.cacheWrite ?? price.input;
  const millionths =
    input * rateFor(price.input, prompt) +
    output * rateFor(price.output, prompt) +
    cacheRead * rateFor(price.cacheRead ?? price.input, prompt) +
    (cacheWrite - forHour) * rateFor(writeRate, prompt) +
    forHour * rateFor(price.cachedForHour ?? writeRate, prompt);
  return millionths / 1e6;
}

function rateFor(rate: Rate, prompt: number): number {
  if (typeof rate === 'number') return rate;
  return rate.tiers.findLast(({ start }) => prompt > start)?.price ?? rate.base;
}
