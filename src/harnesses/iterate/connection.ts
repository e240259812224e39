import { newWebSocketRpcSession } from 'capnweb';
import { WebSocket } from 'ws';
import type { Clock } from '../../system/clock';
import { errorCode, errorMessage } from '../../system/errors';
import { asArray, asObject, asString } from '../../system/json';
import { RECORD_LIMIT, tooLarge } from '../../system/read';
import { socketUrl } from './address';
import { explainConnectionError } from './connection-errors';
import type { Generation } from './events';

const CALL_TIMEOUT_MS = 15_000;
/**
 * A smaller difference between the clocks is ignored, since a `Date` header counts whole seconds
 * and arrives late.
 */
const NEGLIGIBLE_SKEW_MS = 3000;
const REJECTED_TOKEN =
  /invalid auth|unauthori[sz]ed|unauthenticated|token (has )?expired|(invalid|expired) token/i;

/** The connection is over, so nothing is known of a call that was in flight. */
export class ConnectionLost extends Error {}
/** The server rejected the token, so trying again with it would be useless. */
export class TokenRejected extends ConnectionLost {}
/** This call was rejected for its token, so it had no effect. */
export class CallUnauthorised extends TokenRejected {}

/** The server sent a message over the size limit, which ends the connection. */
export class AnswerTooLarge extends ConnectionLost {}

/** Whether the server has no such method, and so did nothing. */
export function isMissingMethod(method: string, error: unknown): boolean {
  const missing = new RegExp(
    `${method}'? is not a function|of undefined \\(reading '${method}'\\)`,
  );
  return !(error instanceof ConnectionLost) && missing.test(errorMessage(error));
}

/** No answer came, so the call may or may not have been carried out. */
class NoAnswer extends Error {}

/** Whether the server gave no answer to a call, which may therefore still take effect. */
export function isUnanswered(error: unknown): boolean {
  return error instanceof ConnectionLost || error instanceof NoAnswer;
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

/** One authenticated Cap'n Web connection. It is never reopened: a new one takes its place. */
export class Connection {
  /** How far the server's clock is ahead of ours. */
  skew = 0;
  lost: ConnectionLost | null = null;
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
          errorCode(error) === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH'
            ? new AnswerTooLarge(tooLarge(RECORD_LIMIT, 'an answer').message)
            : new ConnectionLost(`the connection failed: ${explainConnectionError(error)}`),
        ),
      )
      .on('close', () => {
        this.close(new ConnectionLost('the connection was closed'));
        onLost();
      });
    const root = newWebSocketRpcSession(this.socket as never, undefined, {
      // capnweb's own limit is lower, and ends the session without saying which answer was too large.
      limits: { maxMessageSize: RECORD_LIMIT },
    }) as unknown as Root;
    this.session = root.authenticate({ type: 'bearer', token });
  }

  /** Lists the login's projects. The fields of each row tell its generation. */
  async projects(): Promise<ProjectRow[]> {
    const unsupported = new ConnectionLost('this generation of iterate is not supported');
    const rows = await this.callOrClose(async () => {
      await this.session;
      return this.session.projects.list();
    }).catch((error: unknown) => {
      throw error instanceof ConnectionLost
        ? error
        : new ConnectionLost(`it is not supported, or refused the login (${errorMessage(error)})`);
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

  /**
   * Makes a call to one project. If it hangs or is unauthorised, listing the projects tests whether
   * the whole connection is at fault.
   */
  async call<T>(request: () => Promise<T>): Promise<T> {
    try {
      return await this.attempt(request);
    } catch (error) {
      if (this.lost) throw error;
      if (error instanceof NoAnswer) await this.projects();
      else if (REJECTED_TOKEN.test(errorMessage(error)))
        await this.projects().catch((lost: unknown) => {
          throw lost instanceof TokenRejected ? new CallUnauthorised(lost.message) : lost;
        });
      throw error;
    }
  }

  private async callOrClose<T>(request: () => Promise<T>): Promise<T> {
    try {
      return await this.attempt(request);
    } catch (error) {
      const message = errorMessage(error);
      if (error instanceof NoAnswer) this.close(new ConnectionLost(message));
      if (REJECTED_TOKEN.test(message))
        this.close(new TokenRejected(`the token is wrong or has expired (${message})`));
      throw this.lost ?? error;
    }
  }

  /** Makes a call with a time limit, and removes the token from any error. */
  private async attempt<T>(request: () => Promise<T>): Promise<T> {
    if (this.lost) throw this.lost;
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new NoAnswer('the server did not answer')), CALL_TIMEOUT_MS);
    });
    try {
      return await Promise.race([request(), timeout]);
    } catch (error) {
      throw this.reasonFor(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Closes the connection, and returns the first reason that was given for closing it. */
  close(reason = new ConnectionLost('the connection was closed')): ConnectionLost {
    if (!this.lost) {
      this.lost = reason;
      this.socket.terminate();
    }
    return this.lost;
  }

  private reasonFor(error: unknown): Error {
    return (
      this.lost ??
      (error instanceof NoAnswer
        ? error
        : new Error(errorMessage(error).replaceAll(this.token, '<token>')))
    );
  }
}
