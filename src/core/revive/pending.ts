/** Finds what an agent waits to have answered, and checks that an answer fits it. */

import { createHash } from 'node:crypto';
import { stringify } from 'yaml';
import {
  awaitsAnswer,
  type Answer,
  type AnswerForm,
  type Pending,
  type Question,
  type Reply,
} from '../model/answer';
import { Refusal, type AnswerRoute } from '../model/harness';
import { openQuestionOf } from '../model/standing';
import type { Agent } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';
import { adviceElsewhere, questionsOf } from '../wording/answering';
import { GONE } from '../wording/sentences';
import { countOf } from '../wording/text';
import { whyUnsendable } from './eligibility';

const FINGERPRINT_LENGTH = 12;

export interface FoundPending {
  agent: Agent;
  /** Null if it waits for no answer. */
  pending: Pending | null;
  give?: AnswerRoute['give'];
}

/** Reads afresh, and changes nothing. Throws a `Refusal` in a workspace that is not trusted. */
export async function findPending(fleet: Fleet, ref: AgentRef): Promise<FoundPending> {
  fleet.requireTrust();
  const agent = await fleet.confirm(ref);
  if (!agent) throw new Refusal(GONE);
  if (!awaitsAnswer(agent)) return { agent, pending: null };
  const { call, form, requestId, give } = await routeTo(fleet, agent);
  const reason = agent.wait?.reason ?? null;
  // Some providers reuse call ids, so the newest reply tells a call from the same one made again.
  const fingerprint = createHash('sha256')
    .update(JSON.stringify([agent.id, agent.newestReply, requestId, call, reason, form]))
    .digest('hex')
    .slice(0, FINGERPRINT_LENGTH);
  const shown = call && { ...call, text: inputText(call.input) };
  return { agent, pending: { fingerprint, call: shown, reason, form }, give };
}

async function routeTo(fleet: Fleet, agent: Agent): Promise<AnswerRoute> {
  const { id, source, wait } = agent;
  if (!wait)
    return { call: null, form: { kind: 'message', question: openQuestionOf(agent) ?? '' } };
  const route = await fleet.source(source).answerer?.route(id, wait, () => fleet.launchFor(source));
  return route ?? { call: null, form: { kind: 'elsewhere', advice: adviceElsewhere(agent) } };
}

/** As YAML, which keeps a script's lines and quotes, and lets no value pass for another argument. */
function inputText(input: unknown): string {
  return stringify(input ?? {}, { lineWidth: 0 }).replace(/\n$/, '');
}

/** Why this is no answer to what was asked, if it is not. */
export function whyUnfit(form: AnswerForm, answer: Answer): string | null {
  if (form.kind === 'elsewhere') return form.advice;
  if (form.kind === 'control')
    return answer.kind === 'ask-again'
      ? null
      : 'Only the program that holds this call can allow or refuse it.';
  if (form.kind === 'approval')
    return ['allow', 'deny'].includes(answer.kind) ? null : 'This call must be allowed or denied.';
  if (answer.kind !== 'replies') return 'It has asked a question, which needs a reply.';
  const questions = questionsOf(form);
  const { replies } = answer;
  if (replies.length !== questions.length)
    return `It has asked ${countOf(questions.length, 'question')}, and you gave ${countOf(replies.length, 'reply', 'replies')}.`;
  for (const [index, question] of questions.entries()) {
    const problem = whyUnfitReply(question, replies[index] ?? { chosen: [], text: '' });
    if (problem)
      return `${questions.length > 1 ? `Question ${index + 1}` : 'The question'} ${problem}`;
  }
  return null;
}

function whyUnfitReply({ options, multiple }: Question, { chosen, text }: Reply): string | null {
  const hasText = text.trim() !== '';
  const parts = chosen.length + Number(hasText);
  if (parts === 0) return 'has no answer.';
  if (chosen.some((index) => !options[index])) return 'has no such option.';
  if (parts > 1 && !multiple) return 'takes one option, or else text.';
  const problem = hasText && whyUnsendable(text);
  return problem ? `cannot take that text. ${problem}` : null;
}
