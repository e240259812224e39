import type { Outcome } from '../model/outcome';
import type { RevivalRequest } from './plan';

/** What to offer the person after an outcome. */
export type NextStep =
  | { kind: 'none' }
  /** The message can be given only on the harness's own page. */
  | { kind: 'open-page'; page: string }
  | { kind: 'revive-parent'; parent: string }
  | { kind: 'resume-in-terminal' }
  /** It was withheld, and the same request with `override` would go ahead. */
  | { kind: 'insist'; override: Pick<RevivalRequest, 'evenIfAlreadySent' | 'evenIfItWontHelp'> }
  /** Something was sent or started, so trying again could do it twice. */
  | { kind: 'read-log' }
  | { kind: 'try-again' };

export function nextStepAfter({
  kind,
  reason,
  delivery,
  resumed,
  page,
  parent,
  terminal,
}: Outcome): NextStep {
  if (page !== undefined) return { kind: 'open-page', page };
  if (parent !== undefined) return { kind: 'revive-parent', parent };
  if (terminal) return { kind: 'resume-in-terminal' };
  if (kind === 'withheld') {
    const isCopy = reason === 'still-queued' || reason === 'may-have-been-sent';
    const override = isCopy ? { evenIfAlreadySent: true } : { evenIfItWontHelp: true };
    return { kind: 'insist', override };
  }
  if (kind !== 'failed' && kind !== 'unconfirmed') return { kind: 'none' };
  return { kind: delivery !== 'none' || resumed ? 'read-log' : 'try-again' };
}
