/** What speaks against reviving a thread when nobody is there to ask. */

import type { Caution } from '../../core/model/decision';
import { asObject, asString, parseObject } from '../../system/json';
import { cautionsAmong, isForkedSince } from '../kit/cautions';
import { endsOf } from '../kit/ends';
import type { Thread } from './format';
import type { Home } from './home';
import { kindOf } from './rows';

export function cautionsAbout(thread: Thread, { catalogue }: Home): Caution[] {
  const { id, fold } = thread;
  return cautionsAmong({
    superseded: isForkedSince(catalogue, id, fold.turn?.workedAt ?? 0),
    // Closing its terminal leaves the same rows as a kill.
    'maybe-closed': ranInTerminal(thread),
  });
}

/** The header tells only what began the thread, so it counts only where the turn does not say. */
function ranInTerminal(thread: Thread): boolean {
  const trigger = newestTriggerOf(thread);
  return trigger === 'user' || (trigger !== 'exec' && thread.fold.header?.isOfTerminal === true);
}

/** Reads back as far as it takes, since a long turn's start lies beyond what its verdict needs. */
function newestTriggerOf({ file }: Thread): string | null {
  for (const { text } of file ? endsOf(file).newestFirst() : []) {
    const row = text.includes('"task_started"') ? parseObject(text) : {};
    if (kindOf(row) === 'task_started')
      return asString(asObject(asObject(row.payload).turn_attribution).turn_trigger);
  }
  return null;
}
