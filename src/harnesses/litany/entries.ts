/** The names and contents of the files in `messages/`. */

import type { Call } from '../../core/model/vocabulary';
import { summariseInput } from '../../core/wording/text';
import { asArray, asObject, asString, type JsonObject } from '../../system/json';

export interface EntryName {
  file: string;
  counter: number;
  /** A sender, a model id, or `tool`. */
  origin: string;
  kind: 'mail' | 'model' | 'result';
}

/**
 * Parses the entries' file names and sorts them by counter, oldest first. Other files are left out.
 */
export function entryNames(files: readonly string[]): EntryName[] {
  const entries: EntryName[] = [];
  for (const file of files) {
    const [, counter, origin, extension] = /^(\d+)-(.+)\.(md|json)$/.exec(file) ?? [];
    if (!origin) continue;
    const kind = extension === 'md' ? 'mail' : origin === 'tool' ? 'result' : 'model';
    entries.push({ file, counter: Number(counter), origin, kind });
  }
  return entries.sort((a, b) => a.counter - b.counter);
}

/** Returns an entry's blocks. An entry is a bare array of them, or has them under `content`. */
export function blocksOf(entry: unknown): JsonObject[] {
  const content = Array.isArray(entry) ? entry : asObject(entry).content;
  return typeof content === 'string'
    ? [{ type: 'text', text: content }]
    : asArray(content).map(asObject);
}

export function callsOf(entry: unknown): Call[] {
  return blocksOf(entry)
    .filter(({ type }) => type === 'tool_use')
    .map(({ id, name, input }) => ({
      id: asString(id) ?? '',
      tool: asString(name) ?? 'a tool',
      input: summariseInput(input),
    }));
}

/** Returns what an entry says, without its thinking. */
export function spokenText(entry: unknown): string {
  return blocksOf(entry)
    .flatMap(({ type, text }) => (type === 'text' ? (asString(text) ?? []) : []))
    .join('\n\n');
}

/** Whether the model said or called something. Thinking alone is no answer. */
export function hasContent(entry: unknown): boolean {
  return blocksOf(entry).some(({ type, text }) =>
    type === 'text' ? /\S/.test(asString(text) ?? '') : !asString(type)?.endsWith('thinking'),
  );
}

/** Whether the counters have a hole, which only a compaction leaves. */
export function isCompacted(entries: readonly EntryName[]): boolean {
  return (entries.at(-1)?.counter ?? 0) > entries.length;
}

export function answeredIds(entry: unknown): string[] {
  return [asObject(entry), ...blocksOf(entry)].flatMap(
    (block) => asString(block.tool_use_id) ?? [],
  );
}

/** Splits a message into its front matter and its body. */
export function parseMail(text: string): { header: Map<string, string>; body: string } {
  const [whole = '', lines = ''] = /^---\r?\n([^]*?)\r?\n---(?:\r?\n|$)/.exec(text) ?? [];
  const fields = [...lines.matchAll(/^(\w+): *(.*)$/gm)];
  return {
    header: new Map(fields.map(([, key = '', value = '']) => [key, value.trim()])),
    body: text.slice(whole.length),
  };
}
