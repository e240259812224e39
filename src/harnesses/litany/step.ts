import { join, sep } from 'node:path';
import type { Failure, Quote } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { ifReadable, statOf } from '../../system/files';
import {
  asArray,
  asCount,
  asObject,
  asPositive,
  asString,
  parseObject,
  type JsonObject,
} from '../../system/json';
import { readTail, readText } from '../../system/read';
import type { FailedCall } from '../kit/provider-errors/classify';
import { unreadable } from '../kit/quote';
import { blocksOf } from './entries';
import type { DeliveredMail } from './tail';

/**
 * How much of a response's end to read. The first size nearly always does; a huge error needs the
 * second.
 */
const RESPONSE_TAIL_BYTES = [8 * 1024, 4 * 1024 * 1024];
/** Archives and copies can shift modification times by about this much. */
export const MTIME_SLACK_MS = 2000;
const ERROR_LINES = 50;
const ERROR_LINE_LENGTH = 2000;

/**
 * The finish reasons that cut a reply short. `refusal` and `pause` are the adapter's, the rest the
 * providers'.
 */
const REASONS: [RegExp, Failure][] = [
  [
    /refusal|filter|safety|prohibited|blocklist|recitation|guardrail|^(spii|sensitive|language)$/i,
    'declined',
  ],
  [/context_window|^model_length$/i, 'overfull'],
  [/^(network_)?error$|insufficient_system_resource/i, 'outage'],
  [/^(pause|other)$|^malformed_|^unexpected_tool_call$/i, 'other'],
];

/** A model call that ended without an error, and yet without a whole answer. */
interface CutShort {
  failure: Failure;
  message: string;
}

export type Ending =
  | { kind: 'complete'; cutShort?: CutShort }
  | { kind: 'truncated' | 'killed' }
  | { kind: 'failed'; call: Omit<FailedCall, 'at'> }
  | { kind: 'unreadable'; whyUnreadable: Quote };

/** An agent's newest model call. */
export interface Step {
  folder: string;
  ending: Ending;
  /** Why the provider ended it early, unless its driver went on to run tools. */
  cutShort: CutShort | null;
  writtenAt: number;
}

export function stepNames(names: readonly string[]): string[] {
  return names.filter((name) => /^\d+$/.test(name)).sort((a, b) => Number(a) - Number(b));
}

export function readStep(folder: string): Step {
  const path = `${folder}${sep}response.json`;
  let ending: Ending | null = null;
  let writtenAt: number | undefined;
  try {
    for (const bytes of RESPONSE_TAIL_BYTES) {
      const response = readTail(path, bytes);
      writtenAt = response?.modifiedAt;
      ending = endingOf(response?.text ?? '');
      if (ending || !response?.cut) break;
    }
  } catch (error) {
    ending = { kind: 'unreadable', whyUnreadable: unreadable(path, error) };
  }
  const cutShort = ending?.kind === 'complete' ? ending.cutShort : undefined;
  return {
    folder,
    ending: ending ?? { kind: 'killed' },
    cutShort: cutShort && !statOf(join(folder, 'tools')) ? cutShort : null,
    writtenAt: writtenAt ?? statOf(folder)?.mtimeMs ?? 0,
  };
}

/**
 * Returns how the last attempt in a `response.json` ended. Null if more of the file is needed to
 * tell.
 */
export function endingOf(response: string): Ending | null {
  const whole = response.slice(0, response.lastIndexOf('\n') + 1).trimEnd();
  const lastStart = whole.lastIndexOf('\n') + 1;
  if (parseObject(whole.slice(lastStart) || '{}').type !== 'end') return { kind: 'killed' };
  let finish: Ending | null = null;
  for (const line of outcomeLinesIn(whole.slice(0, lastStart)).reverse()) {
    const event = parseObject(line);
    if (event.type === 'end') return finish ?? { kind: 'killed' };
    if (event.type === 'error') return { kind: 'failed', call: failedCall(event, line) };
    if (event.type === 'finish') finish ??= finishOf(event);
  }
  return finish;
}

/** Returns the lines that may say how an attempt ended. Nearly all the others are pieces of the reply. */
function outcomeLinesIn(lines: string): string[] {
  const found: string[] = [];
  const word = /"(?:end|error|finish)"/g;
  for (let match; (match = word.exec(lines));) {
    word.lastIndex = lines.indexOf('\n', match.index) + 1;
    found.push(lines.slice(lines.lastIndexOf('\n', match.index) + 1, word.lastIndex - 1));
  }
  return found;
}

function finishOf(event: JsonObject): Ending {
  if (event.reason === 'stop') return { kind: 'complete' };
  if (event.reason === 'length') return { kind: 'truncated' };
  const cutShort = cutShortBy(event);
  return cutShort ? { kind: 'complete', cutShort } : { kind: 'complete' };
}

/**
 * Returns why a `finish` event cut the reply short. Null for a whole answer or an unknown reason.
 */
function cutShortBy(finish: JsonObject): CutShort | null {
  const reason = oneLine(asString(finish.reason) ?? '', 80);
  const failure = REASONS.find(([pattern]) => pattern.test(reason))?.[1];
  if (!failure) return null;
  const category = oneLine(asString(finish.category) ?? '', 80);
  const explanation = oneLine(asString(finish.explanation) ?? '', 1000);
  const named = category === '' || category === reason ? reason : `${reason} (${category})`;
  return {
    failure,
    message: `The provider ended the reply with ${named}${explanation ? `: ${explanation}` : '.'}`,
  };
}

function failedCall(event: JsonObject, line: string): Omit<FailedCall, 'at'> {
  const { kind, message, status } = event;
  const lines = (asString(message) ?? line).split('\n', ERROR_LINES);
  const retryAfter = asCount(event.retry_after_seconds);
  return {
    // The copy frees the long string that a slice would keep alive.
    message: structuredClone(lines.map((each) => each.slice(0, ERROR_LINE_LENGTH)).join('\n')),
    retryAfterMs: retryAfter === null ? null : retryAfter * 1000,
    status: asPositive(asObject(asObject(kind).provider).status) ?? asPositive(status),
    label: asString(kind),
  };
}

export function startOf(step: Step): number {
  return statOf(join(step.folder, 'request.json'))?.mtimeMs ?? step.writtenAt;
}

/** Whether the step was made for this message, or belongs to an earlier turn and explains nothing. */
export function isCurrent(step: Step, mail: DeliveredMail | null): boolean {
  if (!mail) return true;
  const request = join(step.folder, 'request.json');
  const lead = startOf(step) - mail.at;
  return (Math.abs(lead) < MTIME_SLACK_MS ? includesMail(request, mail) : null) ?? lead >= 0;
}

/**
 * Whether a request includes this message. Null if the request quotes no message headers to go by.
 */
function includesMail(request: string, mail: DeliveredMail): boolean | null {
  const { messages } = parseObject(ifReadable(() => readText(request))?.text ?? '');
  const quoted = asArray(messages)
    .flatMap(blocksOf)
    .flatMap(({ text }) => asString(text) ?? [])
    .filter((text) => text.includes('deposited_at:'));
  return quoted.length === 0 ? null : quoted.some((text) => text.includes(mail.head));
}
