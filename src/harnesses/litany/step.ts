import { join } from 'node:path';
import type { FailedCall } from '../../core/failure';
import { unreadable } from '../../core/quote';
import type { Quote } from '../../core/vocabulary';
import { ifReadable, readTail, readText, statOf } from '../../system/files';
import {
  asArray,
  asObject,
  asPositive,
  asString,
  parseObject,
  type JsonObject,
} from '../../system/json';
import { blocksOf } from './entries';
import type { DeliveredMail } from './tail';

/** An attempt's closing events are nearly always within the first; a huge error needs the second. */
const RESPONSE_TAIL_BYTES = [8 * 1024, 4 * 1024 * 1024];
/** Archives and copies blur modification times by about this much. */
const BLURRED_MS = 2000;

export type Ending =
  | { kind: 'complete' | 'truncated' | 'killed' }
  | { kind: 'failed'; call: Omit<FailedCall, 'at'> }
  | { kind: 'unreadable'; damage: Quote };

/** An agent's newest model call. */
export interface Step {
  folder: string;
  ending: Ending;
  writtenAt: number;
}

export function stepNames(names: readonly string[]): string[] {
  return names.filter((name) => /^\d+$/.test(name)).sort((a, b) => Number(a) - Number(b));
}

export function readStep(folder: string): Step {
  const path = join(folder, 'response.json');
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
    ending = { kind: 'unreadable', damage: unreadable(path, error) };
  }
  return {
    folder,
    ending: ending ?? { kind: 'killed' },
    writtenAt: writtenAt ?? statOf(folder)?.mtimeMs ?? 0,
  };
}

/** Judges the last attempt in a `response.json`. Null if it closes but this much of it does not say how. */
export function endingOf(response: string): Ending | null {
  const [last, ...earlier] = response
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.trim() !== '')
    .reverse();
  if (parseObject(last ?? '{}').type !== 'end') return { kind: 'killed' };
  let finish: Ending | null = null;
  for (const line of earlier) {
    if (!/"(end|error|finish)"/.test(line)) continue;
    const event = parseObject(line);
    if (event.type === 'end') return finish ?? { kind: 'killed' };
    if (event.type === 'error') return { kind: 'failed', call: failedCall(event, line) };
    if (event.type === 'finish')
      finish ??= { kind: event.reason === 'length' ? 'truncated' : 'complete' };
  }
  return finish;
}

function failedCall({ kind, message, status }: JsonObject, line: string): Omit<FailedCall, 'at'> {
  return {
    message: asString(message) ?? line,
    status: asPositive(asObject(asObject(kind).provider).status) ?? asPositive(status),
    label: asString(kind),
  };
}

/** Whether the step was made for this message, or belongs to an earlier turn and explains nothing. */
export function isCurrent(step: Step, mail: DeliveredMail | null): boolean {
  if (!mail) return true;
  const request = join(step.folder, 'request.json');
  const lead = (statOf(request)?.mtimeMs ?? step.writtenAt) - mail.at;
  return (Math.abs(lead) < BLURRED_MS ? includesMail(request, mail) : null) ?? lead >= 0;
}

/** Null unless the request is one that quotes its mail, header and all. */
function includesMail(request: string, mail: DeliveredMail): boolean | null {
  const { messages } = parseObject(ifReadable(() => readText(request))?.text ?? '');
  const quoted = asArray(messages)
    .flatMap(blocksOf)
    .flatMap(({ text }) => asString(text) ?? [])
    .filter((text) => text.includes('deposited_at:'));
  return quoted.length === 0 ? null : quoted.some((text) => text.includes(mail.head));
}
