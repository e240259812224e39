import type { Entry, Inspection } from '../core/model/inspection';
import type { Outcome } from '../core/model/outcome';
import { openQuestionOf } from '../core/model/standing';
import type { Agent, LeftoverProcess, SourceStatus } from '../core/model/vocabulary';
import type { Skip } from '../core/revive/selection';
import { agentJson, serialise } from '../core/wording/json';
import { verdictOf, type TimeContext } from '../core/wording/sentences';

const INDENT = 2;

export function statusJson(
  sources: readonly SourceStatus[],
  agents: readonly Agent[],
  leftovers: ReadonlyMap<string, readonly LeftoverProcess[]>,
): string {
  return serialise(
    {
      sources: sources.map(({ harness, location, problem, gap, note, host }) => ({
        harness,
        location,
        problem,
        gap,
        // A gap is repeated here for scripts written before `gap` existed.
        note: [gap, note].filter(Boolean).join(' ') || null,
        host,
      })),
      agents: agents.map((agent) => localAgentJson(agent, leftovers.get(agent.key) ?? [])),
    },
    INDENT,
  );
}

export function showJson(
  agent: Agent,
  leftovers: readonly LeftoverProcess[],
  inspection: Inspection | null,
  time: TimeContext,
): string {
  const entryJson = (entry: Entry): object => ({
    ...entry,
    time: entry.time === null ? null : new Date(entry.time).toJSON(),
  });
  return serialise(
    {
      agent: localAgentJson(agent, leftovers),
      verdict: verdictOf(agent, time),
      goal: agent.goal,
      evidence: inspection?.evidence.map(([label, value]) => ({ label, value })) ?? null,
      entries: inspection?.entries.map(entryJson) ?? null,
      queued: inspection?.queued.map(entryJson) ?? null,
    },
    INDENT,
  );
}

function localAgentJson(agent: Agent, leftovers: readonly LeftoverProcess[]): object {
  return Object.assign(agentJson(agent, leftovers), lastWordsJson(agent));
}

/** These are kept out of `agentJson`, which also goes to webhooks and programs. */
export function lastWordsJson(agent: Agent): object {
  return { lastWords: agent.lastWords?.text ?? null, question: openQuestionOf(agent) };
}

export function outcomeJson(agent: Agent, outcome: Outcome): string {
  return serialise({ ...identityOf(agent), ...outcomeFields(outcome) }, INDENT);
}

export function batchJson(
  chosen: readonly Agent[],
  outcomes: ReadonlyMap<Agent, Outcome>,
  skipped: ReadonlyMap<Agent, Skip>,
): string {
  return serialise(
    {
      chosen: chosen.map(identityOf),
      outcomes: [...outcomes].map(([agent, outcome]) => ({
        ...identityOf(agent),
        ...outcomeFields(outcome),
      })),
      skipped: [...skipped].map(([agent, skip]) => ({ ...identityOf(agent), ...skip })),
    },
    INDENT,
  );
}

function identityOf({ source, id, name }: Agent): object {
  return { source, id, name };
}

function outcomeFields({ reason, delivery, resumed, failure, sentence }: Outcome): object {
  return { reason, delivery, resumed: resumed !== undefined, failure: failure ?? null, sentence };
}
