/** The attempts at one model call, as its `response.json` records them. */

import { join } from 'node:path';
import { asString, parseObject, type JsonObject } from '../../system/json';
import { readText } from '../../system/read';

export interface Attempt {
  model: string | null;
  usage: JsonObject;
  isFinished: boolean;
}

/** Throws if the file cannot be read. The last attempt is empty unless it was cut off. */
export function attemptsOf(step: string): Attempt[] {
  let attempt: Attempt = { model: null, usage: {}, isFinished: false };
  const attempts = [attempt];
  for (const line of (readText(join(step, 'response.json'))?.text ?? '').split('\n')) {
    if (line === '' || line.includes('"content_delta"')) continue;
    const event = parseObject(line);
    // Some providers report usage in several events, with null for the counts already given.
    if (event.type === 'usage')
      attempt.usage = {
        ...attempt.usage,
        ...Object.fromEntries(Object.entries(event).filter(([, value]) => value !== null)),
      };
    else if (event.type === 'message_start') attempt.model = asString(event.model);
    else if (event.type === 'finish') attempt.isFinished = true;
    else if (event.type === 'end')
      attempts.push((attempt = { model: attempt.model, usage: {}, isFinished: false }));
  }
  return attempts;
}
