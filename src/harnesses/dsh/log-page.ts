/** dsh has no driver.log, so the end of the session's own log stands in for it. */

import { asArray, asObject, asString } from '../../system/json';
import type { LoggedEvent } from '../kit/log-page';
import type { PagedRow } from '../kit/pages';
import {
  callsOf,
  eventsOf,
  isChunk,
  isMail,
  messageOf,
  resultsOf,
  senderKind,
  streamedText,
  textOf,
  type SessionEvent,
} from './events';

/** Bookkeeping, and copies of what another event shows. */
const UNINTERESTING =
  /^(session$|step\/|tool\/call|request\/context|session\/title|system\/message|permission\/|sandbox\/|approval\/policy)/;

export function logEvents(rows: Iterable<PagedRow>): LoggedEvent[] {
  const events: LoggedEvent[] = [];
  let streamed: LoggedEvent | null = null;
  for (const event of eventsOf(rows)) {
    if (isChunk(event)) {
      streamed ??= { time: event.time, kind: 'unfinished reply', text: '' };
      streamed.text += streamedText(event);
      continue;
    }
    if (UNINTERESTING.test(event.type)) continue;
    if (streamed?.text && event.type !== 'assistant/message') events.push(streamed);
    streamed = null;
    const text = describe(event);
    if (text !== null) events.push({ time: event.time, kind: event.type, text });
  }
  if (streamed?.text) events.push(streamed);
  return events;
}

function describe(event: SessionEvent): string | null {
  const { type, data } = event;
  const message = messageOf(event);
  switch (type) {
    case 'user/message':
      return isMail(message)
        ? textOf(message, 'text', '\n')
        : `(context from ${senderKind(message)})`;
    case 'assistant/message':
      return [
        textOf(message),
        ...callsOf(message).map((call) => `→ ${call.name} ${call.arguments}`),
      ].join('\n');
    case 'tool/result':
      return resultsOf(message)
        .map(({ text, failed }) => (failed ? `(failed) ${text}` : text))
        .join('\n');
    case 'agent/inbox/spliced': {
      const inserted = asArray(data.inserted).map(asObject).filter(isMail);
      return inserted.length > 0
        ? `queued: ${inserted.map((mail) => textOf(mail, 'text', ' ')).join('\n')}`
        : null;
    }
    case 'request/header':
      return `${asString(data.reason) ?? ''} ${JSON.stringify(asObject(data.header).config ?? {})}`;
    case 'turn/end':
      return JSON.stringify(data.reason ?? {});
    default:
      return JSON.stringify(data);
  }
}
