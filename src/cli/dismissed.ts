import { Dismissals, type Dismissed } from '../core/alarms/dismissals';
import { oneLine } from '../core/wording/text';
import { errorMessage } from '../system/errors';
import type { Terminal } from './terminal';

/** Reads the dismissals. If that fails it says so and returns none, so that no alarm is hidden. */
export function readDismissals(terminal: Terminal): Dismissed {
  try {
    return new Dismissals(terminal.machine.env).read();
  } catch (error) {
    terminal.warn(oneLine(`foundling: No alarm counts as dismissed: ${errorMessage(error)}`, 2000));
    return new Map();
  }
}
