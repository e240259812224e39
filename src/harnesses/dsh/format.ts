/** How the kit lists and folds dsh's sessions. Each is a folder, with a log for each format that it has been in. */

import { basename } from 'node:path';
import { statOf } from '../../system/files';
import type { Format } from '../kit/format';
import type { Session } from '../kit/session';
import { surfaceOf } from './events';
import { SessionFold } from './fold';
import { logsIn, versionOf } from './layout';

export type DshSession = Session<SessionFold>;

/** It is not read tail first: the inbox, the title, the window and a broken `seq` can each lie anywhere in a log. */
export const FORMAT: Format<SessionFold> = {
  classify: ({ depth }) => (depth === 1 ? 'folder' : 'session'),
  idOf: (folder) => basename(folder),
  logsIn,
  // Of two folders that hold one session, dsh writes in the one that it named, and a copy never grows.
  rank: ({ path, id, file, fold }) => [
    Number(basename(path) === id),
    versionOf(file),
    fold.nextSeq,
    -(statOf(path)?.birthtimeMs ?? 0),
  ],
  createFold: (file) => new SessionFold(versionOf(file)),
  isMessage: (row) => surfaceOf(row) !== null,
  badLines: { fatal: (fold, problem) => fold.describeBadLine(problem) },
};
