import type { Machine } from '../../system/machine';
import type { Catalogue } from '../kit/catalogue';
import type { SessionFold } from './fold';
import type { LaunchFlags } from './launch-flags';
import type { ClaudeLiveness } from './liveness';

/** The parts of one source that its sender and its actions share. */
export interface Parts {
  home: string;
  machine: Machine;
  catalogue: Catalogue<SessionFold>;
  liveness: ClaudeLiveness;
  launchFlags: LaunchFlags;
}
