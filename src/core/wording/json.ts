/** The JSON that scripts depend on. Fields may be added to it, and never changed. */

import type { Decision } from '../model/decision';
import type { FleetEvent } from '../model/event';
import type { Agent, LeftoverProcess, Wait } from '../model/vocabulary';
import { notesOf, remedyOf } from './sentences';
import { escapeCharacter, oneLine } from './text';

/** Formats a document with its version, on one line unless it is indented. */
export function serialise(document: object, indent = 0): string {
  // JSON.stringify leaves these characters as they are, and a terminal or a reader of lines would act on them.
  return JSON.stringify({ version: 1, ...document }, null, indent).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    escapeCharacter,
  );
}

export function eventJson(
  { time, event, agent, source, reason, sentence }: FleetEvent,
  leftovers: readonly LeftoverProcess[] = [],
): object {
  return {
    time: isoTime(time),
    event,
    agent: agent && agentJson(agent, leftovers),
    source,
    reason,
    sentence: oneLine(sentence, 2000),
    decision: agent?.decision && decisionJson(agent.decision),
  };
}

function decisionJson(decision: Decision): object {
  return {
    kind: decision.kind,
    reason: decision.kind === 'send' ? null : decision.reason,
    until: decision.kind === 'wait' ? isoTime(decision.until) : null,
  };
}

function waitJson({ kind, call, reason }: Wait): object {
  return { kind, tool: call?.tool ?? null, summary: call?.input ? call.input : null, reason };
}

export function isoTime(time: number | null): string | null {
  return time ? new Date(time).toJSON() : null;
}

export function agentJson(agent: Agent, leftovers: readonly LeftoverProcess[]): object {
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
    wait: agent.wait && waitJson(agent.wait),
    words: agent.words?.text ? agent.words.text : null,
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
