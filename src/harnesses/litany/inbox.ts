import { join } from 'node:path';
import type { QueuedMessage } from '../../core/model/harness';
import type { Quote } from '../../core/model/vocabulary';
import { ifReadable, listNames, statOf } from '../../system/files';
import { readHead } from '../../system/read';
import { unreadable } from '../kit/quote';
import { parseMail } from './entries';

const HEADER_BYTES = 2048;
const QUEUED_BYTES = 8192;

/** The sender of whatever a person writes. */
export const PERSON = 'user';

export interface WaitingMail {
  path: string;
  /** `user`, or an agent's id. */
  sender: string;
  senderName: string | null;
  /** How the child that sent it ended, if it is a child's result. */
  epitaph: string | null;
  /** The commit at which it ended. */
  terminalRef: string | null;
  at: number;
  whyUnreadable: Quote | null;
}

/** Reads the waiting mail, oldest first. It skips dot files, which are still being written. */
export function readInbox(inbox: string): WaitingMail[] {
  return (listNames(inbox) ?? [])
    .flatMap((name) => {
      const sender = /^([^.].*)-\d+\.md$/.exec(name)?.[1];
      return (sender && readMail(inbox, name, sender)) || [];
    })
    .sort((a, b) => a.at - b.at);
}

export function readQueuedMessages(inbox: string): QueuedMessage[] {
  return readInbox(inbox).flatMap(({ path, at }) => {
    const file = ifReadable(() => readHead(path, QUEUED_BYTES));
    return file ? [{ text: parseMail(file.text).body, at }] : [];
  });
}

/** Reads a message's header. Null if the message has been delivered since the listing. */
function readMail(inbox: string, name: string, sender: string): WaitingMail | null {
  const path = join(inbox, name);
  try {
    const file = readHead(path, HEADER_BYTES);
    if (!file) return null;
    const { header } = parseMail(file.text);
    return {
      path,
      sender,
      senderName: header.get('from_name') ?? null,
      epitaph: header.get('epitaph') ?? null,
      terminalRef: header.get('terminal_ref') ?? null,
      at: file.modifiedAt,
      whyUnreadable: null,
    };
  } catch (error) {
    const at = statOf(inbox)?.mtimeMs ?? 0;
    return {
      path,
      sender,
      senderName: null,
      epitaph: null,
      terminalRef: null,
      at,
      whyUnreadable: unreadable(path, error),
    };
  }
}
