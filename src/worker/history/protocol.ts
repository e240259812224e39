/** What passes between the extension host and the thread of one job. */

import type { Settings } from '../../core/model/settings';
import type { LogLevel } from '../../system/log';
import type { JobName } from './jobs';

export interface JobStart {
  name: JobName;
  request: unknown;
  settings: Settings;
}

export type JobMessage =
  | { kind: 'item'; item: unknown }
  | { kind: 'log'; level: LogLevel; line: string }
  | { kind: 'end' };
