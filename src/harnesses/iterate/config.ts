import { asCount, asPositive, isObject, type JsonObject } from '../../system/json';
import type { Generation } from './events';

/** The default config, keyed by dotted path so that a patch needs no deep merge. */
const DEFAULTS = {
  'llm.model': 'openai/gpt-5.6-terra',
  llmRequestDebounceMs: 250,
  llmRequestExpiryMs: 600_000,
  'llmRequestRetryPolicy.maxAttempts': 3,
  'llmRequestRetryPolicy.backoffBaseMs': 10_000,
  'llmRequestRetryPolicy.backoffMaxMs': 60_000,
  maxAutonomousTurns: 100,
  scriptResultHistoryLimit: 30_000,
  compactionTriggerFraction: 0.5,
  interpretResponses: true,
};

export type Config = typeof DEFAULTS;

const isCount = (value: unknown): boolean => asCount(value) !== null;
const isPositive = (value: unknown): boolean => asPositive(value) !== null;

const CHECKS: Record<keyof Config, (value: unknown) => boolean> = {
  'llm.model': (value) => typeof value === 'string' && value !== '',
  llmRequestDebounceMs: isCount,
  llmRequestExpiryMs: isPositive,
  'llmRequestRetryPolicy.maxAttempts': isPositive,
  'llmRequestRetryPolicy.backoffBaseMs': isCount,
  'llmRequestRetryPolicy.backoffMaxMs': isCount,
  maxAutonomousTurns: isPositive,
  scriptResultHistoryLimit: isPositive,
  compactionTriggerFraction: (value) => typeof value === 'number' && value > 0 && value <= 1,
  interpretResponses: (value) => typeof value === 'boolean',
};
const GROUPS = new Set(['llm', 'llmRequestRetryPolicy']);

export const RELEASED_DEBOUNCE_MS = DEFAULTS.llmRequestDebounceMs;

export function defaultConfig(generation: Generation): Config {
  if (generation === 'A') return DEFAULTS;
  return {
    ...DEFAULTS,
    'llm.model': 'the default model',
    maxAutonomousTurns: 50,
    'llmRequestRetryPolicy.backoffBaseMs': 2000,
  };
}

/**
 * Returns the patch, or why iterate skips the whole event. Only generation A rejects unknown keys.
 */
export function parsePatch(patch: unknown, generation: Generation): Partial<Config> | string {
  if (!isObject(patch)) return 'it has no config';
  const accepted: Record<string, unknown> = {};
  for (const [path, value, nested] of flatten(patch)) {
    if (value === undefined) continue;
    if (GROUPS.has(path)) return `config.${path} is not an object`;
    if (!Object.hasOwn(CHECKS, path) || (generation === 'B' && path === 'interpretResponses')) {
      if (generation === 'A' && !nested) return `config.${path} is not a known key`;
    } else if (CHECKS[path as keyof Config](value)) {
      accepted[path] = value;
    } else {
      return `config.${path} has an invalid value`;
    }
  }
  return accepted;
}

function flatten(patch: JsonObject): [path: string, value: unknown, nested: boolean][] {
  return Object.entries(patch).flatMap(([key, value]): [string, unknown, boolean][] =>
    GROUPS.has(key) && isObject(value)
      ? Object.entries(value).map(([inner, setting]) => [`${key}.${inner}`, setting, true])
      : [[key.includes('.') ? `"${key}"` : key, value, false]],
  );
}
