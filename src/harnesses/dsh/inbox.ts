import { oneLine } from '../../core/wording/text';
import { asArray, asCount, asObject, asString, type JsonObject } from '../../system/json';
import { isMail, senderKind, textOf, type SessionEvent } from './events';

const SHOWN_CHARACTERS = 1000;

export interface InboxMessage {
  seq: number;
  at: number;
  /** The kind of its source, such as `user` or `subagent-settled`. */
  kind: string;
  /** That kind, or the id of the session that sent it. */
  sender: string;
  /** It waits for the next step of a turn, and not for a turn of its own. */
  steers: boolean;
  /** Injected context waits here too, and wakes nobody. */
  wakes: boolean;
  /** On one line, shortened. */
  text: string;
  /** The start of its text as it was written. */
  rawText: string;
}

/** The messages that a session has yet to claim. */
export class Inbox {
  /** The message that was last taken to begin a turn. */
  claimed: InboxMessage | null = null;
  private lists: Record<string, InboxMessage[]> = {};

  get mail(): InboxMessage[] {
    return Object.values(this.lists)
      .flat()
      .filter(({ wakes }) => wakes);
  }

  splice({ data, seq, time }: SessionEvent): void {
    const { target, start, removedCount, inserted } = data;
    if (target !== 'next-turn' && target !== 'next-step') return;
    const steers = target === 'next-step';
    const added = asArray(inserted)
      .map(asObject)
      .map((message): InboxMessage => ({
        seq: seq ?? 0,
        at: time,
        kind: senderKind(message),
        sender: senderOf(message),
        steers,
        wakes: !steers || isMail(message),
        text: oneLine(textOf(message, 'text', ' '), SHOWN_CHARACTERS),
        // The copy frees the long string that a slice would keep alive.
        rawText: structuredClone(textOf(message).slice(0, 2 * SHOWN_CHARACTERS)),
      }));
    const list = (this.lists[target] ??= []);
    const [removed] = list.splice(asCount(start) ?? 0, asCount(removedCount) ?? 0, ...added);
    if (removed && !steers) this.claimed = removed;
  }

  clear(): void {
    this.lists = {};
  }
}

export function senderOf(message: JsonObject): string {
  const { senderSessionId, senderId } = asObject(message.source);
  return asString(senderSessionId) ?? asString(senderId) ?? senderKind(message);
}
