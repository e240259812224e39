/** Whether a parent has had the outcome of a child, which then owes it nothing more. */

import { asString, parseObject } from '../../system/json';
import { callsOf, messageOf, senderKind, type SessionEvent } from './events';
import type { SessionFold } from './fold';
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
      const input = parseObject(call.arguments);
      if (input.run_in_background === true && 'prompt' in input)
        this.inBackground.add(asString(input.description));
    }
  }
}

/** Whether `parent` has been told how the newest turn of the child `id` came out. */
export function hasOutcome(parent: SessionFold, id: string, child: SessionFold): boolean {
  const { settledAt, inBackground, calledAt, hasResults } = parent.delegations;
  if (child.descriptor?.continuable) return (settledAt.get(id) ?? -1) >= child.turnStartedAt;
  // A background job that dies with its host sends no notice, so the parent must have been revived since.
  if (inBackground.has(child.descriptor?.label ?? null))
    return (child.turnOpen ? parent.resumedAt : parent.replies.newestAt) > child.changedAt;
  // No event ties a call to its child, so any open call that is no newer than the child's work may be it.
  const mayAwaitIt = parent.unanswered.length > 0 && calledAt <= child.changedAt;
  return hasResults && !mayAwaitIt;
}
