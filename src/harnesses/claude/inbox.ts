/** Posts a message to a live process, through the socket that its own registry entry names. */

import { connect } from 'node:net';
import { isAbsolute } from 'node:path';
import { finished } from 'node:stream/promises';
import { Refusal } from '../../core/model/harness';
import { systemReason } from '../../system/errors';
import { statOf } from '../../system/files';
import type { Holder } from './registry';

const TIMEOUT_MS = 10_000;

/** Returns the path of a holder's socket. Throws a `Refusal` if it has none of this user's. */
export function inboxOf({ pid, socket }: Holder): string {
  const stats = socket !== null && isAbsolute(socket) ? statOf(socket) : null;
  if (socket !== null && stats?.isSocket() && stats.uid === process.getuid?.()) return socket;
  throw new Refusal(
    `It is open in process ${pid}, which takes no messages from outside. Type it there.`,
  );
}

/** The process sends no acknowledgement, so only its transcript shows whether it took the message. */
export async function post(path: string, content: string): Promise<void> {
  const socket = connect({ path, signal: AbortSignal.timeout(TIMEOUT_MS) });
  let queued: 'unknown' | false = false;
  socket.once('connect', () => (queued = 'unknown'));
  try {
    socket.end(`${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
    await finished(socket, { readable: false });
  } catch (error) {
    throw new Refusal(`Its process did not take the message: ${systemReason(error)}.`, { queued });
  } finally {
    socket.destroy();
  }
}
