/** What the person has asked to be kept alive, and what has been done about it. */

import type { Decision } from './decision';
import type { OutcomeFacts } from './outcome';
import type { Agent } from './vocabulary';

export const DEFAULT_DAILY_CAP = 100;

/** What Keep Alive can be turned on for. An agent's scope includes its descendants. */
export type Scope =
  | { kind: 'agent'; source: string; id: string }
  | { kind: 'project'; source: string; project: string }
  | { kind: 'source'; source: string };

export interface Choices {
  /** By `scopeKey`. False leaves a scope out of a wider one. */
  scopes: ReadonlyMap<string, boolean>;
  paused: boolean;
  dailyCap: number;
}

export const NO_CHOICES: Choices = {
  scopes: new Map(),
  paused: false,
  dailyCap: DEFAULT_DAILY_CAP,
};

/** The choices, and the sources of every running `watch --revive`. */
export interface Coverage extends Choices {
  watched: readonly string[];
}

/** The choice that keeps something alive. */
export type Cover = Scope['kind'] | 'ancestor' | 'watcher';

/** One unattended revival that has ended, whichever window or watcher made it. */
export interface Deed {
  id: string;
  /** The keys of the agents that it was for. A family shares one message. */
  keys: string[];
  at: number;
  endedAt: number;
  outcome: OutcomeFacts;
}

/** All that a view needs to show of Keep Alive. */
export interface KeepAliveState extends Coverage {
  /** By the agent's key, for each covered agent that has something wrong with it. */
  decisions: ReadonlyMap<string, Decision>;
  /** Those of the last three days, oldest first. */
  deeds: readonly Deed[];
  /** A sentence on a stored file that cannot be read or written, which stops all unattended revivals. */
  problem: string | null;
}

export const KEEP_ALIVE_OFF: KeepAliveState = {
  ...NO_CHOICES,
  watched: [],
  decisions: new Map(),
  deeds: [],
  problem: null,
};

/** The stored name of a scope, so its form must not change. */
export function scopeKey(scope: Scope): string {
  const within =
    scope.kind === 'agent' ? [scope.id] : scope.kind === 'project' ? [scope.project] : [];
  return JSON.stringify([scope.kind, scope.source, ...within]);
}

/** The reverse of `scopeKey`. */
export function scopeOf(key: string): Scope {
  const [kind, source, within] = JSON.parse(key) as [Scope['kind'], string, string];
  if (kind === 'source') return { kind, source };
  return kind === 'agent' ? { kind, source, id: within } : { kind, source, project: within };
}

/** Finds an agent of the same source. */
export type AgentLookup = (id: string) => Pick<Agent, 'parent' | 'project'> | undefined;

/** What keeps this scope alive, or null if nothing does. The narrowest choice decides. */
export function coverOf(scope: Scope, coverage: Coverage, lookup: AgentLookup): Cover | null {
  const { scopes, watched } = coverage;
  for (const wider of scopes.size === 0 ? [] : widening(scope, lookup)) {
    const isOn = scopes.get(scopeKey(wider));
    if (isOn === undefined) continue;
    if (!isOn) return null;
    return wider.kind === 'agent' && wider !== scope ? 'ancestor' : wider.kind;
  }
  return watched.includes(scope.source) ? 'watcher' : null;
}

export function agentScope({ source, id }: Pick<Agent, 'source' | 'id'>): Scope {
  return { kind: 'agent', source, id };
}

/** Yields a scope and then each that includes it, the narrowest first. */
function* widening(scope: Scope, lookup: AgentLookup): Iterable<Scope> {
  const { source } = scope;
  yield scope;
  if (scope.kind === 'agent') {
    const ancestry = new Set([scope.id]);
    let project: string | null = null;
    for (const id of ancestry) {
      if (id !== scope.id) yield { kind: 'agent', source, id };
      const agent = lookup(id);
      // A family is filed under its root's project.
      project = agent?.project ?? project;
      if (agent?.parent) ancestry.add(agent.parent);
    }
    if (project !== null) yield { kind: 'project', source, project };
  }
  if (scope.kind !== 'source') yield { kind: 'source', source };
}
