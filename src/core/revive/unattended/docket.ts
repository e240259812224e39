/** Follows a fleet's changes, and makes a case of each covered agent that has something wrong with it. */

import { isDismissed, type Dismissed } from '../../alarms/dismissals';
import { agentScope, coverOf, type Cover, type Coverage } from '../../model/keep-alive';
import type { Agent } from '../../model/vocabulary';
import type { Fleet } from '../../monitor/fleet';
import type { AgentChanges } from '../../monitor/source-tracker';
import type { Case } from './case';
import type { Finder } from './findings';
import { OLDEST_EVIDENCE_MS } from './sparing';

export interface Standing extends Coverage {
  dismissed: Dismissed;
  /** The sources in which a watcher goes before this process. */
  deferred: readonly string[];
}

export class Docket {
  /** By key, whether or not they are covered. */
  private readonly troubled = new Map<string, Agent>();
  /** The keys of the roots of the last cases. */
  private roots = new Set<string>();

  constructor(
    private readonly fleet: Fleet,
    private readonly finder: Finder,
  ) {}

  /** Takes in changes, and returns whether any of them bears on a case. */
  follow({ changed, removed }: AgentChanges): boolean {
    const now = this.fleet.machine.clock.now();
    let bears = false;
    const drop = (key: string): void => {
      if (!this.troubled.delete(key)) return;
      this.finder.forget(key);
      bears = true;
    };
    removed.forEach(drop);
    for (const agent of changed) {
      bears ||= this.roots.has(agent.key);
      if (!isTroubled(agent, now)) drop(agent.key);
      else bears = Boolean(this.troubled.set(agent.key, agent));
    }
    return bears;
  }

  cases(standing: Standing): Case[] {
    const { fleet } = this;
    const { scopes, watched, dismissed, deferred } = standing;
    if (scopes.size + watched.length === 0) return [];
    const coverFor = (agent: Agent): Cover | null =>
      coverOf(agentScope(agent), standing, (id) => fleet.agent({ source: agent.source, id }));
    const marked = (agent: Agent): Agent =>
      isDismissed(agent, dismissed) ? { ...agent, dismissed: true } : agent;
    const cases = new Map<string, Case>();
    const open = (agent: Agent, root: Agent | null, covers: (Cover | null)[]): void =>
      void cases.set(agent.key, {
        agent: marked(agent),
        root: root && marked(root),
        isCovered: covers.some((cover) => cover !== null),
        isNamed: covers.includes('agent'),
        defersToWatcher: deferred.includes(agent.source),
        findings: this.finder.findingsOn(agent),
      });

    this.roots = new Set();
    for (const agent of this.troubled.values()) {
      const cover = coverFor(agent);
      if (cover === null) continue;
      const top = fleet.rootOf(agent);
      const root = top && top.id !== agent.id ? top : null;
      const recipient = agent.relay && root;
      const rootCover = recipient ? coverFor(recipient) : null;
      open(agent, root, [cover, rootCover]);
      if (root) this.roots.add(root.key);
      // A message for a subagent wakes its root too, so the policy must rule on both.
      if (recipient && this.troubled.has(recipient.key)) open(recipient, null, [rootCover]);
    }
    return [...cases.values()];
  }
}

/** An agent with no alarm gets a case only so that it can say why it is spared, and only while that is news. */
function isTroubled(agent: Agent, now: number): boolean {
  const { attention, cause, uncertain, debt, changedAt } = agent;
  const isNews = now - changedAt < OLDEST_EVIDENCE_MS;
  return attention || (isNews && (cause !== null || (uncertain && debt !== null)));
}
