import { newWebSocketRpcSession } from 'capnweb';
import { WebSocket } from 'ws';
import type { Clock } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { RECORD_LIMIT } from '../../system/files';
import { asArray, asObject, asString } from '../../system/json';
import { socketUrl } from './address';
import type { Generation } from './events';

const CALL_TIMEOUT_MS = 15_000;
/** A `Date` header counts whole seconds and takes a moment to arrive. */
const NEGLIGIBLE_SKEW_MS = 3000;
const REJECTED_TOKEN =
  /invalid auth|unauthori[sz]ed|unauthenticated|token (has )?expired|(invalid|expired) token/i;
const MISSING_METHOD = /is not a function|not implemented|no such method|of undefined/i;

/** The connection is over, so nothing is known of a call that was in flight. */
export class LinkLost extends Error {}
/** Trying again with the same token would be useless. */
export class TokenRejected extends LinkLost {}

export function isMissingMethod(error: unknown): boolean {
  return !(error instanceof LinkLost) && MISSING_METHOD.test(errorMessage(error));
}

export interface Stub {
  [Symbol.dispose](): void;
}

interface Root {
  authenticate(credential: object): Session & Promise<unknown>;
}

interface Session {
  projects: { list(): Promise<unknown>; get(id: string): unknown };
}

export interface ProjectRow {
  id: string;
  slug: string;
  generation: Generation;
}

/** One authenticated Cap'n Web connection. It is never reopened: a new link takes its place. */
export class Link {
  /** How far the server's clock is ahead of ours. */
  skew = 0;
  lost: LinkLost | null = null;
  private readonly socket: WebSocket;
  private readonly session: Session & Promise<unknown>;

  constructor(
    address: string,
    private readonly token: string,
    clock: Clock,
    onLost: () => void,
  ) {
    // capnweb reads the global's constants even when it is handed a socket.
    Object.assign(globalThis, 'WebSocket' in globalThis ? {} : { WebSocket });
    this.socket = new WebSocket(socketUrl(address), {
      handshakeTimeout: CALL_TIMEOUT_MS,
      maxPayload: RECORD_LIMIT,
    })
      .on('upgrade', ({ headers }) => {
        const skew = Date.parse(headers.date ?? '') - clock.now();
        if (Math.abs(skew) > NEGLIGIBLE_SKEW_MS) this.skew = skew;
      })
      .on('error', (error) =>
        this.close(
          new LinkLost(`the connection failed (${error.message || String(asObject(error).code)})`),
        ),
      )
      .on('close', () => {
        this.close(new LinkLost('the connection was closed'));
        onLost();
      });
    const root = newWebSocketRpcSession(this.socket as never) as unknown as Root;
    this.session = root.authenticate({ type: 'bearer', token });
  }

  /** Rows tell the generations apart. */
  async projects(): Promise<ProjectRow[]> {
    const unsupported = new LinkLost('this generation of iterate is not supported');
    const rows = await this.call(async () => {
      await this.session;
      return this.session.projects.list();
    }).catch((error: unknown) => {
      throw error instanceof LinkLost
        ? error
        : new LinkLost(`it is not supported, or refused the login (${errorMessage(error)})`);
    });
    if (!Array.isArray(rows)) throw unsupported;
    return asArray(rows)
      .map(asObject)
      .map((row) => {
        const [id, slug] = [asString(row.id), asString(row.slug)];
        const generation = 'deploymentStatus' in row ? 'A' : 'orgId' in row ? 'B' : null;
        if (id === null || slug === null || generation === null) throw unsupported;
        return { id, slug, generation };
      });
  }

  project(id: string): unknown {
    return this.session.projects.get(id);
  }

  /** A server that does not answer in time is taken to be gone. Errors never carry the token. */
  async call<T>(request: () => Promise<T>): Promise<T> {
    if (this.lost) throw this.lost;
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_, reject) => {
      timer = setTimeout(
        () => reject(this.close(new LinkLost('the server stopped answering'))),
        CALL_TIMEOUT_MS,
      );
    });
    try {
      return await Promise.race([request(), silence]);
    } catch (error) {
      throw this.translate(errorMessage(error).replaceAll(this.token, '<token>'));
    } finally {
      clearTimeout(timer);
    }
  }

  /** Returns the first reason given. */
  close(reason = new LinkLost('the connection was closed')): LinkLost {
    if (!this.lost) {
      this.lost = reason;
      this.socket.terminate();
    }
    return this.lost;
  }

  private translate(message: string): Error {
    if (REJECTED_TOKEN.test(message) && !this.lost)
      this.close(new TokenRejected(`the token is wrong or has expired (${message})`));
    return this.lost ?? new Error(message);
  }
}
