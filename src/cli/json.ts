import { notesOf, remedyOf } from '../core/sentences';
import type { Agent, SourceStatus } from '../core/vocabulary';

/** Scripts depend on this shape: fields may be added, never changed. */
export function statusJson(sources: readonly SourceStatus[], agents: readonly Agent[]): string {
  const report = {
    version: 1,
    sources: sources.map(({ harness, location, problem, note, host }) => ({
      harness,
      location,
      problem,
      note,
      host,
    })),
    agents: agents.map(agentJson),
  };
  // JSON leaves these raw, and a terminal would act on them.
  return JSON.stringify(report, null, 2).replace(
    /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function agentJson(agent: Agent): object {
  const { model, tokens, window, percent, compactAt, due, caveat, warning } = agent.context;
  return {
    harness: agent.harness,
    source: agent.source,
    id: agent.id,
    name: agent.name,
    parent: agent.parent,
    state: agent.state,
    uncertain: agent.uncertain,
    whyUncertain: agent.driver.kind === 'unknown' ? agent.driver.why : null,
    orphan: agent.orphan,
    cause: agent.cause,
    words: agent.words?.text ?? null,
    wordsFile: agent.words?.file ?? null,
    attention: agent.attention,
    log: agent.log,
    remedy: remedyOf(agent),
    notes: notesOf(agent),
    page: agent.page,
    hidden: agent.hidden,
    changedAt: agent.changedAt > 0 ? new Date(agent.changedAt).toISOString() : null,
    context: {
      model,
      tokens,
      window,
      percent,
      compactAt,
      due,
      caveat: caveat ?? null,
      warning: warning ?? null,
    },
  };
}
