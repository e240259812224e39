import pLimit from 'p-limit';
import { Refusal } from '../../core/model/harness';
import type { Remote } from '../../core/model/settings';
import type { Observation } from '../../core/model/vocabulary';
import { GONE } from '../../core/wording/sentences';
import { eachLineOnce, logTo, type Log } from '../../system/log';
import type { Machine } from '../../system/machine';
import { Catalogue } from './catalogue';
import { AnswerTooLarge, ConnectionLost } from './connection';
import { Connector } from './connector';
import { Reader } from './reader';
import type { AgentStream } from './stream';

/**
 * What is known of one deployment. Its poller, history, sender and actions share this and its
 * connection.
 */
export class Deployment {
  /** Names the deployment in each line, and writes each distinct line once. */
  readonly log: Log;
  readonly connector: Connector;
  readonly catalogue: Catalogue;
  /** Each agent as the poller last reported it. */
  readonly reported = new Map<string, Observation>();
  readonly reader: Reader;
  /** How far the server's clock is ahead of ours. */
  skew = 0;
  private urgent = false;
  private readonly oneAtATime = pLimit(1);

  constructor(
    remote: Remote,
    private readonly machine: Machine,
    wake: (() => void) | null,
  ) {
    this.log = eachLineOnce(
      logTo((level, line) => machine.log[level](`${remote.address}: ${line}`)),
    );
    this.connector = new Connector(remote, machine, () => wake?.());
    this.catalogue = new Catalogue(remote.projects, wake);
    this.reader = new Reader(() => this.now(), wake);
  }

  /** Makes the next `sync` reconnect without backoff, list the agents and read every stream. */
  refresh(): void {
    this.urgent = true;
    this.catalogue.invalidate();
  }

  close(): void {
    this.connector.close();
  }

  reconnect(): Promise<void> {
    this.urgent = true;
    return this.sync();
  }

  /** Reads the streams that are due. Calls take turns, since a send may need one during a poll. */
  sync(toConfirm: readonly AgentStream[] = []): Promise<void> {
    return this.oneAtATime(() => this.readDue(toConfirm));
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
    this.connector.confirm(connection);
    this.skew = connection.skew;
    await this.reader
      .read(this.catalogue.readable(), toConfirm, connection)
      .catch((error: unknown) => {
        if (!(error instanceof AnswerTooLarge)) throw error;
        // Each retry narrows down which stream is too large, and that stream is then no longer
        // read.
        this.urgent = true;
        return this.readDue(toConfirm);
      });
  }

  /** The time by the server's clock. */
  now(): number {
    return this.machine.clock.now() + this.skew;
  }

  nameOf(id: string): string {
    return this.reported.get(id)?.name ?? id;
  }

  /** Throws a `Refusal` if the agent is gone. */
  stream(id: string): AgentStream {
    const stream = this.catalogue.streams.get(id);
    if (!stream) throw new Refusal(GONE);
    return stream;
  }
}
