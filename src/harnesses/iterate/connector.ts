import type { Remote } from '../../core/model/settings';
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
  private closed = false;
  private backoffMs: number = BACKOFF_RANGE_MS[0];

  constructor(
    private readonly remote: Remote,
    private readonly machine: Machine,
    private readonly onLost: () => void,
  ) {}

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
    this.last = {
      current: new Connection(remote.address, token, clock, this.onLost),
      token,
      openedAt: now,
      clockOffset,
    };
    return this.last.current;
  }

  close(): void {
    this.closed = true;
    this.last?.current.close();
  }
}
