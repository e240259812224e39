/** What the tooltip adds for an iterate agent: its birth, its config, and what was odd. */

import {
  countOf,
  formatDuration,
  formatSeconds,
  formatTime,
  oneLine,
} from '../../core/wording/text';
import type { AgentFold } from './fold';
import { LATE_AFTER_MS, isCompacting, type TurnPhase } from './turn-phase';

/**
 * Says how long further messages have delayed a reply. It predicts nothing, since servers differ in
 * this.
 */
export function delayNote(
  { loop, config }: AgentFold,
  phase: TurnPhase,
  now: number,
): string | null {
  const { queuedMail } = loop;
  if (phase.kind !== 'held' || !queuedMail || queuedMail.count < 2) return null;
  if (now <= queuedMail.since + loop.waitMs(config) + LATE_AFTER_MS) return null;
  return `Its reply has been put off for ${formatDuration(now - queuedMail.since)}, since the first of ${countOf(queuedMail.count, 'message')}. Send no more: each may delay it further.`;
}

export function streamNotes(fold: AgentFold, phase: TurnPhase, now: number): string[] {
  const unstarted =
    phase.kind === 'late' && [...fold.scripts.values()].some(({ started }) => !started);
  return [
    delayNote(fold, phase, now),
    isCompacting(fold, now) && phase.kind !== 'streaming' ? 'It is probably compacting.' : null,
    unstarted ? 'Its script never started.' : null,
    defaultsNote(fold),
    fold.skippedPatch?.text ?? null,
    timeline(fold),
    configNote(fold),
  ].filter((note) => note !== null);
}

function defaultsNote({
  birth: { heldAt, releasedAt, firstRequestAt },
  promptSupersededAt,
}: AgentFold): string | null {
  if (
    heldAt === null ||
    firstRequestAt === null ||
    (releasedAt !== null && releasedAt <= firstRequestAt)
  )
    return null;
  const prompt = promptSupersededAt === null ? '' : ', and replaced its system prompt';
  const healing =
    releasedAt === null
      ? 'No overrides have healed it yet.'
      : `Later overrides healed it${prompt}.`;
  return `Its first turn went out on platform defaults, before the worker finished. ${healing}`;
}

function timeline({
  birth: { createdAt, heldAt, releasedAt, firstRequestAt },
}: AgentFold): string | null {
  if (createdAt === null) return null;
  const milestones = Object.entries({ released: releasedAt, 'first request': firstRequestAt })
    .flatMap(([label, time]) => (time === null ? [] : [{ label, time }]))
    .sort((a, b) => a.time - b.time)
    .map(({ label, time }) => `${label} after ${formatSeconds(time - createdAt)}`);
  const hold = heldAt !== null && releasedAt === null ? ['not released'] : [];
  return `${[`Born ${formatTime(createdAt)}`, ...milestones, ...hold].join('; ')}.`;
}

function configNote({ config, generation }: AgentFold): string {
  const settings = [
    oneLine(config['llm.model']),
    `debounce ${formatSeconds(config.llmRequestDebounceMs)}`,
    `expiry ${formatSeconds(config.llmRequestExpiryMs)}`,
    countOf(config['llmRequestRetryPolicy.maxAttempts'], 'attempt'),
    countOf(config.maxAutonomousTurns, 'autonomous turn'),
    ...(generation === 'A' ? [`response parsing ${config.interpretResponses ? 'on' : 'off'}`] : []),
  ];
  return `Config: ${settings.join(', ')}.`;
}
