/** Tolerant accessors for JSON that another program wrote. */

export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asArray(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | null {
  return typeof value === 'string' ? value : null;
}

/** A non-negative integer, such as a token count. */
export function asCount(value: unknown): number | null {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : null;
}

/** A positive integer, for a size that is recorded as 0 when it is not known. */
export function asPositive(value: unknown): number | null {
  return value === 0 ? null : asCount(value);
}

/** `JSON.parse` takes any depth, but comparing or cloning a value overflows the stack from about 1,500. */
const DEPTH_LIMIT = 500;

/** Parses `text`, or throws a short reason that quotes none of it. */
export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Error(text.trim() === '' ? 'it is empty' : 'it is not valid JSON');
  }
  // Each level takes two brackets, so a short text cannot be too deep.
  if (text.length > 2 * DEPTH_LIMIT && nestsDeeperThan(DEPTH_LIMIT, value))
    throw new Error(`it nests deeper than ${DEPTH_LIMIT} levels`);
  return value;
}

/** The object that `text` holds, or an empty one. */
export function parseObject(text: string): JsonObject {
  try {
    return asObject(parseJson(text));
  } catch {
    return {};
  }
}

function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => nestsDeeperThan(levels - 1, item));
}
