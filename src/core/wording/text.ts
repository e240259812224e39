import { stripVTControlCharacters } from 'node:util';
import { asArray, asObject, asString } from '../../system/json';

/** Control characters, and the marks that reorder the text around them. */
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;
/** Any white space but a lone space, which needs no replacing. */
const OTHER_SPACING = /\s{2,}|[^\S ]/g;

/** Text from an agent, with nothing left that a terminal would act on. */
export function plain(text: string): string {
  if (text.search(UNPRINTABLE) === -1) return text;
  return stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replace(UNPRINTABLE, '');
}

/** One plain line of at most `limit` characters. */
export function oneLine(text: string, limit = 200): string {
  const line = plain(text.slice(0, limit * 20))
    .replace(OTHER_SPACING, ' ')
    .trim();
  const fits = line.length <= limit || endOfCharacters(line, limit) === line.length;
  // The copy lets go of the original, which a slice would keep in memory.
  return structuredClone(fits ? line : `${line.slice(0, endOfCharacters(line, limit - 1))}…`);
}

/** The index after the first `count` characters, of which some take two code units. */
function endOfCharacters(text: string, count: number): number {
  let end = 0;
  for (let left = count; left > 0 && end < text.length; left--)
    end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return end;
}

export function joinParts(parts: readonly (string | null | undefined | false)[]): string {
  return parts
    .filter((part) => typeof part === 'string' && part !== '')
    .map((part) => oneLine(String(part)))
    .join(' · ');
}

/** Returns null if there are none. */
export function joinSentences(sentences: readonly (string | null | undefined)[]): string | null {
  return sentences.filter(Boolean).join(' ') || null;
}

export function nonBlankLines(text: string): string[] {
  return plain(text)
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '');
}

/** The input of a tool call as a person would say it: its questions or a lone string, else the JSON. */
export function summariseInput(input: unknown): string {
  if (input === undefined || input === null) return '';
  if (typeof input !== 'object')
    return oneLine(typeof input === 'string' ? input : JSON.stringify(input));
  const questions = asArray(asObject(input).questions).flatMap(
    (item) => asString(asObject(item).question) ?? [],
  );
  if (questions.length > 0 && Object.keys(input).length === 1) return oneLine(questions.join(' '));
  const values: unknown[] = 'command' in input ? [input.command] : Object.values(input);
  const [only] = values;
  return oneLine(values.length === 1 && typeof only === 'string' ? only : JSON.stringify(input));
}

export function countOf(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

export function formatNumber(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** 950, 4.2k, 84k, 1.2M. */
export function formatTokens(tokens: number): string {
  const [unit, size] = tokens >= 1e6 ? ['M', 1e6] : tokens >= 1e3 ? ['k', 1e3] : ['', 1];
  const tenths = Math.floor((tokens * 10) / size) / 10;
  return `${tenths < 10 ? tenths : Math.floor(tenths)}${unit}`;
}

export function formatDuration(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return '<1 min';
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h`;
  return `${Math.floor(minutes / (24 * 60))} d`;
}

/** Local time, as 2026-10-01 08:15:00. */
export function formatTime(time: number): string {
  const date = new Date(time);
  const local = new Date(time - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime())
    ? 'unknown time'
    : local.toISOString().slice(0, 19).replace('T', ' ');
}

/** For spans of seconds: 250 ms, 42 s, 10 min. */
export function formatSeconds(milliseconds: number): string {
  if (milliseconds < 1000) return `${milliseconds} ms`;
  return milliseconds < 120_000
    ? `${Math.round(milliseconds / 1000)} s`
    : formatDuration(milliseconds);
}

/** For a countdown, where "2 h" would promise too soon an end: 42 s, 10 min, 2 h 50 min, 3 d. */
export function formatTimeLeft(milliseconds: number): string {
  const whole = formatSeconds(Math.ceil(milliseconds / 1000) * 1000);
  const minutes = Math.floor(Math.ceil(milliseconds / 1000) / 60) % 60;
  return whole.endsWith(' h') && minutes > 0 ? `${whole} ${minutes} min` : whole;
}

/** One word of a command that the person may paste in a POSIX shell. */
export function shellWord(text: string): string {
  if (/^[\w./:-]+$/.test(text)) return text;
  return `'${plain(text).replaceAll("'", `'\\''`)}'`;
}

/** One character as the escape `\uXXXX`, for where it must be seen and not acted on. */
export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
