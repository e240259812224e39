import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { PriceList } from '../core/history/price-list';
import type { DeclaredPrices, Price, PriceQuery } from '../core/model/prices';
import { DEFAULT_SETTINGS } from '../core/model/settings';
import type { Log } from '../system/log';
import { HistoryClient } from './history/client';

/** The monitor's prices. It asks a passing thread for list prices, and so never holds the price data. */
export class MonitorPrices {
  list: PriceList;
  private readonly jobs: HistoryClient;

  constructor(
    private declared: DeclaredPrices,
    log: Log,
  ) {
    this.jobs = new HistoryClient(join(__dirname, 'history.js'), () => DEFAULT_SETTINGS, log);
    this.list = new PriceList(declared, this.lookUp);
  }

  declare(declared: DeclaredPrices): void {
    if (!isDeepStrictEqual(declared, this.declared))
      this.list = new PriceList(declared, this.lookUp);
    this.declared = declared;
  }

  private readonly lookUp = async (queries: readonly PriceQuery[]): Promise<(Price | null)[]> => {
    const prices: (Price | null)[] = [];
    for await (const part of this.jobs.run('listPrices', queries, new AbortController().signal))
      prices.push(...part);
    return prices;
  };
}
