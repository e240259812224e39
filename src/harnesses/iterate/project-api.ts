/** A project's calls, in the form that each generation takes. */

import { asArray, asCount, asObject, asString } from '../../system/json';
import type { Connection, ProjectRow, Stub } from './connection';
import { MEANINGFUL_TYPES, TYPE_PREFIX } from './events';

const PAGE_SIZE = 500;

export interface Page {
  events: readonly unknown[];
  /** Null in B, which has none. */
  streamId: string | null;
  /** The offset to continue from. */
  through: number;
  atEnd: boolean;
}

export interface Subscription {
  /** Whether the server still knows it. B cannot be asked. */
  ping(): Promise<boolean>;
  close(): void;
}

interface Handle extends Stub {
  ping(): Promise<unknown>;
  close(): Promise<unknown>;
}

interface RemoteAgent extends Stub {
  message(text: string): Promise<unknown>;
  append(event: object): Promise<unknown>;
  stream: {
    getEventPage(range: object): Promise<unknown>;
    openConnection(options: object): Promise<Handle>;
  };
}

interface RemoteContext extends Stub {
  readEvents(afterOffset: number, limit: number): Promise<unknown>;
  subscribe(options: object): Promise<Handle | undefined>;
}

interface RemoteProject extends Stub {
  agents: { list(): Promise<unknown>; get(path: string): RemoteAgent };
  cd(path: string): RemoteContext;
}

export class ProjectApi {
  private readonly project: RemoteProject;

  constructor(
    private readonly connection: Connection,
    readonly row: ProjectRow,
  ) {
    this.project = connection.project(row.id) as RemoteProject;
  }

  get isConnected(): boolean {
    return this.connection.lost === null;
  }

  dispose(): void {
    this.project[Symbol.dispose]();
  }

  async listAgents(): Promise<{ path: string; title: string | null }[]> {
    return asArray(await this.connection.call(() => this.project.agents.list()))
      .map(asObject)
      .flatMap(({ path, title }) =>
        typeof path === 'string' ? [{ path, title: asString(title) }] : [],
      );
  }

  /**
   * Reads one page of events. `path` must be a listed agent's, since reading an unknown stream
   * creates it.
   */
  async page(path: string, afterOffset: number): Promise<Page> {
    if (this.row.generation === 'B') {
      const page = asObject(
        await this.using(
          () => this.project.cd(path),
          (context) => context.readEvents(afterOffset, PAGE_SIZE),
        ),
      );
      const through = asCount(page.scannedThroughOffset) ?? afterOffset;
      return {
        events: asArray(page.events),
        streamId: null,
        through,
        atEnd: page.atHead !== false || through <= afterOffset,
      };
    }
    const page = asObject(
      await this.onAgent(path, (agent) =>
        agent.stream.getEventPage({ afterOffset, limit: PAGE_SIZE }),
      ),
    );
    const events = asArray(page.events);
    const through = asCount(asObject(events.at(-1)).offset) ?? afterOffset;
    const atEnd = through <= afterOffset || through >= (asCount(page.streamMaxOffset) ?? Infinity);
    return { events, streamId: asString(page.streamId), through, atEnd };
  }

  /**
   * Calls `onEvent` when there is something to read. It passes no events, since only a read gives
   * them once and in order.
   */
  async subscribe(path: string, afterOffset: number, onEvent: () => void): Promise<Subscription> {
    const inA = this.row.generation === 'A';
    // capnweb keeps a callback even after its session ends, and `onEvent` leads to later connections.
    let listener: (() => void) | null = onEvent;
    const handle = await this.openHandle(path, afterOffset, () => listener?.()).catch(
      (error: unknown) => {
        listener = null;
        throw error;
      },
    );
    return {
      ping: async () =>
        !inA ||
        (await this.connection.call(async () => handle?.ping()).catch(() => false)) === true,
      close: () => {
        listener = null;
        const closing = inA ? this.connection.call(async () => handle?.close()) : Promise.resolve();
        closing.finally(() => handle?.[Symbol.dispose]()).catch(() => undefined);
      },
    };
  }

  /** Sends a message. The call has no idempotency key, so it must never be repeated. */
  async message(path: string, text: string): Promise<void> {
    await this.onAgent(path, (agent) => agent.message(text));
  }

  /**
   * Appends an event, in generation A only. Repeating it with the same key appends nothing more.
   */
  async append(path: string, type: string, payload: object, idempotencyKey: string): Promise<void> {
    await this.onAgent(path, (agent) =>
      agent.append({ type: TYPE_PREFIX + type, payload, idempotencyKey }),
    );
  }

  private openHandle(
    path: string,
    afterOffset: number,
    onEvent: () => void,
  ): Promise<Handle | undefined> {
    if (this.row.generation === 'B')
      return this.using(
        () => this.project.cd(path),
        (context) => context.subscribe({ consumes: MEANINGFUL_TYPES, target: onEvent }),
      );
    const options = {
      processEventBatch: onEvent,
      replayAfterOffset: afterOffset,
      eventTypes: MEANINGFUL_TYPES,
      state: false,
    };
    return this.onAgent(path, (agent) => agent.stream.openConnection(options));
  }

  private onAgent<T>(path: string, use: (agent: RemoteAgent) => Promise<T>): Promise<T> {
    return this.using(() => this.project.agents.get(path), use);
  }

  /**
   * Opens a stub for one call and disposes of it, or the server would hold it until the connection
   * ends.
   */
  private using<S extends Stub, T>(open: () => S, use: (stub: S) => Promise<T>): Promise<T> {
    return this.connection.call(async () => {
      const stub = open();
      try {
        return await use(stub);
      } finally {
        stub[Symbol.dispose]();
      }
    });
  }
}
