/**
 * What Keep Alive has seen and tried. Every window and watcher decides from this one record, and
 * changes it under a lock, so that they act as one. All times are epoch milliseconds, so that a wait
 * goes on through sleep and restarts.
 */

import { join } from 'node:path';
import { parseObject } from '../../../system/json';
import { stateDirectory, type Environment } from '../../../system/paths';
import { Store } from '../../../system/store';
import type { GaveUp } from '../../model/decision';
import type { Deed } from '../../model/keep-alive';
import { KIND_OF_REASON, type OutcomeFacts } from '../../model/outcome';
import type { Failure } from '../../model/vocabulary';
import type { AgentRef } from '../../monitor/fleet';

/** A try whose maker has been silent for this long was abandoned. */
export const LEASE_MS = 60_000;

export interface Ledger {
  /** By the agent's key. */
  sightings: Map<string, Sighting>;
  /** By id, oldest first. */
  tries: Map<string, Try>;
  /** By process id. */
  watchers: Map<string, Watcher>;
}

/** An agent's newest alarm that Keep Alive took up. It is dropped when the agent completes a turn. */
export interface Sighting extends AgentRef {
  incident: string;
  seenAt: number;
  cancelled?: true;
  /** It outlasts the incident. `attempt` was the newest in the journal, so a later one is a person's. */
  gaveUp?: { decision: GaveUp; attempt: string | null };
}

/** One unattended revival. It is written before the journal is, so it may have sent nothing. */
export interface Try {
  id: string;
  at: number;
  /** When its maker last showed that it is still following it. Once it has an outcome, when it ended. */
  heardAt: number;
  /** The process id of its maker. It is null once that is known to have ended. */
  maker?: number | null;
  outcome?: OutcomeFacts;
  /** The agent that is written to, and its newest reply beforehand. */
  recipient: AgentRef & { reply: string | null };
  targets: Target[];
  provider: string;
  /** The provider's failure that it retries, if any. */
  trouble: Failure | null;
}

/** An agent that a try was for. */
export interface Target {
  key: string;
  incident: string;
  /** The tool calls that the agent died in: a digest of what they were, and when they were made. */
  calls: { digest: string; since: number } | null;
  /** The agent has completed a turn since, so its waits start short again. */
  completed?: true;
  /** A give-up has ended since, so the try no longer counts against the agent. */
  forgiven?: true;
}

/** A running `foundling watch`. */
export interface Watcher {
  startedAt: number | null;
  sources: string[];
  revivesAll: boolean;
}

export function isInFlight({ outcome, heardAt }: Try, now: number): boolean {
  return outcome === undefined && now - heardAt < LEASE_MS;
}

export function wasAnswered({ outcome }: Try): boolean {
  return outcome !== undefined && KIND_OF_REASON[outcome.reason] === 'revived';
}

/** The tries that have ended, without those that found nothing to do. */
export function deedsIn({ tries }: Ledger): Deed[] {
  return [...tries.values()].flatMap(({ id, targets, at, heardAt: endedAt, outcome }) =>
    outcome && KIND_OF_REASON[outcome.reason] !== 'needless'
      ? { id, keys: targets.map(({ key }) => key), at, endedAt, outcome }
      : [],
  );
}

/** The ledger as it is stored. Each key is `<table> <key>`, and each value JSON. */
export type LedgerEntries = Map<string, string>;

export function ledgerStore(env: Environment): Store {
  return new Store(join(stateDirectory(env), 'keep-alive-ledger.json'));
}

export function ledgerIn(entries: LedgerEntries): Ledger {
  const ledger: Ledger = { sightings: new Map(), tries: new Map(), watchers: new Map() };
  const tables = tablesOf(ledger);
  for (const [name, value] of entries) {
    const space = name.indexOf(' ');
    tables.get(name.slice(0, space))?.set(name.slice(space + 1), parseObject(value));
  }
  return ledger;
}

/** Runs `change` on the ledger that `entries` hold, and leaves the new one in them. */
export function changeLedger<T>(entries: LedgerEntries, change: (ledger: Ledger) => T): T {
  const ledger = ledgerIn(entries);
  const result = change(ledger);
  entries.clear();
  for (const [name, table] of tablesOf(ledger))
    for (const [key, value] of table) entries.set(`${name} ${key}`, JSON.stringify(value));
  return result;
}

function tablesOf(ledger: Ledger): Map<string, Map<string, object>> {
  return new Map(Object.entries({ ...ledger }));
}
