import type { Remote } from '../../core/model/settings';
import type { Machine } from '../../system/machine';
import { Link, LinkLost, TokenRejected } from './link';
import { tokenFor } from './logins';

const JUMP_MS = 5000;
const BACKOFF_RANGE_MS = [250, 30_000] as const;

/** Keeps one link to a deployment, redialling with backoff. */
export class Dialler {
  private link: { current: Link; token: string; dialledAt: number; setting: number } | null = null;
  private closed = false;
  private backoffMs: number = BACKOFF_RANGE_MS[0];

  constructor(
    private readonly remote: Remote,
    private readonly machine: Machine,
    private readonly onLost: () => void,
  ) {}

  get isOpen(): boolean {
    return this.link?.current.lost === null;
  }

  /** Throws why there is none. `urgent` does not wait out the backoff. */
  open(urgent: boolean): Link {
    const { link, remote } = this;
    const { clock, env } = this.machine;
    if (this.closed) throw new LinkLost('it is no longer being watched');
    const now = clock.now();
    const setting = now - clock.elapsed();
    // After a sleep or a change of clock, the link's skew is wrong and every deadline would look missed.
    const jumped = link !== null && Math.abs(setting - link.setting) > JUMP_MS;
    if (jumped) link.current.close();
    if (link && !link.current.lost) return link.current;
    const token = tokenFor(remote, env, now);
    if (link?.current.lost && token === link.token) {
      const waited = Math.abs(now - link.dialledAt);
      if (!urgent && (link.current.lost instanceof TokenRejected || waited < this.backoffMs))
        throw link.current.lost;
      // A link that lasted starts the backoff afresh; one that a server accepts and drops does not.
      this.backoffMs =
        waited > 2 * BACKOFF_RANGE_MS[1]
          ? BACKOFF_RANGE_MS[0]
          : Math.min(this.backoffMs * 2, BACKOFF_RANGE_MS[1]);
    }
    this.link = {
      current: new Link(remote.address, token, clock, this.onLost),
      token,
      dialledAt: now,
      setting,
    };
    return this.link.current;
  }

  close(): void {
    this.closed = true;
    this.link?.current.close();
  }
}
