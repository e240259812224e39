import { join } from 'node:path';
import { ifReadable, listNames, readHead } from '../../system/files';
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
}

/** Oldest first. A deposit in progress has a dotted name, and is not mail yet. */
export function readInbox(inbox: string): WaitingMail[] {
  return (listNames(inbox) ?? [])
    .flatMap((name): WaitingMail[] => {
      const sender = /^([^.].*)-\d+\.md$/.exec(name)?.[1];
      const path = join(inbox, name);
      const file = sender ? ifReadable(() => readHead(path, HEADER_BYTES)) : null;
      if (!sender || !file) return [];
      const { header } = parseMail(file.text);
      return [
        {
          path,
          sender,
          senderName: header.get('from_name') ?? null,
          epitaph: header.get('epitaph') ?? null,
          at: file.modifiedAt,
        },
      ];
    })
    .sort((a, b) => a.at - b.at);
}
