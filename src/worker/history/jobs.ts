/** The work that reads whole transcripts, and so never runs on the thread that watches for deaths. */

import { listPrices } from '../../core/history/list-prices';
import { readChanges } from '../../core/history/changes';
import { readPeriod, type ReadingStep } from '../../core/history/report-reading';
import { search, type SearchRequest, type SearchStep } from '../../core/history/search';
import type { Changes } from '../../core/model/changes';
import type { Harness } from '../../core/model/harness';
import type { Price, PriceQuery } from '../../core/model/prices';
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

/** It waits for no verdict, since the editor has them all. */
async function* reportJob(
  { since }: { since: number },
  { harnesses, machine, settings }: JobContext,
): AsyncGenerator<ReadingStep> {
  const journal = new Journal(machine.env, machine.log);
  const fleet = new Fleet(harnesses, machine, journal, { ...settings, since });
  try {
    await fleet.readAll();
    yield* readPeriod(fleet, journal, since, settings.prices);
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

async function* listPricesJob(queries: readonly PriceQuery[]): AsyncGenerator<(Price | null)[]> {
  yield await listPrices(queries);
}

/** Each job yields its progress and results as they come. All of them must be plain data. */
export const JOBS = {
  changes: changesJob,
  report: reportJob,
  listPrices: listPricesJob,
  search: searchJob,
} satisfies Record<string, (request: never, context: JobContext) => AsyncIterable<unknown>>;

export type JobName = keyof typeof JOBS;
export type RequestOf<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type ItemOf<Name extends JobName> =
  ReturnType<(typeof JOBS)[Name]> extends AsyncIterable<infer Item> ? Item : never;
