/** Talks to the app-server that Codex's terminal UIs share, over the socket that their home names. */

import { on, once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { WebSocket } from 'ws';
import { Refusal } from '../../core/model/harness';
import { Countdown } from '../../system/clock';
import { errorCode, errorMessage } from '../../system/errors';
import { isOwnSocket, realPath } from '../../system/files';
import { asArray, asObject, asString, parseObject, type JsonObject } from '../../system/json';
import { RECORD_LIMIT } from '../../system/read';

const SOCKET = join('app-server-control', 'app-server-control.sock');
const CLIENT = { name: 'foundling', version: '1' };
const STATUS_TIMEOUT_MS = 1000;
const ACTION_TIMEOUT_MS = 15_000;

/** What the daemon is doing with a thread that it has loaded. */
export type DaemonStatus = 'idle' | 'active' | 'approval' | 'question';

type Call = (method: string, params: object) => Promise<JsonObject>;

/** The daemon answered a call with an error, and so did nothing. */
class Declined extends Error {}

export class Daemon {
  constructor(private readonly home: string) {}

  /**
   * Returns the status of those threads that it has loaded; it knows nothing of another process's.
   * Rejects if a daemon listens and gives no answer.
   */
  async statuses(ids: readonly string[], patient = false): Promise<Map<string, DaemonStatus>> {
    const statuses = new Map<string, DaemonStatus>();
    if (ids.length === 0 || this.socketPath() === null) return statuses;
    await this.session(patient ? ACTION_TIMEOUT_MS : STATUS_TIMEOUT_MS, async (call) => {
      for (const threadId of ids) {
        const answer = await call('thread/read', { threadId }).catch(ignoreDeclined);
        const status = statusOf(asObject(asObject(answer.thread).status));
        if (status) statuses.set(threadId, status);
      }
    }).catch(ignoreLeftoverSocket);
    return statuses;
  }

  /** Starts a turn that outlives the connection, or steers the message into the one that is running. */
  async startTurn(threadId: string, text: string): Promise<void> {
    await this.act('take the message', 'turn/start', { threadId, input: [{ type: 'text', text }] });
  }

  async interrupt(threadId: string, turnId: string | null): Promise<void> {
    await this.act(`interrupt ${threadId}`, 'turn/interrupt', { threadId, turnId });
  }

  private async act(deed: string, method: string, params: object): Promise<void> {
    await this.session(ACTION_TIMEOUT_MS, (call) => call(method, params)).catch(
      (error: unknown) => {
        const queued = !(error instanceof Declined) && 'unknown';
        throw new Refusal(`Codex's daemon did not ${deed}: ${errorMessage(error)}`, { queued });
      },
    );
  }

  /** The home holds a link, since a socket's own path must be short. Another user's is not used. */
  private socketPath(): string | null {
    const path = realPath(join(this.home, SOCKET));
    return isOwnSocket(path) ? path : null;
  }

  /** Connects only for as long as `use` runs, since the daemon keeps threads loaded for its clients. */
  private async session<T>(timeoutMs: number, use: (call: Call) => Promise<T>): Promise<T> {
    const path = this.socketPath();
    if (path === null) throw new Declined('its socket is gone');
    const socket = new WebSocket('ws://localhost/', {
      createConnection: () => connect(path),
      perMessageDeflate: false,
      maxPayload: RECORD_LIMIT,
    });
    const ended = new AbortController();
    const { signal } = ended;
    const countdown = new Countdown(timeoutMs, () => ended.abort());
    countdown.start();
    socket.on('error', () => undefined).on('close', () => ended.abort());
    let lastId = 0;
    const call: Call = async (method, params) => {
      const id = ++lastId;
      const messages = on(socket, 'message', { signal });
      socket.send(JSON.stringify({ id, method, params }));
      for await (const [data] of messages) {
        const message = parseObject(String(data));
        if (message.id !== id || 'method' in message) continue;
        if (!message.error) return asObject(message.result);
        throw new Declined(asString(asObject(message.error).message) ?? 'it gave no reason');
      }
      throw new Error('it gave no answer');
    };
    try {
      await once(socket, 'open', { signal });
      await call('initialize', { clientInfo: CLIENT });
      socket.send(JSON.stringify({ method: 'initialized' }));
      return await use(call);
    } catch (error) {
      throw errorCode(error) === 'ABORT_ERR' ? new Error('it gave no answer') : error;
    } finally {
      countdown.cancel();
      socket.terminate();
    }
  }
}

function statusOf({ type, activeFlags }: JsonObject): DaemonStatus | null {
  if (type === 'idle' || type === 'systemError') return 'idle';
  if (type !== 'active') return null;
  const flags = asArray(activeFlags);
  if (flags.includes('waitingOnApproval')) return 'approval';
  return flags.includes('waitingOnUserInput') ? 'question' : 'active';
}

function ignoreDeclined(error: unknown): JsonObject {
  if (error instanceof Declined) return {};
  throw error;
}

/** A daemon that was killed leaves its socket behind. */
function ignoreLeftoverSocket(error: unknown): void {
  if (errorCode(error) !== 'ECONNREFUSED') throw error;
}
