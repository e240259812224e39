import { isDeepStrictEqual } from 'node:util';
import type { PollResult, Poller } from '../../core/model/harness';
import type { Driver, Observation, Quote } from '../../core/model/vocabulary';
import { countOf } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { PollRequest } from '../../system/locks/probe';
import { unreadable } from '../kit/quote';
import type { Deployment } from './deployment';
import { evidenceOf, observe } from './observe';
import { projectBanners } from './project-banners';
import { pageTooLarge, type AgentStream } from './stream';

/** Every deadline falls within this of an agent's last event, unless its config says otherwise. */
const SETTLED_MS = 15 * 60_000;

const TOO_LARGE: Partial<Observation> = {
  driver: { kind: 'gone' },
  debt: null,
  wait: null,
  fault: {
    cause: 'unreadable',
    evenIfDriven: true,
    remedy: 'Look at it in iterate itself. Refresh tries again.',
  },
};

/** Brings a deployment's streams up to date, and reports the agents that have changed. */
export class DeploymentPoller implements Poller {
  constructor(private readonly deployment: Deployment) {}

  async poll({ confirm }: PollRequest): Promise<PollResult> {
    const { catalogue, reader, reported } = this.deployment;
    const { streams } = catalogue;
    // An alarm is confirmed by reading the stream itself, in case its subscription has died
    // unnoticed.
    const toConfirm = [...confirm].flatMap((id) => streams.get(id) ?? []);
    for (const stream of toConfirm) stream.markDirty();
    try {
      await this.deployment.sync(toConfirm);
      this.logUnreadable();
      const { problem } = catalogue;
      if (problem !== null) throw new Error(problem);
    } catch (error) {
      return { changed: [], removed: [], note: null, problem: errorMessage(error) };
    }
    const removed = [...reported.keys()].filter((id) => !streams.has(id));
    for (const id of removed) reported.delete(id);
    const changed = [...streams].flatMap(([id, stream]) => this.report(id, stream) ?? []);
    reader.finished.clear();
    return {
      changed,
      removed,
      note: null,
      gap: catalogue.gap,
      banners: projectBanners(
        [...streams.values()].filter((stream) => !reader.unfinished.has(stream)),
        this.deployment.now(),
      ),
    };
  }

  refresh(): void {
    this.deployment.refresh();
  }

  explain(id: string): Quote | null {
    const { fold, isTooLarge } = this.deployment.stream(id);
    return isTooLarge
      ? unreadable(id, pageTooLarge())
      : evidenceOf(fold, id, this.deployment.now());
  }

  health(): string {
    const { catalogue, connector } = this.deployment;
    const subscribed = [...catalogue.streams.values()].filter(
      (stream) => stream.isSubscribed,
    ).length;
    return connector.isOpen
      ? `connected, with ${countOf(subscribed, 'subscription')}`
      : 'not connected';
  }

  /** Logs what cannot be read. The server's reason may quote a message, so it is left out. */
  private logUnreadable(): void {
    const { catalogue, log } = this.deployment;
    for (const slug of catalogue.problems.keys()) log.warn(`project ${slug} cannot be read`);
    for (const [id, { problem, isTooLarge }] of catalogue.streams) {
      if (isTooLarge) log.warn(`the stream ${id} has a page that is too large to read`);
      else if (problem !== null) log.warn(`the stream ${id} cannot be read`);
    }
  }

  /** Returns the observation of an agent, or null if there is nothing new to report. */
  private report(id: string, stream: AgentStream): Observation | null {
    const { catalogue, reader, reported, skew } = this.deployment;
    const { fold, project, path, title } = stream;
    const now = this.deployment.now();
    const earlier = reported.get(id);
    const unfinished = reader.unfinished.has(stream);
    // The last observation is kept, since a half-read stream would give a wrong one.
    if (unfinished && earlier) return null;
    const parent = catalogue.parentOf(id);
    const problem = stream.problem ?? catalogue.problems.get(project.row.slug) ?? null;
    const uncertain: Driver | false =
      problem === null
        ? unfinished && { kind: 'unknown', why: 'its stream is still being read', temporary: true }
        : { kind: 'unknown', why: `its stream cannot be read (${problem})` };
    const settled =
      earlier?.driver.kind === 'gone' &&
      !earlier.wait &&
      now - fold.changedAt > SETTLED_MS &&
      earlier.parent === parent;
    if (settled && !uncertain && !stream.isTooLarge && !reader.finished.has(stream)) return null;
    const seen = observe(fold, {
      id,
      project: project.row.slug,
      parent,
      listedTitle: title,
      path,
      now,
      skew,
    });
    const observation: Observation = uncertain
      ? { ...seen, fault: null, driver: uncertain }
      : { ...seen, ...(stream.isTooLarge && TOO_LARGE) };
    if (isDeepStrictEqual(observation, earlier)) return null;
    reported.set(id, observation);
    return observation;
  }
}
