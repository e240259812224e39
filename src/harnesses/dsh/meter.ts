import type { Usage } from '../../core/model/vocabulary';
import { asCount, asObject, asPositive, asString, type JsonObject } from '../../system/json';
import { blocksOf, chunksOf, messageOf, type SessionEvent } from './events';

const COMPACT_AT = 80;
const OVERHEAD = 4;
const CHARS_PER_TOKEN = 4;

/** Returns the size of the prompt. `inputTokens` leaves out whatever was cached. */
export function promptTokens(usage: JsonObject): number {
  return [usage.inputTokens, usage.cacheReadTokens, usage.cacheWriteTokens].reduce<number>(
    (sum, count) => sum + (asCount(count) ?? 0),
    0,
  );
}

/**
 * Returns the agent's own usage in an event. A compaction's summary has one too, which is the summariser's.
 * A call that failed may log all zeros, which is no figure.
 */
export function reportedUsage(event: SessionEvent): JsonObject | undefined {
  if (!event.type.startsWith('assistant/')) return undefined;
  return [...chunksOf(event).map(({ usage }) => usage), event.data.usage]
    .map(asObject)
    .findLast((usage) => promptTokens(usage) > 0);
}

/** Works out the percent as dsh does: the last prompt count, plus an estimate of what changed since. */
export class ContextMeter {
  private model: string | null = null;
  private window: number | null = null;
  private prompt: number | null = null;
  private changeSincePrompt = 0;
  /** What the compaction just logged is about to replace. */
  private shadowed: number | null = null;

  take(event: SessionEvent): void {
    const { type, data, surface } = event;
    const usage = reportedUsage(event);
    if (usage) {
      this.prompt = promptTokens(usage);
      this.changeSincePrompt = 0;
    }
    if (type === 'request/header')
      this.model = asString(asObject(asObject(data.header).config).model) ?? this.model;
    if (type === 'request/context') {
      this.model = asString(data.model) ?? this.model;
      this.window = asPositive(data.contextWindow);
    }
    if (surface === 'append') this.changeSincePrompt += costOfMessage(messageOf(event));
    else if (surface && this.shadowed !== null)
      this.changeSincePrompt += costOfMessage(messageOf(event)) - this.shadowed;
    this.shadowed = type.startsWith('compaction/') ? asCount(data.shadowedTokenCount) : null;
  }

  usage(): Usage {
    const { model, window, prompt } = this;
    const usage: Usage = { model, tokens: prompt, window, compactAt: COMPACT_AT };
    if (prompt === null) return usage;
    if (window === null)
      return {
        ...usage,
        windowHint: "dsh records one once the model's settings give a contextWindow.",
      };
    const projected = Math.max(0, prompt + this.changeSincePrompt);
    const percent = Math.round((projected / window) * 100);
    const differs = percent !== Math.round((prompt / window) * 100);
    return {
      ...usage,
      percent,
      due: projected * 100 >= COMPACT_AT * window,
      ...(differs && {
        note: 'The percent is as dsh projects it, with what has changed since that count.',
      }),
    };
  }
}

function costOfMessage(message: JsonObject): number {
  const blocks = blocksOf(message);
  return blocks.length === 0 && message.role !== 'user' ? 0 : OVERHEAD + costOfBlocks(blocks);
}

function costOfBlocks(blocks: readonly JsonObject[]): number {
  return blocks.reduce((sum, block) => sum + OVERHEAD + costInside(block), 0);
}

function costInside(block: JsonObject): number {
  const cost = (text: unknown): number =>
    Math.ceil((asString(text)?.length ?? 0) / CHARS_PER_TOKEN);
  if (block.type === 'text' || block.type === 'reasoning') return cost(block.text);
  if (block.type === 'tool-call') return cost(block.name) + cost(block.arguments);
  return block.type === 'tool-result' ? costOfBlocks(blocksOf(block)) : cost(JSON.stringify(block));
}
