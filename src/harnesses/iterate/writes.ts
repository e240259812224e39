/** Writes an event to a stream at most once, and finds out whether a failed write took effect. */

import { randomUUID } from 'node:crypto';
import { Refusal } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import { CallUnauthorised, isUnanswered } from './connection';
import type { StreamEvent } from './events';
import type { AgentStream } from './stream';

export type Reconnect = () => Promise<void>;

export interface Write {
  perform(): Promise<void>;
  /** It carries a key, so performing it again adds nothing. */
  repeatable: boolean;
  isItsEvent(event: StreamEvent): boolean;
}

/** How the error message begins when the write certainly did not happen, and when it may have. */
interface ErrorPrefixes {
  notDone: string;
  unconfirmed: string;
}

export function requireConnection({ project }: AgentStream, { notDone }: ErrorPrefixes): void {
  if (!project.isConnected)
    throw new Refusal(`${notDone}: Foundling is not connected to its deployment.`);
}

export function keyedAppend(stream: AgentStream, type: string, payload: object): Write {
  const key = `foundling:${randomUUID()}`;
  return {
    perform: () => stream.project.append(stream.path, type, payload, key),
    repeatable: true,
    isItsEvent: (event) => event.key === key,
  };
}

/** Returns once the event is known to be in the stream. Otherwise the `Refusal` says whether it may be. */
export async function writeOnce(
  stream: AgentStream,
  write: Write,
  prefixes: ErrorPrefixes,
  reconnect: Reconnect,
): Promise<void> {
  requireConnection(stream, prefixes);
  const { cursor } = stream;
  try {
    await write.perform();
  } catch (error) {
    const written = await wasWritten(error).catch(() => 'unknown' as const);
    if (written !== true) {
      const outcome = written === false ? prefixes.notDone : prefixes.unconfirmed;
      throw new Refusal(`${outcome}: ${errorMessage(error).replace(/\.$/, '')}.`, {
        queued: written,
      });
    }
  } finally {
    stream.markDirty();
  }

  /** Checks whether the write took effect, since a server can fail after it has committed. */
  async function wasWritten(error: unknown): Promise<boolean | 'unknown'> {
    if (error instanceof CallUnauthorised) return false;
    const isThere = async (): Promise<boolean> =>
      (await stream.read(cursor)).some((event) => write.isItsEvent(event));
    if (!isUnanswered(error)) return isThere();
    await reconnect();
    if (!write.repeatable) return (await isThere()) || 'unknown';
    await write.perform();
    return true;
  }
}
