import type { QueuedMessage, Route, Sender } from '../../core/model/harness';
import { isMissingMethod } from './connection';
import type { Deployment } from './deployment';
import { roleOf } from './events';
import type { AgentStream } from './stream';
import { keyedAppend, requireConnection, writeOnce, type Reconnect, type Write } from './writes';

const MESSAGE_PREFIXES = {
  notDone: 'The message was not sent',
  unconfirmed: 'iterate did not confirm the message',
};

/** Sends a message by appending it to the agent's stream. */
export class DeploymentSender implements Sender {
  constructor(private readonly deployment: Deployment) {}

  route(id: string): Promise<Route> {
    const { deployment } = this;
    // The executor turns what is thrown into a rejection.
    return new Promise((resolve) => {
      requireConnection(deployment.stream(id), MESSAGE_PREFIXES);
      resolve({
        send: async (text) =>
          sendMessage(deployment.stream(id), text, () => deployment.reconnect()),
      });
    });
  }

  queuedMessages(id: string): QueuedMessage[] {
    return [...this.deployment.stream(id).fold.loop.mail.values()].flatMap(({ text, time }) =>
      text === null ? [] : { text, at: time - this.deployment.skew },
    );
  }
}

/** Uses an append with an idempotency key where the server has one, since that is safe to repeat. */
async function sendMessage(stream: AgentStream, text: string, reconnect: Reconnect): Promise<void> {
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
