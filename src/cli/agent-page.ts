/** What `show` prints for a person. No text from an agent starts a line, so none can pass for ours. */

import type { FamilyHead } from '../core/model/family';
import type { Block, Entry, Inspection } from '../core/model/inspection';
import { openQuestionOf } from '../core/model/standing';
import type { Agent, LeftoverProcess } from '../core/model/vocabulary';
import { describeContext } from '../core/wording/context';
import { describeDriver } from '../core/wording/drivers';
import {
  badgeOf,
  familySummaryOf,
  nameOf,
  notesOf,
  remedyOf,
  textWithoutQuote,
  verdictOf,
  type TimeContext,
} from '../core/wording/sentences';
import { formatTime, joinParts, nonBlankLines, oneLine } from '../core/wording/text';
import { leftoverNote } from './leftover-note';

const SENTENCE_LENGTH = 2000;
const BLOCK_LENGTH = 300;

type Line = string | null | undefined;

export function agentPage(
  family: FamilyHead,
  leftovers: readonly LeftoverProcess[],
  inspection: Inspection | null,
  time: TimeContext,
): string {
  const { agent } = family;
  const { words, lastWords, context } = agent;
  const sentences = [
    verdictOf(agent, time),
    textWithoutQuote(agent),
    leftoverNote(leftovers),
    ...notesOf(agent),
  ];
  const title = `${badgeOf(agent)} ${nameOf(agent)}  ${joinParts([familySummaryOf(family, time), agent.harness])}`;
  return [
    section(title, sentences.map(sentence)),
    section('Remedy', [sentence(remedyOf(agent))]),
    section('Evidence', [
      ...(words ? [...quoted(words.text), `  in ${sentence(words.file)}`] : []),
      ...factLines(agent, inspection),
      // The other lines of that description name settings, which only the editor has.
      ...[describeContext(context)[0], context.note, context.warning].map(sentence),
    ]),
    section('Newest entries', inspection?.entries.flatMap(entryLines) ?? []),
    section('Writing now', [sentence(inspection?.streaming?.slice(-BLOCK_LENGTH))]),
    section('Queued', inspection?.queued.flatMap(entryLines) ?? []),
    section('Last words', quoted(lastWords?.text ?? '')),
    section('It asks', [sentence(openQuestionOf(agent))]),
  ]
    .filter((text) => text !== null)
    .join('\n\n');
}

/** Returns null if it has no lines. */
function section(heading: string, lines: readonly Line[]): string | null {
  const shown = lines.flatMap((line) => (line ? `  ${line}` : []));
  return shown.length === 0 ? null : [heading, ...shown].join('\n');
}

function sentence(text: Line): string {
  return oneLine(text ?? '', SENTENCE_LENGTH);
}

function quoted(text: string): string[] {
  return nonBlankLines(text).map((line) => `> ${line}`);
}

function factLines(agent: Agent, inspection: Inspection | null): string[] {
  const facts = new Map<string, string | null>([
    ['Id', agent.id],
    ['Source', agent.source],
    ['Parent', agent.parent],
    ['Goal', agent.goal],
    ['Driver', describeDriver(agent)],
    ['Page', agent.page],
    ['Log', agent.log],
    ...(inspection?.evidence ?? []),
  ]);
  return [...facts].flatMap(([label, value]) => (value ? sentence(`${label}: ${value}`) : []));
}

function entryLines({ kind, from, time, blocks }: Entry): string[] {
  const heading = joinParts([time !== null && formatTime(time), kind, from !== kind && from]);
  return [heading, ...blocks.map((block) => `  ${oneLine(blockText(block), BLOCK_LENGTH)}`)];
}

function blockText(block: Block): string {
  if (block.kind === 'call') return `call ${block.tool}: ${block.gist}`;
  if (block.kind === 'result' && block.failed) return `failed: ${block.text}`;
  return block.kind === 'thinking' ? `thinking: ${block.text}` : block.text;
}
