import { expect } from 'vitest';
import { judge } from '../../src/core/model/verdict';
import {
  agentKey,
  type Agent,
  type Observation,
  type SourceStatus,
} from '../../src/core/model/vocabulary';
import { HOUR } from './world';

export const NOW = Date.UTC(2026, 9, 1);

export function sourceStatus(): SourceStatus {
  return {
    harness: 'litany',
    location: '/srv/orchard',
    label: 'orchard',
    named: true,
    demo: false,
    problem: null,
    gap: null,
    note: null,
    host: null,
    reading: false,
    banners: [],
    remote: false,
  };
}

/** An agent at rest for an hour. */
export function observation(name: string, facts: Partial<Observation> = {}): Observation {
  return {
    id: name,
    name,
    parent: null,
    goal: null,
    driver: { kind: 'gone' },
    endedCleanly: true,
    debt: null,
    wait: null,
    fault: null,
    changedAt: NOW - HOUR,
    revision: '1',
    newestEntry: null,
    newestReply: null,
    newestRun: null,
    stop: null,
    usage: { model: null, tokens: null, window: null, compactAt: null },
    log: null,
    worktree: null,
    housekeeping: false,
    queued: 0,
    project: null,
    page: null,
    hidden: false,
    actions: [],
    notes: [],
    ...facts,
  };
}

/** The same, judged after any grace. */
export function agent(name: string, facts: Partial<Observation> = {}): Agent {
  const seen = observation(name, facts);
  const source = sourceStatus().location;
  return {
    key: agentKey(source, name),
    harness: 'litany',
    source,
    lostDriverAt: 0,
    ...seen,
    ...judge(seen, { words: null }, {}, NOW),
  };
}

/** Matches an unreadable agent whose quote contains this text. */
export function unreadable(text: string) {
  return { cause: 'unreadable', attention: true, words: { text: expect.stringContaining(text) } };
}
