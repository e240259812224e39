/** List prices, from the data that `@pydantic/genai-prices` bundles. It never uses the network. */

import type { calcPrice, MatchLogic } from '@pydantic/genai-prices';
import type { Price, PriceQuery } from '../model/prices';

/** The provider, region or window that a harness or a gateway puts around a model's name. */
const WRAPPING = /^.*\/|^([a-z-]+\.)?anthropic\.|(-v\d+:\d+)?(\[1m\])?$/g;
/** What follows a name without making it another model. */
const SNAPSHOT = /[-@](latest|\d{8}|\d{4}-\d\d-\d\d)$/;

/** The prices that have never changed, by model. A month's report would look each up 1,440 times. */
const steady = new Map<string, Price>();
let calculate: typeof calcPrice | undefined;

/** The data is a bundle of its own, and stays in the memory of whichever thread calls this. */
export async function listPrices(queries: readonly PriceQuery[]): Promise<(Price | null)[]> {
  const find = (calculate ??= (await import('@pydantic/genai-prices')).calcPrice);
  return queries.map((query) => steady.get(query.model) ?? listPrice(find, query));
}

function listPrice(find: typeof calcPrice, { model, time }: PriceQuery): Price | null {
  const name = model.trim().toLowerCase().replace(WRAPPING, '');
  const timestamp = new Date(time);
  const found = Number.isNaN(timestamp.getTime()) ? null : find({}, name, { timestamp });
  if (!found) return null;
  // Many of the library's rules take any name that begins alike, which would price a new model as an old one.
  const isLoose = find({}, `${name}0-other`)?.model.id === found.model.id;
  const names = [found.model.id, ...namesIn(found.model.match)].map(withoutSnapshot);
  if (isLoose && !names.includes(withoutSnapshot(name))) return null;
  const { input_mtok: input, output_mtok: output, ...cache } = found.model_price;
  if (input === undefined || output === undefined) return null;
  const price = {
    input,
    output,
    cacheRead: cache.cache_read_mtok,
    cacheWrite: cache.cache_write_mtok,
    cachedForHour: cache.cache_write_1h_mtok,
  };
  if (!Array.isArray(found.model.prices)) steady.set(model, price);
  return price;
}

function namesIn(rule: MatchLogic): string[] {
  if ('or' in rule) return rule.or.flatMap(namesIn);
  return 'and' in rule ? [] : Object.values<string>(rule);
}

function withoutSnapshot(name: string): string {
  return name.toLowerCase().replace(SNAPSHOT, '');
}
