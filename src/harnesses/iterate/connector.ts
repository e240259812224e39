import type { Remote } from '../../core/model/settings';
import { eachLineOnce, type Log } from '../../system/log';
import type { Machine } from '../../system/machine';
import { Connection, ConnectionLost, TokenRejected } from './connection';
import { tokenFor } from './logins';

const JUMP_MS = 5000;
const BACKOFF_RANGE_MS = [250, 30_000] as const;

/** Keeps one connection to a deployment, and reconnects with backoff. */
export class Connector {
  private last: {
    current: Connection;
    token: string;
    openedAt: number;
    clockOffset: number;
  } | null = null;
  /** The last connection that was logged as working. */
  private confirmed: Connection | null = null;
  /** Replaced at each success, so that one outage logs each of its reasons once. */
  private outageLog: Log;
  private closed = false;
  private backoffMs: number = BACKOFF_RANGE_MS[0];

  constructor(
    private readonly remote: Remote,
    private readonly machine: Machine,
    private readonly onLost: () => void,
  ) {
    this.outageLog = eachLineOnce(machine.log);
  }

  get isOpen(): boolean {
    return this.last?.current.lost === null;
  }

  /** Returns the connection, or throws why there is none. `urgent` skips the backoff. */
  open(urgent: boolean): Connection {
    const { last, remote } = this;
    const { clock, env } = this.machine;
    if (this.closed) throw new ConnectionLost('it is no longer being watched');
    const now = clock.now();
    const clockOffset = now - clock.elapsed();
    // After a sleep or a change of clock the connection's skew is wrong, and every deadline would
    // look missed.
    const jumped = last !== null && Math.abs(clockOffset - last.clockOffset) > JUMP_MS;
    if (jumped) last.current.close();
    if (last && !last.current.lost) return last.current;
    const token = tokenFor(remote, env, now);
    if (last?.current.lost && token === last.token) {
      const waited = Math.abs(now - last.openedAt);
      if (!urgent && (last.current.lost instanceof TokenRejected || waited < this.backoffMs))
        throw last.current.lost;
      // Only a connection that lasted resets the backoff, since a server may accept each one and
      // drop it.
      this.backoffMs =
        waited > 2 * BACKOFF_RANGE_MS[1]
          ? BACKOFF_RANGE_MS[0]
          : Math.min(this.backoffMs * 2, BACKOFF_RANGE_MS[1]);
    }
    if (last) {
      this.logLoss(last.current);
      this.outageLog.info(`${remote.address}: reconnecting`);
    }
    const current: Connection = new Connection(remote.address, token, clock, () => {
      if (current === this.last?.current) this.logLoss(current);
      this.onLost();
    });
    this.last = { current, token, openedAt: now, clockOffset };
    return current;
  }

  /** Logs that a connection works, which is known only once a call on it has succeeded. */
  confirm(connection: Connection): void {
    if (connection === this.confirmed) return;
    this.confirmed = connection;
    this.outageLog = eachLineOnce(this.machine.log);
    this.machine.log.info(`${this.remote.address}: connected`);
  }

  close(): void {
    this.closed = true;
    this.last?.current.close();
  }

  private logLoss({ lost }: Connection): void {
    if (lost && !this.closed)
      this.outageLog.warn(`${this.remote.address}: not connected: ${lost.message}`);
  }
}
