import type { Machine } from '../../system/machine';
import type { Catalogue } from '../kit/catalogue';
import type { Bases } from './bases';
import type { Daemon } from './daemon';
import type { ThreadFold } from './fold';
import type { CodexLiveness } from './liveness';
import type { WidenedTurns } from './widened-turns';

/** What is known of one open `CODEX_HOME`. */
export interface Home {
  path: string;
  machine: Machine;
  catalogue: Catalogue<ThreadFold>;
  bases: Bases;
  daemon: Daemon;
  liveness: CodexLiveness;
  widenedTurns: WidenedTurns;
}
