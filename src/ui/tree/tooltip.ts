import * as vscode from 'vscode';
import type { Family } from '../../core/model/family';
import type { Cover } from '../../core/model/keep-alive';
import type { Agent, Quote, SourceStatus } from '../../core/model/vocabulary';
import { contextSentence } from '../../core/wording/context';
import { COVERS } from '../../core/wording/keep-alive';
import { namesOf } from '../../core/wording/notifications';
import {
  familySummaryOf,
  nameOf,
  notesOf,
  textWithoutQuote,
  verdictOf,
  type TimeContext,
} from '../../core/wording/sentences';
import { blindSpotOf } from '../../core/wording/sources';
import { joinParts, joinSentences, oneLine } from '../../core/wording/text';
import { abbreviateHome } from '../../system/paths';
import { withoutMarkdown as text } from '../escape';
import { adviceFor, describeKeepAlive } from './keep-alive';

const QUOTE_LENGTH = 240;
const GOAL_LENGTH = 120;

function paragraphs(parts: readonly (string | null | false)[]): vscode.MarkdownString {
  return new vscode.MarkdownString(parts.filter(Boolean).join('\n\n'));
}

function place(path: string): string {
  return text(abbreviateHome(path, process.env));
}

/** A few lines. The inspector has the whole quote, its file and the small print on the context. */
export function agentTooltip(
  family: Family,
  cover: Cover | null,
  time: TimeContext,
): vscode.MarkdownString {
  const { agent } = family;
  const { name, words, goal, context, harness } = agent;
  const facts = [
    context.tokens !== null && contextSentence(context),
    context.warning,
    ...notesOf(agent),
    goal !== null && !goal.startsWith(name) && `Goal: ${oneLine(goal, GOAL_LENGTH)}`,
  ];
  return paragraphs([
    `**${text(nameOf(agent))}** · ${text(joinParts([familySummaryOf(family, time), harness]))}`,
    text(joinSentences([verdictOf(agent, time), textWithoutQuote(agent)]) ?? ''),
    quote(words),
    advice(adviceFor(agent)),
    text(describeKeepAlive(agent, cover, time) ?? ''),
    text(facts.filter(Boolean).join('\n')),
  ]);
}

export function outageTooltip(agents: readonly Agent[]): vscode.MarkdownString {
  const [newest] = agents;
  return paragraphs([
    text(`${namesOf(agents)} all stopped for the same reason.`),
    ...(newest
      ? [quote(newest.words), advice(adviceFor(newest)?.replace(/(revive) it\b/i, '$1 them'))]
      : []),
  ]);
}

function quote(words: Quote | null): string | null {
  return words && `> ${text(oneLine(words.gist, QUOTE_LENGTH))}`;
}

function advice(remedy: string | null | undefined): string | null {
  return remedy ? `**${text(remedy)}**` : null;
}

export function projectTooltip(path: string, cover: Cover | null): vscode.MarkdownString {
  return paragraphs([text(oneLine(path, 1000)), cover && text(COVERS[cover])]);
}

export function sourceTooltip(source: SourceStatus, cover: Cover | null): vscode.MarkdownString {
  const { label, harness, location, demo, note } = source;
  return paragraphs([
    `**${text(label)}**${harness === null ? '' : ` · ${harness}`}`,
    demo && 'A demo: a stand-in engine drives these agents, and no model is called.',
    text(blindSpotOf(source) ?? ''),
    note !== null && text(note),
    cover && text(COVERS[cover]),
    place(location),
  ]);
}
