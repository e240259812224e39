import type { Outcome } from '../core/model/outcome';
import type { Agent, LeftoverProcess, SourceStatus } from '../core/model/vocabulary';
import { notesOf, remedyOf } from '../core/wording/sentences';
import { escapeCharacter } from '../core/wording/text';

/** Formats a report. Scripts depend on its shape, so fields may be added and never changed. */
function serialise(report: object): string {
  // JSON.stringify leaves these control characters as they are, and a terminal would act on them.
  return JSON.stringify({ version: 1, ...report }, null, 2).replace(
    /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g,
    escapeCharacter,
  );
}

export function statusJson(
  sources: readonly SourceStatus[],
  agents: readonly Agent[],
  leftovers: ReadonlyMap<string, readonly LeftoverProcess[]>,
): string {
  return serialise({
    sources: sources.map(({ harness, location, problem, gap, note, host }) => ({
      harness,
      location,
      problem,
      gap,
      // A gap is repeated here for scripts written before `gap` existed.
      note: [gap, note].filter(Boolean).join(' ') || null,
      host,
    })),
    agents: agents.map((agent) => agentJson(agent, leftovers.get(agent.key) ?? [])),
  });
}

export function outcomeJson({ source, id }: Agent, outcome: Outcome): string {
  const { reason, delivery, resumed, failure = null, sentence } = outcome;
  return serialise({
    source,
    id,
    reason,
    delivery,
    resumed: resumed !== undefined,
    failure,
    sentence,
  });
}

function isoTime(time: number | null): string | null {
  return time ? new Date(time).toJSON() : null;
}

function agentJson(agent: Agent, leftovers: readonly LeftoverProcess[]): object {
  const { model, tokens, window, percent, compactAt, due, note, warning } = agent.context;
  return {
    harness: agent.harness,
    source: agent.source,
    id: agent.id,
    name: agent.name,
    parent: agent.parent,
    project: agent.project,
    state: agent.state,
    uncertain: agent.uncertain,
    whyUncertain: agent.driver.kind === 'unknown' ? agent.driver.why : null,
    orphan: agent.orphan,
    cause: agent.cause,
    failure: agent.failure,
    retryAt: isoTime(agent.retryAt),
    revivable: agent.revivable,
    words: agent.words?.text ?? null,
    wordsFile: agent.words?.file ?? null,
    attention: agent.attention,
    dismissed: agent.dismissed ?? false,
    lapsed: agent.lapsed,
    log: agent.log,
    remedy: remedyOf(agent),
    notes: notesOf(agent),
    leftovers: leftovers.map(({ pid, command }) => ({ pid, command })),
    page: agent.page,
    hidden: agent.hidden,
    changedAt: isoTime(Math.max(0, agent.changedAt)),
    context: {
      model,
      tokens,
      window,
      percent,
      compactAt,
      due,
      caveat: note ?? null,
      warning: warning ?? null,
    },
  };
}
