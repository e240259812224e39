import { isDeepStrictEqual } from 'node:util';
import { DONE, type ActionRequest, type ActionResult } from '../../core/model/actions';
import {
  Refusal,
  type QueuedMessage,
  type Route,
  type PollResult,
  type Poller,
  type History,
  type Sender,
  type ActionRunner,
} from '../../core/model/harness';
import type { Inspection, LogView, TranscriptPage, UsagePoint } from '../../core/model/inspection';
import type { Remote } from '../../core/model/settings';
import type { Driver, Observation, Quote } from '../../core/model/vocabulary';
import { GONE } from '../../core/wording/sentences';
import { countOf, oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { PollRequest } from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import { unreadable } from '../kit/quote';
import { Catalogue } from './catalogue';
import { ConnectionLost, AnswerTooLarge } from './connection';
import { Connector } from './connector';
import { logPage } from './log-page';
import { observe, evidenceOf } from './observe';
import { projectBanners } from './project-banners';
import { Reader } from './reader';
import { pageTooLarge, type AgentStream } from './stream';
import { inspect, readPage } from './transcript';
import { MESSAGE_PREFIXES, release, requireConnection, sendMessage } from './writes';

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

/** One iterate deployment, over one connection. */
export class Deployment implements Poller, History, Sender, ActionRunner {
  readonly label: string;
  private readonly connector: Connector;
  private readonly catalogue: Catalogue;
  private readonly reported = new Map<string, Observation>();
  private readonly reader: Reader;
  private skew = 0;
  private urgent = false;
  private syncing: Promise<unknown> = Promise.resolve();

  constructor(
    remote: Remote,
    private readonly machine: Machine,
    wake: (() => void) | null,
  ) {
    this.label = remote.label ?? new URL(remote.address).host;
    this.connector = new Connector(remote, machine, () => wake?.());
    this.catalogue = new Catalogue(remote.projects, wake);
    this.reader = new Reader(() => this.now(), wake);
  }

  async poll({ confirm }: PollRequest): Promise<PollResult> {
    const { streams } = this.catalogue;
    // The second look reads the stream itself, in case its subscription has died unnoticed.
    const toConfirm = [...confirm].flatMap((id) => streams.get(id) ?? []);
    for (const stream of toConfirm) stream.markDirty();
    try {
      await this.sync(toConfirm);
      const { problem } = this.catalogue;
      if (problem !== null) throw new Error(problem);
    } catch (error) {
      return { changed: [], removed: [], note: null, problem: errorMessage(error) };
    }
    const removed = [...this.reported.keys()].filter((id) => !streams.has(id));
    for (const id of removed) this.reported.delete(id);
    const changed = [...streams].flatMap(([id, stream]) => this.report(id, stream) ?? []);
    this.reader.finished.clear();
    return {
      changed,
      removed,
      note: null,
      gap: this.catalogue.gap,
      banners: projectBanners(
        [...streams.values()].filter((stream) => !this.reader.unfinished.has(stream)),
        this.now(),
      ),
    };
  }

  refresh(): void {
    this.urgent = true;
    this.catalogue.invalidate();
  }

  explain(id: string): Quote | null {
    const { fold, isTooLarge } = this.stream(id);
    return isTooLarge ? unreadable(id, pageTooLarge()) : evidenceOf(fold, id, this.now());
  }

  log(id: string): Promise<LogView> {
    return logPage(this.stream(id), id, this.reported.get(id)?.name ?? id);
  }

  inspect(id: string): Promise<Inspection> {
    return inspect(this.stream(id), id);
  }

  olderEntries(id: string, before: number): Promise<TranscriptPage> {
    return readPage(this.stream(id), before);
  }

  usage(id: string): Promise<UsagePoint[]> {
    return Promise.resolve(this.stream(id).fold.points);
  }

  health(): string {
    const subscribed = [...this.catalogue.streams.values()].filter(
      (stream) => stream.isSubscribed,
    ).length;
    return this.connector.isOpen
      ? `connected, with ${countOf(subscribed, 'subscription')}`
      : 'not connected';
  }

  route(id: string): Promise<Route> {
    // The executor turns what is thrown into a rejection.
    return new Promise((resolve) => {
      requireConnection(this.stream(id), MESSAGE_PREFIXES);
      resolve({ send: async (text) => sendMessage(this.stream(id), text, () => this.reconnect()) });
    });
  }

  queuedMessages(id: string): QueuedMessage[] {
    return [...this.stream(id).fold.loop.mail.values()].flatMap(({ text, time }) =>
      text === null ? [] : { text, at: time - this.skew },
    );
  }

  /** Releases an agent, which is the only action that iterate has. */
  async run({ agent: id }: ActionRequest): Promise<ActionResult> {
    if (id === null) throw new Refusal(GONE);
    const name = oneLine(this.reported.get(id)?.name ?? id);
    await release(this.stream(id), name, () => this.reconnect());
    return DONE;
  }

  close(): void {
    this.connector.close();
  }

  private reconnect(): Promise<void> {
    this.urgent = true;
    return this.sync();
  }

  /** One at a time, since a send may need one while a look is under way. */
  private sync(toConfirm: readonly AgentStream[] = []): Promise<void> {
    const done = this.syncing.then(() => this.readDue(toConfirm));
    this.syncing = done.catch(() => undefined);
    return done;
  }

  private async readDue(toConfirm: readonly AgentStream[]): Promise<void> {
    const { urgent } = this;
    this.urgent = false;
    const connection = this.connector.open(urgent);
    try {
      await this.catalogue.refresh(connection, this.machine.clock.now());
    } catch (error) {
      connection.close(error instanceof ConnectionLost ? error : undefined);
      throw error;
    }
    this.skew = connection.skew;
    await this.reader
      .read(this.catalogue.readable(), toConfirm, connection)
      .catch((error: unknown) => {
        if (!(error instanceof AnswerTooLarge)) throw error;
        // Each such round comes nearer to the stream that is too large, which is then left alone.
        this.urgent = true;
        return this.readDue(toConfirm);
      });
  }

  private report(id: string, stream: AgentStream): Observation | null {
    const { fold, project, path, title } = stream;
    const now = this.now();
    const earlier = this.reported.get(id);
    const unfinished = this.reader.unfinished.has(stream);
    // What was last said of it stands, since a fold that is part-way through says nothing true.
    if (unfinished && earlier) return null;
    const parent = this.catalogue.parentOf(id);
    const problem = stream.problem ?? this.catalogue.problems.get(project.row.slug) ?? null;
    const uncertain: Driver | false =
      problem === null
        ? unfinished && { kind: 'unknown', why: 'its stream is still being read', temporary: true }
        : { kind: 'unknown', why: `its stream cannot be read (${problem})` };
    const settled =
      earlier?.driver.kind === 'gone' &&
      !earlier.wait &&
      now - fold.changedAt > SETTLED_MS &&
      earlier.parent === parent;
    if (settled && !uncertain && !stream.isTooLarge && !this.reader.finished.has(stream))
      return null;
    const name = title ?? path.replace(/^\/agents\//, '');
    const seen = observe(fold, {
      id,
      project: project.row.slug,
      parent,
      name,
      now,
      skew: this.skew,
    });
    const observation: Observation = uncertain
      ? { ...seen, fault: null, driver: uncertain }
      : { ...seen, ...(stream.isTooLarge && TOO_LARGE) };
    if (isDeepStrictEqual(observation, earlier)) return null;
    this.reported.set(id, observation);
    return observation;
  }

  private now(): number {
    return this.machine.clock.now() + this.skew;
  }

  private stream(id: string): AgentStream {
    const stream = this.catalogue.streams.get(id);
    if (!stream) throw new Refusal(GONE);
    return stream;
  }
}
