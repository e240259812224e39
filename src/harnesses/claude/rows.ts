/** Reads single rows of a transcript. Any field may be missing, since they change between releases. */

import { statOf } from '../../system/files';
import { asArray, asCount, asObject, asString, type JsonObject } from '../../system/json';
import { linesBefore, parseRow } from '../kit/lines';

/** The rows that a turn is made of. `error` is a failed model call. */
export type EntryKind = 'message' | 'result' | 'interrupt' | 'reply' | 'error';

/** The echo or the output of a command that does not prompt the model. */
const LOCAL_COMMAND = /^<(command-name>|local-command-|bash-)/;
const INTERRUPT = '[Request interrupted by user';

/** Returns null for bookkeeping, injected context and local commands. */
export function kindOf(row: JsonObject): EntryKind | null {
  if (row.type === 'assistant') {
    if (row.isApiErrorMessage === true) return 'error';
    return isFiller(row) ? null : 'reply';
  }
  if (row.type !== 'user' || row.isCompactSummary || row.queueTranscriptOnly) return null;
  if (row.isMeta && asObject(row.origin).kind !== 'peer') return null;
  const text = asString(blocksOf(row, 'text')[0]?.text) ?? '';
  if (text.startsWith(INTERRUPT)) return 'interrupt';
  if (blocksOf(row, 'tool_result').length > 0) return 'result';
  return LOCAL_COMMAND.test(text) ? null : 'message';
}

/** Whether it is the stand-in for a reply, which a resume adds to a turn that was cut off. */
export function isFiller(row: JsonObject): boolean {
  return asObject(row.message).model === '<synthetic>' && row.isApiErrorMessage !== true;
}

/** Returns the blocks of a row's message, or only those of one type. Logged requests have a `message` too. */
export function blocksOf(row: JsonObject, type?: string): JsonObject[] {
  if (row.type !== 'user' && row.type !== 'assistant') return [];
  const blocks = blocksIn(asObject(row.message).content);
  return type === undefined ? blocks : blocks.filter((block) => block.type === type);
}

function blocksIn(content: unknown): JsonObject[] {
  return typeof content === 'string'
    ? [{ type: 'text', text: content }]
    : asArray(content).map(asObject);
}

/** Returns the text of a content field, which is a string or a list of blocks. */
export function textIn(content: unknown): string {
  return blocksIn(content)
    .flatMap((block) => asString(block.text) ?? [])
    .join('\n\n');
}

export function textOf(row: JsonObject): string {
  return textIn(asObject(row.message).content);
}

/** Returns the text that a row brings to the session: a message, or one that is queued or joins a turn. */
export function incomingText(row: JsonObject): string {
  const attachment = asObject(row.attachment);
  if (attachment.type === 'queued_command') return textIn(attachment.prompt);
  if (row.operation === 'enqueue') return textIn(row.content);
  return row.type === 'user' ? textOf(row) : '';
}

/** Returns a prompt as the person typed it, without the tags of a command or an editor's context. */
export function typedText(row: JsonObject): string {
  const texts = blocksOf(row, 'text').flatMap((block) => asString(block.text) ?? []);
  const text = texts.find((one) => !one.startsWith('<')) ?? texts[0] ?? '';
  if (!text.startsWith('<command-message>')) return text;
  return [...text.matchAll(/<command-(?:name|args)>([^<]*)/g)].map(([, part]) => part).join(' ');
}

/** In epoch milliseconds. */
export function timeOf(row: JsonObject): number | null {
  return Date.parse(asString(row.timestamp) ?? '') || null;
}

/** Returns the id that the rows of one reply share. */
export function replyIdOf(row: JsonObject): string | null {
  return asString(asObject(row.message).id) ?? asString(row.uuid);
}

/** Returns a reply's model. Only the requested name has the `[1m]` that selects the long window. */
export function modelOf(row: JsonObject): string | null {
  return asString(row.requestedModel) ?? asString(asObject(row.message).model);
}

/** Returns the size of a reply's prompt, cache included, or null if none was recorded. */
export function promptTokensOf(row: JsonObject): number | null {
  const usage = asObject(asObject(row.message).usage);
  const count = (name: string): number => asCount(usage[`${name}_tokens`]) ?? 0;
  const prompt = count('input') + count('cache_creation_input') + count('cache_read_input');
  return prompt === 0 ? null : asCount(prompt);
}

/** Yields the rows that hold one of `words`, newest first, back to the offset `floor`. It parses no others. */
export function* rowsWith(
  path: string,
  words: readonly string[],
  floor = 0,
): Generator<JsonObject> {
  const wanted = words.map((word) => Buffer.from(word));
  for (const line of linesBefore(path, statOf(path)?.size ?? 0, floor)) {
    const row = wanted.some((word) => line.includes(word)) && parseRow(line.text);
    if (typeof row === 'object') yield row;
  }
}

/** Returns the offset after a transcript's last whole line. */
export function endOfRows(path: string): number {
  const [newest] = linesBefore(path, statOf(path)?.size ?? 0);
  return newest?.end ?? 0;
}
