/** Search Transcripts: a quick pick whose matches stream in as the person types. */

import * as vscode from 'vscode';
import { MATCH_LIMIT, type Match, type SearchStep } from '../../core/history/search';
import { cleanText } from '../../core/model/search';
import type { FleetMirror } from '../../core/monitor/mirror';
import { limitReached, noMatchIn, searchProgress } from '../../core/wording/search';
import { GONE } from '../../core/wording/sentences';
import { countOf, formatTime, joinParts } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { HistoryClient } from '../../worker/history/client';
import { withoutIcons } from '../escape';
import type { Inspector } from '../inspector/panel';
import { Throttle } from '../throttle';

const TITLE = 'Search Transcripts';
const TYPING_PAUSE_MS = 200;
const REDRAW_GAP_MS = 150;
/** How many of the things that could not be searched get a row. */
const PROBLEMS_SHOWN = 20;

type Item = vscode.QuickPickItem & { match?: Match };

export class TranscriptSearch {
  /** Offered again, so that the next match is one command away. */
  private lastTyped = '';

  constructor(
    private readonly history: HistoryClient,
    private readonly mirror: FleetMirror,
    private readonly inspector: Inspector,
  ) {}

  /** Begins with `target`, if that is text. */
  async open(target: unknown): Promise<void> {
    const match = await this.choose(typeof target === 'string' ? target : this.lastTyped);
    if (!match) return;
    const agent = this.mirror.familyEvenIfHidden(match)?.agent;
    if (!agent) throw new Error(this.mirror.ready ? GONE : 'The agents are still being read.');
    this.inspector.show(agent, { text: cleanText(this.lastTyped), hit: match });
  }

  private choose(initial: string): Promise<Match | undefined> {
    // The editor would otherwise sort the rows by how well each label matches.
    const pick = Object.assign(vscode.window.createQuickPick<Item>(), { sortByLabel: false });
    pick.placeholder = 'Text that an agent said, ran or got back';
    pick.keepScrollPosition = true;
    pick.value = initial;
    let running = new AbortController();
    let pause: NodeJS.Timeout | undefined;
    const restart = (typed: string): void => {
      this.lastTyped = typed;
      running.abort();
      clearTimeout(pause);
      const { signal } = (running = new AbortController());
      [pick.title, pick.items, pick.busy] = [TITLE, [], typed.trim() !== ''];
      if (pick.busy) pause = setTimeout(() => void this.fill(pick, typed, signal), TYPING_PAUSE_MS);
    };
    restart(initial);
    pick.onDidChangeValue(restart);
    pick.show();
    return new Promise((resolve) => {
      pick.onDidAccept(() => {
        const match = pick.selectedItems[0]?.match;
        if (!match) return;
        resolve(match);
        pick.hide();
      });
      pick.onDidHide(() => {
        running.abort();
        clearTimeout(pause);
        pick.dispose();
        resolve(undefined);
      });
    });
  }

  private async fill(
    pick: vscode.QuickPick<Item>,
    typed: string,
    signal: AbortSignal,
  ): Promise<void> {
    const rows: (Item & { match: Match })[] = [];
    const problems: Item[] = [];
    const notes: Item[] = [];
    const draw = (): void => {
      if (signal.aborted) return;
      const active = pick.activeItems.filter(({ match }) => match);
      // A server that answered late can bring newer matches.
      rows.sort((a, b) => b.match.at - a.match.at);
      pick.items = [...rows, ...notes, ...problems.slice(0, PROBLEMS_SHOWN)];
      if (active.length > 0) pick.activeItems = active;
    };
    const redraws = new Throttle(REDRAW_GAP_MS, draw);
    let last: SearchStep | undefined;
    try {
      const request = { text: cleanText(typed), since: -Infinity, limit: MATCH_LIMIT };
      for await (const step of this.history.run('search', request, signal)) {
        last = step;
        rows.push(...step.matches.map(itemOf));
        problems.push(
          ...step.unsearched.map(({ reason }) => note('warning', 'Not searched', reason)),
        );
        pick.title = joinParts([TITLE, searchProgress(step)]);
        if (step.matches.length + step.unsearched.length > 0) redraws.request();
      }
      if (last?.limited) notes.push(note('info', limitReached(MATCH_LIMIT)));
      if (rows.length === 0) notes.push(note('info', noMatchIn(last?.total ?? 0)));
    } catch (error) {
      notes.push(note('error', errorMessage(error)));
    }
    redraws.dispose();
    if (signal.aborted) return;
    draw();
    pick.busy = false;
    pick.title = joinParts([
      TITLE,
      rows.length > 0 &&
        `${last?.limited ? 'the newest ' : ''}${countOf(rows.length, 'match', 'matches')}`,
      problems.length > 0 && `${problems.length} not searched`,
    ]);
  }
}

function itemOf(match: Match): Item & { match: Match } {
  const { excerpt, name, harness, from, time, at } = match;
  return {
    match,
    label: withoutIcons(excerpt),
    detail: withoutIcons(joinParts([name, harness, from, formatTime(time ?? at)])),
    alwaysShow: true,
  };
}

function note(icon: string, sentence: string, detail?: string): Item {
  return {
    label: withoutIcons(sentence),
    detail: detail && withoutIcons(detail, 1000),
    iconPath: new vscode.ThemeIcon(icon),
    alwaysShow: true,
  };
}
