/** Finds out what the policy must know beyond an agent's verdict, and remembers it for the alarm. */

import pLimit from 'p-limit';
import { errorMessage } from '../../../system/errors';
import { warnOnce } from '../../../system/log';
import { isRunning } from '../../../system/processes';
import { incidentOf } from '../../alarms/incidents';
import type { Obstacle } from '../../model/decision';
import { Refusal, type Launch } from '../../model/harness';
import { isInterrupted, type Agent, type LeftoverProcess } from '../../model/vocabulary';
import type { AgentRef, Fleet } from '../../monitor/fleet';
import { AT_ONCE } from '../batch';
import { findLeftovers } from '../leftovers';
import { recipientOf } from '../relay';
import { PATIENCE_MS, type Findings } from './case';

/** What spares an agent can end with no change to its record, as when a program is installed. */
const FRESH_MS = 5 * 60_000;

interface Known {
  incident: string;
  /** An elapsed time. */
  at: number;
  findings: Findings;
}

export class Finder {
  /** By the agent's key. */
  private readonly known = new Map<string, Known>();
  /** The elapsed time at which each unfinished check began. */
  private readonly underWay = new Map<string, number>();
  /** Finding a route can run a program, and hundreds of agents can die at once. */
  private readonly fewAtOnce = pLimit(AT_ONCE);

  /** `onFound` is called whenever there are new findings. */
  constructor(
    private readonly fleet: Fleet,
    private readonly onFound: () => void,
  ) {}

  /** What was found for the agent's present alarm, without the leftovers that have ended since. */
  findingsOn(agent: Agent): Findings | null {
    const now = this.fleet.machine.clock.elapsed();
    if (now - (this.underWay.get(agent.key) ?? now) >= PATIENCE_MS)
      return { cautions: [], obstacle: 'unchecked', leftovers: [] };
    const known = this.known.get(agent.key);
    if (known?.incident !== incidentOf(agent)) return null;
    known.findings.leftovers = known.findings.leftovers.filter(({ pid }) => isRunning(pid));
    return known.findings;
  }

  /** Looks into each agent that has no findings, or old ones. */
  async catchUp(agents: readonly Agent[]): Promise<void> {
    const now = this.fleet.machine.clock.elapsed();
    const isFresh = (agent: Agent): boolean =>
      this.findingsOn(agent) !== null && now - (this.known.get(agent.key)?.at ?? 0) < FRESH_MS;
    const due = agents.filter((agent) => !this.underWay.has(agent.key) && !isFresh(agent));
    if (due.length === 0) return;
    for (const { key } of due) this.underWay.set(key, now);
    const leftovers = await this.leftoversOf(due);
    await this.fewAtOnce.map(due, async (agent, index) => {
      await this.lookInto(agent, leftovers?.[index], await this.obstacleTo(recipientOf(agent)));
      this.underWay.delete(agent.key);
      this.onFound();
    });
  }

  /** Looks again just before a message goes. Its route has been found by then, so nothing is in the way. */
  async lookAgain(agents: readonly Agent[]): Promise<void> {
    const leftovers = await this.leftoversOf(agents);
    for (const [index, agent] of agents.entries())
      await this.lookInto(agent, leftovers?.[index], null);
  }

  /** Notes that a revival turned out to need the person. */
  needsConfirmation({ key }: Agent): void {
    const known = this.known.get(key);
    if (known) known.findings.obstacle = 'needs-confirmation';
  }

  forget(key: string): void {
    this.known.delete(key);
  }

  /** Has every agent looked into again, as after a change of settings. */
  expire(): void {
    for (const known of this.known.values()) known.at = -Infinity;
  }

  /** Null if the search fails. What an earlier, answered call left running is no reason to hold back now. */
  private leftoversOf(agents: readonly Agent[]): Promise<LeftoverProcess[][] | null> {
    const interrupted = agents.map((agent) => (isInterrupted(agent) ? agent : undefined));
    return findLeftovers(interrupted, this.fleet).catch((error: unknown) => {
      warnOnce(this.fleet.machine.log, `Cannot look for interrupted tools: ${errorMessage(error)}`);
      return null;
    });
  }

  private async lookInto(
    agent: Agent,
    leftovers: LeftoverProcess[] | undefined,
    obstacle: Obstacle | null,
  ): Promise<void> {
    const { fleet } = this;
    const { source, id } = recipientOf(agent);
    const findings: Findings = { cautions: [], obstacle, leftovers: leftovers ?? [] };
    const wasSearched = leftovers !== undefined && fleet.machine.processes.canSearch;
    if (!wasSearched && isInterrupted(agent)) findings.obstacle = 'uncertain';
    try {
      findings.cautions = (await fleet.source(source).sender.cautionsFor?.(id)) ?? [];
    } catch (error) {
      warnOnce(fleet.machine.log, `Cannot look into ${agent.key}: ${errorMessage(error)}`);
      findings.obstacle = 'uncertain';
    }
    const at = fleet.machine.clock.elapsed();
    this.known.set(agent.key, { incident: incidentOf(agent), at, findings });
  }

  /** A refusal of any other kind may pass, so it is left for a try to meet. */
  private async obstacleTo({ source, id }: AgentRef): Promise<Obstacle | null> {
    const { fleet } = this;
    let launch: Launch | undefined;
    try {
      launch = fleet.launchFor(source);
      const { attached, consent } = await fleet.source(source).sender.route(id, launch);
      return (attached ?? consent) ? 'needs-confirmation' : null;
    } catch (error) {
      if (!launch) return fleet.isTrusted ? 'no-program' : 'untrusted';
      return error instanceof Refusal && error.missingProgram ? 'no-program' : null;
    }
  }
}
