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

/** For a size, where 0 means that none is known. */
export function asPositive(value: unknown): number | null {
  return value === 0 ? null : asCount(value);
}

const DEPTH_LIMIT = 500;

/** Throws a short reason that quotes none of the text. */
export function parseJson(text: string): unknown {
  if (text.trim() === '') throw new Error('it is empty');
  if (nestsTooDeep(text)) throw new Error(`it nests deeper than ${DEPTH_LIMIT} levels`);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('it is not valid JSON');
  }
}

/** The object that `text` holds, or an empty one. */
export function parseObject(text: string): JsonObject {
  try {
    return asObject(parseJson(text));
  } catch {
    return {};
  }
}

/** `JSON.parse` accepts any depth, but everything that walks its result would overflow the stack. */
function nestsTooDeep(text: string): boolean {
  if (text.length <= 2 * DEPTH_LIMIT) return false;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = closingQuote(text, at);
    else if (char === ']' || char === '}') depth--;
    else if ((char === '[' || char === '{') && ++depth > DEPTH_LIMIT) return true;
  }
  return false;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text[at - 1 - slashes] === '\\') slashes++;
    if (slashes % 2 === 0) return at;
  }
  return text.length;
}
