import type { LogView } from '../../core/model/inspection';
import { asString } from '../../system/json';
import { stretchBefore } from '../kit/entries';
import { eventPage } from '../kit/log-page';
import { isNoise, roleOf, type StreamEvent } from './events';
import type { AgentStream } from './stream';

/** The readable end of a stream, which stands in for driver.log. */
export async function logPage(stream: AgentStream, id: string, name: string): Promise<LogView> {
  const events = (await stream.read(stretchBefore(stream.checkpoints).from))
    .filter((event) => !isNoise(event))
    .map((event) => ({
      time: event.time,
      kind: `${event.offset} ${event.type}`,
      text: describe(event),
    }));
  return eventPage(name, `the stream ${id}`, events, null);
}

function describe({ type, payload }: StreamEvent): string {
  if (type === 'agents/context-added')
    return `${roleOf(payload)}: ${asString(payload.content) ?? ''}`;
  return (
    asString(payload.message) ??
    asString(payload.code) ??
    (Object.keys(payload).length > 0 ? JSON.stringify(payload) : '')
  );
}
