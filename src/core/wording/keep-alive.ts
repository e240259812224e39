/** What is said of Keep Alive as a whole: before it is turned on, while it is on, and afterwards. */

import type { Cover } from '../model/keep-alive';
import { formatNumber } from './text';

/** What the person is told as they turn it on. */
export function keepAliveTerms(dailyCap: number): string {
  return (
    'When a driver dies, or a provider fails in a way that passes, Foundling sends the agent a message to continue, without asking you. ' +
    `This spends tokens. It gives up on an agent after three tries in an hour, and makes at most ${formatNumber(dailyCap)} a day in all. ` +
    'It approves nothing, and leaves alone what you stopped. It acts only while an editor window or foundling watch is running.'
  );
}

export const COVERS: Record<Cover, string> = {
  agent: 'Keep Alive is on for it.',
  ancestor: 'Keep Alive is on for its family.',
  project: 'Keep Alive is on for this project.',
  source: 'Keep Alive is on for this source.',
  watcher: 'A running foundling watch --revive keeps it alive.',
};

export const NOTHING_TO_CANCEL = 'No revival is scheduled for it.';
