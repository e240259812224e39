import type { LastWords } from '../../core/model/vocabulary';
import { oneLine, plain } from '../../core/wording/text';
import { questionIn } from './question';

/** Every resting agent holds this much, in the worker and again in its client. */
const KEPT_CHARACTERS = 500;
const QUESTION_CHARACTERS = 200;

let isKept = true;

/** For a thread that shows no last words, and stays open. It must be called before anything is read. */
export function keepNoLastWords(): void {
  isKept = false;
}

export function keepsLastWords(): boolean {
  return isKept;
}

/** Returns what is kept of the message that ended a turn, or undefined if it is blank. */
export function lastWordsOf(message: string): LastWords | undefined {
  if (!isKept) return undefined;
  const whole = message.trim();
  // The copy frees the long string that a slice would keep alive.
  const kept = message.length > KEPT_CHARACTERS ? structuredClone(endOf(whole)) : whole;
  const text = plain(kept);
  if (text === '') return undefined;
  const question = questionIn(whole);
  return { text, question: question && oneLine(question, QUESTION_CHARACTERS) };
}

/** Starts at a word if one is near, and never in the middle of a character. */
function endOf(text: string): string {
  if (text.length <= KEPT_CHARACTERS) return text;
  return `…${text.slice(1 - KEPT_CHARACTERS).replace(/^(\S{0,40}\s+|[\udc00-\udfff])/, '')}`;
}
