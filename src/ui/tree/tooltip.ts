import * as vscode from 'vscode';
import type { Cover } from '../../core/model/keep-alive';
import type { Agent, SourceStatus } from '../../core/model/vocabulary';
import { describeContext } from '../../core/wording/context';
import { COVERS } from '../../core/wording/keep-alive';
import {
  ageOf,
  nameOf,
  notesOf,
  textWithoutQuote,
  verdictOf,
  type TimeContext,
} from '../../core/wording/sentences';
import { blindSpotOf } from '../../core/wording/sources';
import { oneLine } from '../../core/wording/text';
import { abbreviateHome, relativeWithin } from '../../system/paths';
import { withoutMarkdown as text } from '../escape';
import { adviceFor, describeKeepAlive } from './keep-alive';

function paragraphs(parts: readonly (string | null | false)[]): vscode.MarkdownString {
  return new vscode.MarkdownString(parts.filter(Boolean).join('\n\n'));
}

function place(path: string): string {
  return text(abbreviateHome(path, process.env));
}

export function agentTooltip(
  agent: Agent,
  cover: Cover | null,
  time: TimeContext,
): vscode.MarkdownString {
  const { words, goal } = agent;
  const remedy = adviceFor(agent);
  const age = ageOf(agent, time);
  return paragraphs([
    `**${text(nameOf(agent))}** · ${agent.state}${age === null ? '' : ` · ${text(`last change ${age} ago`)}`}`,
    text(verdictOf(agent, time)),
    words &&
      `> ${text(words.text).replaceAll('\n', '\n> ')}\n\nFrom ${place(relativeWithin(agent.source, words.file))}`,
    text(textWithoutQuote(agent) ?? ''),
    remedy !== null && `**${text(remedy)}**`,
    text(describeKeepAlive(agent, cover, time) ?? ''),
    '---',
    text([...describeContext(agent.context), ...notesOf(agent)].join('\n')),
    goal !== null && text(`Goal: ${goal}`),
    text(`${agent.harness} · ${agent.id}`),
  ]);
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
