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

/** A finite number that is not negative, such as a sum of money. */
export function asAmount(value: unknown): number | null {
  return typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : null;
}

/** A positive integer, for a size that is recorded as 0 when it is not known. */
export function asPositive(value: unknown): number | null {
  return value === 0 ? null : asCount(value);
}

/** `JSON.parse` takes any depth, but comparing or cloning a value overflows the stack from about 1,500. */
const DEPTH_LIMIT = 500;
/** Parsing takes up to 50 times a text's size, so beyond this its depth is checked beforehand. */
const HUGE_TEXT = 1024 * 1024;

/** Parses `text`, or throws a short reason that quotes none of it. */
export function parseJson(text: string): unknown {
  const isHuge = text.length > HUGE_TEXT;
  if (isHuge && bracketsNestTooDeep(text)) throw tooDeep();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Error(text.trim() === '' ? 'it is empty' : 'it is not valid JSON');
  }
  // Each level takes two brackets, so a short text cannot be too deep.
  if (!isHuge && text.length > 2 * DEPTH_LIMIT && nestsDeeperThan(DEPTH_LIMIT, value))
    throw tooDeep();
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

function bracketsNestTooDeep(text: string): boolean {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuote(text, at);
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > DEPTH_LIMIT) return true;
  }
  return false;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function tooDeep(): Error {
  return new Error(`it nests deeper than ${DEPTH_LIMIT} levels`);
}
