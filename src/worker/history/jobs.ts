/** The work that reads whole transcripts, and so never runs on the thread that watches for deaths. */

import type { Harness } from '../../core/model/harness';
import type { Settings } from '../../core/model/settings';
import type { Machine } from '../../system/machine';

export interface JobContext {
  harnesses: readonly Harness[];
  machine: Machine;
  settings: Settings;
}

/** Each job yields its progress and results as they come. All of them must be plain data. */
export const JOBS = {} satisfies Record<
  string,
  (request: never, context: JobContext) => AsyncIterable<unknown>
>;

export type JobName = keyof typeof JOBS;
export type RequestOf<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type ItemOf<Name extends JobName> =
  ReturnType<(typeof JOBS)[Name]> extends AsyncIterable<infer Item> ? Item : never;
