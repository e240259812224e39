/** Tells a message that ends on a question for its reader from one that does not. */

/** A question further than this from the end, not counting code, is not what the message ends on. */
const SEARCHED_CHARACTERS = 3000;
/** More prose than this after a question means that the model went on without an answer. */
const FOLLOWING_CHARACTERS = 500;

const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
/** Quotations and tables. */
const NOT_PROSE = /^\s*[>|]/;
const LIST_ITEM = /^(\s+\S|[-*+•]\s|\**(\(?(\d+|[a-z])[.)]|option \w+))/i;
const LEADING_MARKUP = /^\s*(#+|[-*+•]|\d+[.)])\s+/;
/** Code, quoted words, a URL or an aside, whose punctuation ends no sentence; or else a sentence's end. */
const TOKEN =
  /`[^`]*`|"[^"]*"|“[^“”]*”|「[^「」]*」|\([^()]*\)|:\/\/\S*[\w/=]|(?<end>(?:(?<!\b(?:e\.g|i\.e|vs))[.!]|(?<! )[?؟]| [?؟](?= *$| \p{Lu}))!?[*_]*(?= |$)|[。！？]\**)/gu;
const QUESTION_MARK = /[?？؟]!?$/;

const COURTESY =
  /\b(anything (else|more)|any (questions|(other|more|further) \w+\?)|what(['’]s| is)? next\?|something else I can|how (else )?(can|may) I (help|assist)|what (else )?can I (help|do for)|(that|this) (help|make sense)\?|what would you like (me )?to (work on|do) (next|today))|^makes? sense/i;
/** Marks a question as a request or a choice for the reader, even where prose follows it. */
const ADDRESSED =
  /\b((should|shall) (I|we)|(may|can) I|(do|would|can|could|will|are) you|want me to|or)\b|^which\b/i;
/** Marks what follows a question as advice on it, or as waiting for the answer. */
const AWAITING =
  /\b(recommend\w*|suggest\w*|prefer\w*|lean\w*|I['’](d|ll)|I (would|will|need)|my (pick|vote)|let me know|tell me|your (call|answer)|once you|if (so|not|you))\b|建议|推荐|おすすめ/i;
const SELF_ANSWER =
  /^(yes|no|nope|not really|because|it (was|turns out)|I (decided|chose|picked|went))\b/i;
/** No words at all, an aside, or the lead-in to a list or to code. */
const SAYS_NOTHING = /^([^\p{L}\p{N}]*|\(.*\)|[^.]*:)$/u;
/** A question that titles the text under it. */
const TITLE =
  /^(why\b|how (does|did)\b|what(['’]s| (was|has|is))? (changed|happened|next|new|left|went|did I))/i;

interface Sentence {
  text: string;
  /** It is in a list, as the options of a question are. */
  listed: boolean;
}

/**
 * Returns the first of the questions that a message leaves open, or null. Options, advice and code
 * may follow one. The cues are English, so in other languages little else may.
 */
export function questionIn(message: string): string | null {
  if (!/[?？؟]/.test(message)) return null;
  let question: string | null = null;
  /** The sentences after the one in hand, other than open questions and courtesies. */
  const following: Sentence[] = [];
  for (const sentence of proseOf(message).split('\n').flatMap(sentencesOf).reverse()) {
    const { text } = sentence;
    if (!QUESTION_MARK.test(text)) following.unshift(sentence);
    else if (isCourtesy(text)) continue;
    else if (isLeftOpen(sentence, following)) question = text;
    else break;
  }
  return question;
}

/** "Shall I deploy, or is there anything else?" still asks for a decision. */
function isCourtesy(question: string): boolean {
  const at = question.search(COURTESY);
  return at !== -1 && !/\bor\b/.test(question.slice(0, at));
}

function isLeftOpen({ text, listed }: Sentence, following: readonly Sentence[]): boolean {
  const [next] = following;
  if (!next) return true;
  const isAddressed = ADDRESSED.test(text);
  if (!isAddressed && TITLE.test(text)) return false;
  // "Yes" and "No" in a list under a question are its options.
  if (SELF_ANSWER.test(next.text) && (listed || !next.listed)) return false;
  const prose = following.flatMap((one) => (one.listed ? [] : one.text)).join(' ');
  if (prose.length > FOLLOWING_CHARACTERS) return false;
  return isAddressed || AWAITING.test(prose) || SAYS_NOTHING.test(prose);
}

/** Returns the end of a message, without its code blocks, quotations and tables. */
function proseOf(message: string): string {
  let fence: string | undefined;
  const lines = message.split(/\r?\n/).filter((line) => {
    const mark = FENCE.exec(line)?.[1];
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;
    return fence === undefined && mark === undefined && !NOT_PROSE.test(line);
  });
  return lines.join('\n').slice(-SEARCHED_CHARACTERS);
}

function sentencesOf(line: string): Sentence[] {
  const listed = LIST_ITEM.test(line);
  const words = line.replace(LEADING_MARKUP, '');
  const ends = [...words.matchAll(TOKEN)].flatMap((token) =>
    token.groups?.end ? token.index + token[0].length : [],
  );
  return [0, ...ends]
    .map((start, index) => words.slice(start, ends[index]))
    .map((text) => ({ text: text.replace(/\*\*|^\s*[*_]|[*_]$/g, '').trim(), listed }))
    .filter(({ text }) => text !== '');
}
