/** What an agent waits to have answered, and the answers that a person can give. */

import { openQuestionOf } from './standing';
import type { Agent } from './vocabulary';

/** A tool call with nothing left out. */
export interface WholeCall {
  id: string;
  tool: string;
  input: unknown;
}

export interface Question {
  text: string;
  /** What the question is about, such as a plan. */
  detail: string | null;
  options: { label: string; description: string | null }[];
  /** Any number of options may be chosen, with text beside them. Otherwise it takes one option, or text. */
  multiple: boolean;
}

/** How an agent can be answered. */
export type AnswerForm =
  /** The call is allowed once, or denied. */
  | { kind: 'approval' }
  | { kind: 'questions'; questions: Question[] }
  /** A program of the person's rules on the call, and a new driver asks it again. */
  | { kind: 'control'; control: string | null }
  /** It ended its turn on a question, which an ordinary message answers. */
  | { kind: 'message'; question: string }
  /** Foundling has no way. `advice` says where there is one. */
  | { kind: 'elsewhere'; advice: string };

/** The answer to one question. */
export interface Reply {
  /** The indexes of the chosen options. */
  chosen: number[];
  text: string;
}

export type Answer =
  | { kind: 'allow' | 'deny' | 'ask-again' }
  /** One reply for each question, in order. */
  | { kind: 'replies'; replies: Reply[] };

/** What an agent waits for, as it is shown to the person. */
export interface Pending {
  /** Differs whenever anything that is shown does. An answer names it, and so cannot reach another call. */
  fingerprint: string;
  /** `text` is its whole input, laid out for reading. */
  call: (WholeCall & { text: string }) | null;
  reason: string | null;
  form: AnswerForm;
}

/** `docs/json.md` defines each. */
export type AnswerReason =
  | 'answered'
  | 'not-answered'
  | 'not-waiting'
  | 'changed'
  | 'unfit'
  | 'no-way'
  | 'not-accepted'
  | 'still-waiting'
  | 'unconfirmed';

export interface AnswerOutcome {
  reason: AnswerReason;
  sentence: string;
}

/** Whether it waits for an answer, or ended its turn on a question. A pause or a debounce takes none. */
export function awaitsAnswer(agent: Agent): boolean {
  const kind = agent.wait?.kind;
  return kind ? kind !== 'pause' && kind !== 'debounce' : openQuestionOf(agent) !== null;
}
