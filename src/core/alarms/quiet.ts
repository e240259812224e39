import { membersOf } from '../model/family';
import type { Agent } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import { QUIET_MS } from './bursts';

/** Timers stand still while the machine sleeps, and the limit can change, so none is set for longer. */
const RECHECK_MS = 60_000;

/** Reports each driven agent that has written nothing for the limit, once for each such spell. */
export class QuietAgents {
  /** When each agent that has been reported last changed, by its key. */
  private readonly reported = new Map<string, number>();
  private timer: NodeJS.Timeout | undefined;
  private readonly subscription: { dispose(): void };

  constructor(
    private readonly mirror: FleetMirror,
    private readonly quietMinutes: () => number,
    private readonly onQuiet: (agents: Agent[]) => void,
  ) {
    this.subscription = mirror.onChange(() => this.checkIn(QUIET_MS));
    this.checkIn(QUIET_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscription.dispose();
  }

  /** Sets the timer, unless it is set or nothing is driven. */
  private checkIn(milliseconds: number): void {
    if (this.mirror.driven.size > 0) this.timer ??= setTimeout(() => this.check(), milliseconds);
  }

  private check(): void {
    const { mirror, reported } = this;
    const limitMs = this.quietMinutes() * 60_000;
    this.timer = undefined;
    // Agents that fall due soon after each other are reported together at the next check.
    this.checkIn(limitMs > 0 ? Math.min(RECHECK_MS, Math.max(QUIET_MS, limitMs / 10)) : RECHECK_MS);
    if (limitMs <= 0 || mirror.stale !== null) return;
    for (const key of reported.keys()) if (!mirror.agent(key)) reported.delete(key);
    const agents = [...mirror.driven.values()].filter(
      (agent) =>
        reported.get(agent.key) !== agent.changedAt && this.isQuiet(agent, Date.now() - limitMs),
    );
    for (const { key, changedAt } of agents) reported.set(key, changedAt);
    if (agents.length > 0) this.onQuiet(agents);
  }

  /** An agent that waits for a busy subagent writes nothing itself, and is not quiet. */
  private isQuiet(agent: Agent, since: number): boolean {
    const { wait, attention, dismissed, changedAt, source } = agent;
    if (wait || attention || dismissed || changedAt <= 0 || changedAt > since) return false;
    if (
      this.mirror.sources.some(({ location, problem }) => location === source && problem !== null)
    )
      return false;
    const family = this.mirror.family(agent);
    return [...membersOf(family ? [family] : [])].every(
      (member) => member.family.agent.changedAt <= since,
    );
  }
}
