/** The two things that Foundling writes to a stream, each at most once, and what is known if one fails. */

import { randomUUID } from 'node:crypto';
import { Refusal } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import { RELEASED_DEBOUNCE_MS } from './config';
import { CallUnauthorised, isUnanswered, isMissingMethod } from './connection';
import { roleOf, type StreamEvent } from './events';
import type { AgentStream } from './stream';

type Reconnect = () => Promise<void>;

interface Write {
  perform(): Promise<void>;
  /** It carries a key, so performing it again adds nothing. */
  repeatable: boolean;
  isItsEvent(event: StreamEvent): boolean;
}

/** How a failure begins when the write certainly did not happen, and when it may have. */
interface ErrorPrefixes {
  notDone: string;
  unconfirmed: string;
}

export const MESSAGE_PREFIXES: ErrorPrefixes = {
  notDone: 'The message was not sent',
  unconfirmed: 'iterate did not confirm the message',
};

export async function sendMessage(
  stream: AgentStream,
  text: string,
  reconnect: Reconnect,
): Promise<void> {
  const plain: Write = {
    perform: () => stream.project.message(stream.path, text),
    repeatable: false,
    isItsEvent: ({ type, payload }) =>
      type === 'agents/context-added' && roleOf(payload) === 'user' && payload.content === text,
  };
  if (stream.fold.generation === 'B') return writeOnce(stream, plain, MESSAGE_PREFIXES, reconnect);
  const item = { role: 'user', content: text, actor: { type: 'user', origin: 'web' } };
  try {
    await writeOnce(
      stream,
      keyedAppend(stream, 'agents/context-added', item),
      MESSAGE_PREFIXES,
      reconnect,
    );
  } catch (error) {
    if (!isMissingMethod('append', error)) throw error;
    await writeOnce(stream, plain, MESSAGE_PREFIXES, reconnect);
  }
}

export async function release(
  stream: AgentStream,
  name: string,
  reconnect: Reconnect,
): Promise<void> {
  if (!stream.fold.unreleased) throw new Refusal(`${name} has been released already.`);
  const patch = { config: { llmRequestDebounceMs: RELEASED_DEBOUNCE_MS } };
  const prefixes = {
    notDone: `${name} was not released`,
    unconfirmed: `${name} may or may not have been released, and it is safe to try again`,
  };
  await writeOnce(stream, keyedAppend(stream, 'agent/configured', patch), prefixes, reconnect);
}

export function requireConnection({ project }: AgentStream, { notDone }: ErrorPrefixes): void {
  if (!project.isConnected)
    throw new Refusal(`${notDone}: Foundling is not connected to its deployment.`);
}

function keyedAppend(stream: AgentStream, type: string, payload: object): Write {
  const key = `foundling:${randomUUID()}`;
  return {
    perform: () => stream.project.append(stream.path, type, payload, key),
    repeatable: true,
    isItsEvent: (event) => event.key === key,
  };
}

/** Returns once the event is known to be in the stream. Otherwise the `Refusal` says whether it may be. */
async function writeOnce(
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

  /** A server can fail after it has committed, so an error alone proves nothing. */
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
