/** Turns a report into the plain data that its page draws. */

import { groupsOf, type Entry, type Group, type Report } from '../../core/model/report';
import { tokensIn, type Tally } from '../../core/model/spend';
import { isDriven } from '../../core/model/vocabulary';
import {
  GROUP_TITLES,
  factIn,
  headlineOf,
  notesIn,
  placeOf,
  quoteIn,
  spendCells,
  spendHeadings,
  spendIn,
  tokenCount,
} from '../../core/wording/report';
import { nameOf, type TimeContext } from '../../core/wording/sentences';
import { costLabel, spendNotes, tokensLabel } from '../../core/wording/spend';
import { oneLine } from '../../core/wording/text';
import type { Row, Stretch, Table, Tone, View } from './protocol';

const QUOTE_LENGTH = 280;

const TONES: Record<Group, Tone> = {
  'needs-you': 'alarm',
  asked: 'waiting',
  reviving: 'waiting',
  uncertain: 'plain',
  revived: 'revived',
  working: 'driven',
  finished: 'plain',
  stopped: 'plain',
};

/** `actionOf` gives the title of the one thing to do about an agent. */
export function viewOf(
  report: Report,
  readAt: number,
  time: TimeContext,
  actionOf: (entry: Entry) => string | null,
): View {
  const { since, now, problems, totals, projects, models } = report;
  const depths = new Map<Entry | null, number>();
  const rowOf = (entry: Entry): Row => {
    const { agent, parent, group, revivals } = entry;
    const depth = parent?.group === group ? (depths.get(parent) ?? 0) + 1 : 0;
    depths.set(entry, depth);
    return {
      key: agent.key,
      name: oneLine(nameOf(agent)),
      depth,
      place: placeOf(entry, depth > 0),
      fact: group === 'finished' || group === 'asked' ? null : factIn(entry, time),
      tone: toneOf(entry),
      at: agent.changedAt,
      notes: notesIn(entry, time),
      quote: quoteIn(entry, QUOTE_LENGTH),
      stretches: stretchesOf(entry, now).filter(({ to }) => to >= since),
      revivedAt: revivals.flatMap(({ revivedAt }) => revivedAt ?? []),
      spend: spendIn(entry),
      spendDetail: tokensLabel(entry.spend),
      action: actionOf(entry),
    };
  };
  return {
    since,
    now,
    readAt,
    problems,
    headline: headlineOf(report),
    sections: groupsOf(report).map(({ group, entries }) => ({
      id: group,
      title: GROUP_TITLES[group],
      tone: TONES[group],
      rows: entries.map(rowOf),
    })),
    spend:
      models.length + totals.problems.length === 0
        ? null
        : {
            cost: costLabel(totals),
            tokens: tokenCount(totals),
            kinds: tokensLabel(totals),
            notes: spendNotes(totals),
            tables: [tableOf('Project', projects, totals), tableOf('Model', models, totals)],
          },
  };
}

function toneOf({ agent, group }: Entry): Tone {
  if (group === 'needs-you' && agent.wait && !agent.cause) return 'waiting';
  if (group !== 'revived') return TONES[group];
  return isDriven(agent) ? 'driven' : 'plain';
}

function stretchesOf({ agent, outcome, work, revivals }: Entry, now: number): Stretch[] {
  const stretches: Stretch[] = work.map((span) => ({ kind: 'work', ...span }));
  for (const { diedAt, revivedAt } of revivals)
    if (diedAt !== null && revivedAt !== null)
      stretches.push({ kind: 'down', from: diedAt, to: revivedAt });
  const { changedAt, lostDriverAt, attention, wait } = agent;
  if (changedAt <= 0) return stretches;
  if (wait ?? outcome === 'asked') stretches.push({ kind: 'wait', from: changedAt, to: now });
  else if (isDriven(agent)) stretches.push({ kind: 'work', from: changedAt, to: now });
  else if (attention)
    stretches.push({ kind: 'down', from: Math.max(changedAt, lostDriverAt), to: now });
  return stretches;
}

/** Each row's share is of the cost, or of the tokens where nothing has a price. */
function tableOf(
  subject: string,
  items: readonly { name: string; spend: Tally }[],
  totals: Tally,
): Table {
  const sizeOf = (spend: Tally): number => (totals.cost ? (spend.cost ?? 0) : tokensIn(spend));
  return {
    headings: spendHeadings(subject),
    rows: items.map((item) => ({
      cells: spendCells(item),
      share: sizeOf(item.spend) / sizeOf(totals),
    })),
  };
}
