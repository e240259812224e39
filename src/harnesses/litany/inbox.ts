import { join } from 'node:path';
import { unreadable } from '../../core/quote';
import type { Quote } from '../../core/vocabulary';
import { listNames, readHead, statOf } from '../../system/files';
import { parseMail } from './entries';

const HEADER_BYTES = 2048;

export interface WaitingMail {
  path: string;
  /** `user`, or an agent's id. */
  sender: string;
  senderName: string | null;
  /** How the child that sent it ended, if it is a child's result. */
  epitaph: string | null;
  at: number;
  damage: Quote | null;
}

/** Oldest first. A deposit in progress has a dotted name, and is not mail yet. */
export function readInbox(inbox: string): WaitingMail[] {
  return (listNames(inbox) ?? [])
    .flatMap((name) => {
      const sender = /^([^.].*)-\d+\.md$/.exec(name)?.[1];
      return (sender && readMail(inbox, name, sender)) || [];
    })
    .sort((a, b) => a.at - b.at);
}

/** Null if it has been delivered since the listing. */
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
      at: file.modifiedAt,
      damage: null,
    };
  } catch (error) {
    const at = statOf(inbox)?.mtimeMs ?? 0;
    return { path, sender, senderName: null, epitaph: null, at, damage: unreadable(path, error) };
  }
}
