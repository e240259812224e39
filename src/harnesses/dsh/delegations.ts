import { asObject, asString } from '../../system/json';
import { callsOf, inputOf, messageOf, senderKind, type SessionEvent } from './events';
import { senderOf } from './inbox';

/** What a session's log says of its children. */
export class Delegations {
  /** When it was told that a continuable child had ended, by the child's id. */
  readonly settledAt = new Map<string, number>();
  /** The labels of children that it started in the background. Such a call returns at once. */
  readonly inBackground = new Set<string | null>();
  /** When it made its newest calls. */
  calledAt = 0;
  hasResults = false;

  take(event: SessionEvent): void {
    const { type, surface, time } = event;
    if (surface !== 'append') return;
    const message = messageOf(event);
    if (type === 'tool/result') this.hasResults = true;
    if (senderKind(message) === 'subagent-settled') this.settledAt.set(senderOf(message), time);
    for (const call of callsOf(message)) {
      this.calledAt = time;
      if (!call.arguments.includes('"run_in_background"')) continue;
      const input = asObject(inputOf(call));
      if (input.run_in_background === true && 'prompt' in input)
        this.inBackground.add(asString(input.description));
    }
  }
}
