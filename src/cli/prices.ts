/** The option that declares prices, for the commands that show what was spent. */

import { parsePrices, type DeclaredPrices } from '../core/model/prices';
import { errorMessage } from '../system/errors';
import { parseJson } from '../system/json';
import { readText } from '../system/read';
import type { Values } from './command';
import { UsageError } from './terminal';

const FILE_LIMIT = 1024 * 1024;

export const PRICE_OPTIONS = { prices: { type: 'string' } } as const;

export const PRICE_HELP = `  --prices FILE     Your own prices, in dollars a million tokens, as JSON:
                    {"my-model": {"input": 3, "output": 15, "cacheRead": 0.3}}`;

/** Throws a `UsageError` for a file that cannot be read, or that has a bad entry. */
export function pricesOf({ prices: path }: Values<typeof PRICE_OPTIONS>): DeclaredPrices {
  if (path === undefined) return {};
  const prices = parsePrices(readJson(path), path);
  const problem = Object.values(prices).find((entry) => typeof entry === 'string');
  if (problem !== undefined) throw new UsageError(problem);
  return prices;
}

function readJson(path: string): unknown {
  try {
    const file = readText(path, FILE_LIMIT);
    if (!file) throw new Error('there is no such file');
    return parseJson(file.text);
  } catch (error) {
    throw new UsageError(`Cannot read the prices in "${path}": ${errorMessage(error)}.`);
  }
}
