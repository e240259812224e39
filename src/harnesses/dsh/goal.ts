import { asObject, asString } from '../../system/json';
import type { SessionEvent } from './events';

/** A session's standing goal, towards which its host starts turn after turn. */
export class GoalState {
  /** `active`, `paused`, `blocked` or `complete`; null if there is no goal. */
  phase: string | null = null;
  /** Its host was starting those turns. A failed turn or a restart ends that, and leaves it `active`. */
  pursued = false;

  take({ type, data }: SessionEvent): void {
    if (type === 'goal/change') {
      this.phase = asString(asObject(data.goal).phase);
      if (data.operation !== 'edit') this.pursued = this.phase === 'active';
    }
    const failed = type === 'turn/end' && asObject(data.reason).kind !== 'completed';
    if (failed || type === 'session/end-seed') this.pursued = false;
  }

  clear(): void {
    this.phase = null;
    this.pursued = false;
  }
}
