/** The words of a report, in the editor and on the command line. */

import type { Entry, Group, Report } from '../model/report';
import type { Revival } from '../model/revival';
import { tokensIn, type Tally } from '../model/spend';
import { openQuestionOf } from '../model/standing';
import type { SourceStatus } from '../model/vocabulary';
import { decisionSentence } from './decisions';
import { CAUSES, FAILURES } from './phrases';
import {
  WAITS_FOR_CHILD,
  countdownOf,
  factOf,
  remedyOf,
  verdictOf,
  type TimeContext,
} from './sentences';
import { leftOutBecause } from './sources';
import { TOKEN_KINDS, costLabel } from './spend';
import {
  countOf,
  formatNumber,
  formatTimeLeft,
  formatTokens,
  joinParts,
  joinSentences,
  oneLine,
} from './text';

export const NO_FOLDER = 'no folder';
export const NO_AGENT = 'calls of no agent';

export const SPEND_GAP = 'Some of the spend could not be counted. The notes under it say why.';

export const GROUP_TITLES: Record<Group, string> = {
  'needs-you': 'Needs you',
  asked: 'Ended on a question',
  reviving: 'Being revived',
  uncertain: 'Driver unknown',
  revived: 'Died and was revived',
  working: 'Still working',
  finished: 'Finished',
  stopped: 'Stopped',
};

/** A sentence on why a source's agents are missing from a report, if any are. */
export function missingSource(source: SourceStatus): string | null {
  const { location, problem, gap, reading } = source;
  const stillReading = reading ? 'is still being read.' : null;
  const why =
    problem === null ? gap && `is seen only in part. ${gap}` : leftOutBecause(source, problem);
  return (why ?? stillReading) && oneLine(`${location} ${why ?? stillReading}`, 2000);
}

export function readingProgress(done: number, total: number): string {
  return `Reading transcripts: ${formatNumber(done)} of ${formatNumber(total)}`;
}

/** The one thing to know. It claims no calm for what could not be read. */
export function headlineOf({ entries, problems }: Report): string {
  const count = (group: Group): number => entries.filter((entry) => entry.group === group).length;
  const [alarms, questions] = [count('needs-you'), count('asked')];
  if (alarms > 0) return `${countOf(alarms, 'agent needs', 'agents need')} you`;
  if (questions > 0) return `${countOf(questions, 'agent has', 'agents have')} a question for you`;
  if (problems.length > 0) return 'Not everything could be read';
  return entries.length > 0 ? 'Nothing needs you' : 'No agent was at work';
}

/** Where an agent belongs: its project and its harness, and its parent unless that is listed right above. */
export function placeOf({ agent, project, parent }: Entry, isUnderParent: boolean): string {
  if (isUnderParent) return '';
  const above = parent && `child of ${oneLine(parent.agent.name, 30)}`;
  return joinParts([above, project, agent.harness, agent.hidden && 'archived']);
}

/** How an agent stands, in a few words. */
export function factIn({ agent, outcome }: Entry, time: TimeContext): string {
  const facts: Partial<Record<typeof outcome, string>> = {
    asked: 'asked you',
    finished: 'finished',
    'waiting-for-child': WAITS_FOR_CHILD,
  };
  return joinParts([
    facts[outcome] ?? factOf(agent),
    countdownOf(agent, time),
    agent.dismissed && 'dismissed',
  ]);
}

/** Sentences on what is wrong with an agent or what it is doing, and on each of its revivals. */
export function notesIn({ agent, outcome, revivals }: Entry, time: TimeContext): string[] {
  const isOver =
    ['finished', 'asked', 'waiting-for-child'].includes(outcome) || agent.cause === 'stopped';
  const advice = agent.decision ? decisionSentence(agent.decision, time.now) : null;
  const remedy = agent.attention ? remedyOf(agent) : null;
  return [
    isOver ? null : joinSentences([verdictOf(agent, time), advice ?? remedy]),
    ...revivals.map(revivalSentence),
  ].filter((note) => note !== null);
}

/** The words that explain its alarm, its question, or its last words. A long message keeps its end. */
export function quoteIn({ agent }: Entry, limit: number): string | null {
  if (agent.words) return oneLine(agent.words.gist, limit);
  const words = openQuestionOf(agent) ?? agent.lastWords?.text ?? '';
  const characters = Array.from(oneLine(withoutMarkdown(words), 1000));
  if (characters.length <= limit) return characters.join('') || null;
  const end = characters.slice(1 - limit).join('');
  return `…${end.replace(/^\S{0,20} /, '')}`;
}

/** Drops the marks of headings and bold type, which are only noise on one line. */
function withoutMarkdown(text: string): string {
  return text
    .replace(/^#+ /gm, '')
    .replace(/^ *[-*] /gm, '• ')
    .replace(/(?<!\S)\*\*(\w[^*\n]*)\*\*/g, '$1');
}

function revivalSentence(revival: Revival): string {
  const { cause, failure, diedAt, revivedAt, attempts, unattended } = revival;
  const tries = attempts > 1 ? `, after ${attempts} tries` : '';
  const who = unattended ? 'Keep Alive' : 'You';
  if (revivedAt === null)
    return `${who} tried to revive it${attempts > 1 ? ` ${attempts} times` : ''}, and it did not answer.`;
  const why = failure ? FAILURES[failure].fact : cause && cause !== 'died' && CAUSES[cause].fact;
  const down =
    diedAt === null
      ? null
      : `It lay dead for ${formatTimeLeft(Math.max(1000, revivedAt - diedAt))}${why ? ` (${why})` : ''}.`;
  return joinSentences([down, `${who} revived it${tries}.`]) ?? '';
}

/** An agent's cost, and its family's if that is more. Tokens stand in where there is no price. */
export function spendIn({ spend, familySpend }: Entry): string[] {
  const hasFamily = tokensIn(familySpend) > tokensIn(spend);
  if (tokensIn(spend) === 0 && spend.cost === 0 && !hasFamily) return [];
  const label = (tally: Tally): string =>
    tally.cost === null && tokensIn(tally) > 0 ? tokenCount(tally) : costLabel(tally);
  return [label(spend), ...(hasFamily ? [`family ${label(familySpend)}`] : [])];
}

export function tokenCount(tally: Tally): string {
  return `${formatTokens(tokensIn(tally))} tokens`;
}

export function spendHeadings(subject: string): string[] {
  return [subject, ...TOKEN_KINDS.map(({ label }) => label), 'Cost'];
}

export function spendCells({ name, spend }: { name: string; spend: Tally }): string[] {
  return [
    oneLine(name, 60),
    ...TOKEN_KINDS.map(({ kind }) => formatTokens(spend[kind])),
    costLabel(spend),
  ];
}
