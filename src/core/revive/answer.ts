/** Gives an answer to the call that the person saw and to no other, and follows it into the record. */

import { errorMessage } from '../../system/errors';
import type { Answer, AnswerOutcome, AnswerReason, Pending } from '../model/answer';
import { Refusal, type Prompter } from '../model/harness';
import type { Block } from '../model/inspection';
import { isDriven, type Agent } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';
import { answerGiven, changedMeanwhile, notWaiting, stillHeld } from '../wording/answering';
import { GONE } from '../wording/sentences';
import { oneLine } from '../wording/text';
import { findPending, whyUnfit } from './pending';
import { revive } from './send';

/** How long the record may take to show that the wait has ended. */
const RECORD_TIMEOUT_MS = 10_000;
/** How long a call's result is waited for, before the call is said to be running. */
const RESULT_TIMEOUT_MS = 3000;
const POLL_MS = 200;

export interface AnswerRequest extends AgentRef {
  /** Of the `Pending` that the person saw. */
  fingerprint: string;
  answer: Answer;
}

export async function answerAgent(
  fleet: Fleet,
  request: AnswerRequest,
  prompter: Prompter,
): Promise<AnswerOutcome> {
  const outcome = await attempt(fleet, request, prompter);
  const { source, id, answer } = request;
  fleet.machine.log.info(`Answering ${source}#${id} with ${answer.kind}: ${outcome.reason}.`);
  return outcome;
}

async function attempt(
  fleet: Fleet,
  request: AnswerRequest,
  prompter: Prompter,
): Promise<AnswerOutcome> {
  const { answer } = request;
  const { agent, pending, give } = await findPending(fleet, request);
  if (!pending) return { reason: 'not-waiting', sentence: notWaiting(agent) };
  if (pending.fingerprint !== request.fingerprint)
    return { reason: 'changed', sentence: changedMeanwhile(agent) };
  const unfit = whyUnfit(pending.form, answer);
  if (unfit !== null)
    return { reason: pending.form.kind === 'elsewhere' ? 'no-way' : 'unfit', sentence: unfit };
  if (!give) return answerByReviving(fleet, agent, request, prompter);
  try {
    await give(answer);
  } catch (error) {
    const isUntouched = error instanceof Refusal && error.queued === false;
    const sentence = oneLine(errorMessage(error), 900);
    return { reason: isUntouched ? 'not-accepted' : 'unconfirmed', sentence };
  }
  const { reason, sentence } = await followAnswer(fleet, agent, pending).catch(
    (error: unknown): AnswerOutcome => ({
      reason: 'unconfirmed',
      sentence: `Its record cannot be read: ${oneLine(errorMessage(error), 400)}`,
    }),
  );
  return { reason, sentence: `${answerGiven(agent, pending.form, answer)} ${sentence}` };
}

/** Sends a reply as an ordinary message, or starts a driver, which asks the tool control again. */
async function answerByReviving(
  fleet: Fleet,
  agent: Agent,
  { source, id, fingerprint, answer }: AnswerRequest,
  prompter: Prompter,
): Promise<AnswerOutcome> {
  const text = answer.kind === 'replies' ? (answer.replies[0]?.text ?? '') : null;
  const check = { hasChanged: false };
  // A revival may wait for the person or for another window, so the check is made again at its end.
  const isStillWanted = async (): Promise<boolean> => {
    check.hasChanged = (await findPending(fleet, agent)).pending?.fingerprint !== fingerprint;
    return !check.hasChanged;
  };
  const startedAt = fleet.machine.clock.now();
  const request = { source, id, text, startedAt, isPlainMessage: text !== null };
  const { kind, reason, sentence } = await revive(fleet, request, prompter, { isStillWanted });
  if (check.hasChanged) return { reason: 'changed', sentence: changedMeanwhile(agent) };
  // The revival's own sentence would send the person to the command that they have just used.
  if (reason === 'still-held') return { reason: 'still-waiting', sentence: stillHeld(agent) };
  const reasons: Partial<Record<typeof kind, AnswerReason>> = {
    revived: 'answered',
    sent: 'answered',
    unconfirmed: 'unconfirmed',
  };
  return { reason: reasons[kind] ?? 'not-accepted', sentence };
}

/** Polls until the record has the call's result, or shows what the agent does instead. */
async function followAnswer(fleet: Fleet, before: Agent, pending: Pending): Promise<AnswerOutcome> {
  const { clock } = fleet.machine;
  const beganAt = clock.elapsed();
  let waitEndedAt: number | null = null;
  for (;;) {
    const agent = await fleet.recheck(before);
    if (!agent) return { reason: 'unconfirmed', sentence: GONE };
    const result = await resultOf(fleet, agent, pending.call?.id);
    if (result) return { reason: 'answered', sentence: describeResult(result, pending) };
    const now = clock.elapsed();
    const { wait, newestReply } = agent;
    const isSameWait = newestReply === before.newestReply && wait?.reason === pending.reason;
    // A driver hides a hold while it asks the tool control again, so a wait can come back.
    waitEndedAt = isSameWait && wait.call?.id === pending.call?.id ? null : (waitEndedAt ?? now);
    if (waitEndedAt === null && now - beganAt >= RECORD_TIMEOUT_MS) {
      const sentence = `After ${RECORD_TIMEOUT_MS / 1000} s its record still shows it waiting.`;
      return { reason: 'still-waiting', sentence };
    }
    if (waitEndedAt !== null && now - waitEndedAt >= RESULT_TIMEOUT_MS) return withNoResult(agent);
    await clock.sleep(POLL_MS);
  }
}

type Result = Block & { kind: 'result' };

/** The result of the newest call with this id, if it has one. */
async function resultOf(fleet: Fleet, agent: Agent, callId?: string): Promise<Result | null> {
  const { entries } = await fleet.source(agent.source).history.inspect(agent.id);
  const newest = entries
    .flatMap(({ blocks }) => blocks)
    .findLast((block) => 'id' in block && block.id === callId);
  return newest?.kind === 'result' ? newest : null;
}

function describeResult({ failed, text }: Result, { form }: Pending): string {
  if (form.kind === 'questions' && !failed) return 'Its record has your answer.';
  const words = oneLine(text, 300);
  return `Its record has ${failed ? 'the error' : 'the result'}${words ? ` “${words}”` : ', which is empty.'}`;
}

function withNoResult(agent: Agent): AnswerOutcome {
  if (agent.wait) return { reason: 'answered', sentence: 'It is now waiting for another answer.' };
  return isDriven(agent)
    ? { reason: 'answered', sentence: 'It has stopped waiting, and the call has no result yet.' }
    : { reason: 'unconfirmed', sentence: 'The call has no result, and no driver is in sight.' };
}
