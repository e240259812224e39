/** The work that reads whole transcripts, and so never runs on the thread that watches for deaths. */

import { readChanges } from '../../core/history/changes';
import { search, type SearchRequest, type SearchStep } from '../../core/history/search';
import type { Changes } from '../../core/model/changes';
import type { Harness } from '../../core/model/harness';
import type { Settings } from '../../core/model/settings';
import type { Agent } from '../../core/model/vocabulary';
import { Fleet } from '../../core/monitor/fleet';
import { Journal } from '../../core/revive/journal';
import type { Machine } from '../../system/machine';

export interface JobContext {
  harnesses: readonly Harness[];
  machine: Machine;
  settings: Settings;
}

async function* searchJob(
  request: SearchRequest,
  { harnesses, machine, settings }: JobContext,
): AsyncGenerator<SearchStep> {
  const fleet = new Fleet(harnesses, machine, new Journal(machine.env, machine.log), settings);
  try {
    yield* search(fleet, request);
  } finally {
    fleet.close();
  }
}

async function* changesJob(
  agent: Agent,
  { harnesses, settings }: JobContext,
): AsyncGenerator<Changes> {
  yield await readChanges(agent, { withTexts: true }, harnesses, settings.remotes);
}

/** Each job yields its progress and results as they come. All of them must be plain data. */
export const JOBS = { changes: changesJob, search: searchJob } satisfies Record<
  string,
  (request: never, context: JobContext) => AsyncIterable<unknown>
>;

export type JobName = keyof typeof JOBS;
export type RequestOf<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type ItemOf<Name extends JobName> =
  ReturnType<(typeof JOBS)[Name]> extends AsyncIterable<infer Item> ? Item : never;
