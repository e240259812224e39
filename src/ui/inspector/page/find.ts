import { LONGEST_TEXT, patternOf } from '../../../core/model/search';
import type { Found, Place, Sought, ToPage } from '../protocol';
import { byId, element } from './dom';
import { bringIntoView, highlight, rangesIn } from './marks';
import type { Transcript } from './transcript';

const TYPING_PAUSE_MS = 200;

/** What Find asks of the extension. */
export interface FindRequests {
  /** Blank text only cancels the search under way. */
  find(typed: string): void;
  loadAround(position: number): void;
}

/** The Find bar. It steps through the matching entries of the whole transcript, loaded or not. */
export class FindBar {
  private found: Found | null = null;
  private current: Place | null = null;
  /** The transcript has grown since it was searched. */
  private isStale = false;
  /** The step to take once the search under way has answered. */
  private owedStep = 0;
  private pause: ReturnType<typeof setTimeout> | undefined;
  private readonly bar = byId('find', HTMLElement);
  private readonly field = byId('find-text', HTMLInputElement);
  private readonly count = byId('find-count', HTMLElement);
  private readonly note = byId('find-note', HTMLElement);

  constructor(
    private readonly transcript: Transcript,
    private readonly requests: FindRequests,
  ) {
    this.field.addEventListener('input', () => {
      this.clear();
      this.pause = setTimeout(() => this.search(), TYPING_PAUSE_MS);
    });
    this.field.addEventListener('keydown', ({ key, shiftKey, isComposing }) => {
      if (key === 'Enter' && !isComposing) this.step(shiftKey ? -1 : 1);
    });
    byId('find-previous', HTMLElement).addEventListener('click', () => this.step(-1));
    byId('find-next', HTMLElement).addEventListener('click', () => this.step(1));
    byId('find-close', HTMLElement).addEventListener('click', () => this.leave());
    window.addEventListener('keydown', (event) => this.press(event));
  }

  /** Goes to a match of a search across the fleet. */
  seek({ text, hit }: Sought): void {
    this.clear();
    this.bar.hidden = false;
    this.field.value = text;
    this.field.focus();
    this.goTo(hit);
    this.search();
  }

  setFound(found: Found): void {
    if (found.typed !== this.field.value || this.bar.hidden) return;
    [this.found, this.isStale] = [found, false];
    const newest = found.hits.at(-1);
    if (this.current && this.owedStep !== 0) this.step(this.owedStep);
    else if (!this.current && newest) this.goTo(newest);
    this.owedStep = 0;
    this.drawCount();
  }

  noteGrowth(): void {
    this.isStale = true;
  }

  /** Shows the current match, now that the entries around it have come, unless the person has moved on. */
  arrive({ position, page, before }: Extract<ToPage, { type: 'around' }>): void {
    if (position !== this.current?.entry) return;
    this.transcript.showAround(page, before);
    this.reveal(this.current);
  }

  /** Highlights every match that is on the page, and returns those in the current entry. */
  mark(): Range[] {
    const text = this.bar.hidden ? '' : this.field.value.trim();
    const rangesOf = (roots: readonly Node[]): Range[] =>
      text === '' || text.length > LONGEST_TEXT
        ? []
        : roots.flatMap((root) => rangesIn(root, patternOf(text, 'g')));
    const own = rangesOf(this.current ? this.transcript.elementsAt(this.current) : []);
    highlight('match', rangesOf([byId('entries', HTMLElement), byId('pending', HTMLElement)]));
    highlight('current', own);
    return own;
  }

  close(): void {
    this.bar.hidden = true;
    this.clear();
  }

  private leave(): void {
    this.close();
    this.requests.find('');
    byId('scroller', HTMLElement).focus();
  }

  private press(event: KeyboardEvent): void {
    const { key, ctrlKey, metaKey, shiftKey, altKey } = event;
    const isCommand = navigator.userAgent.includes('Mac') ? metaKey : ctrlKey;
    if (key === 'f' && isCommand && !shiftKey && !altKey) {
      const wasHidden = this.bar.hidden;
      this.bar.hidden = false;
      this.field.focus();
      this.field.select();
      if (wasHidden) this.search();
    } else if (key === 'F3' && !this.bar.hidden) this.step(shiftKey ? -1 : 1);
    else if (key === 'Escape' && !this.bar.hidden) this.leave();
    else return;
    event.preventDefault();
  }

  private clear(): void {
    clearTimeout(this.pause);
    [this.found, this.current, this.owedStep] = [null, null, 0];
    this.count.textContent = this.note.textContent = '';
    this.mark();
  }

  private search(): void {
    this.found = null;
    if (this.field.value.trim() !== '') this.count.textContent = 'Searching…';
    this.requests.find(this.field.value);
  }

  /** Goes to the next match, or with -1 to the previous one, and wraps around at either end. */
  private step(direction: number): void {
    if (this.found && this.isStale) this.search();
    if (!this.found) {
      this.owedStep = direction;
      return;
    }
    const { hits } = this.found;
    const from = this.current?.entry ?? Infinity;
    const next =
      direction > 0
        ? (hits.find(({ entry }) => Number(entry) > from) ?? hits[0])
        : (hits.findLast(({ entry }) => Number(entry) < from) ?? hits.at(-1));
    if (next) this.goTo(next);
    this.drawCount();
  }

  private goTo(place: Place): void {
    this.current = place;
    this.note.textContent = '';
    if (place.entry === null || this.transcript.holds(place.entry)) this.reveal(place);
    else this.requests.loadAround(place.entry);
  }

  private reveal(place: Place): void {
    const [marked] = this.mark();
    const [block] = this.transcript.elementsAt(place);
    if (marked) bringIntoView(marked);
    else if (block) bringIntoView(startOf(block));
    if (marked) return;
    // It is past what a block shows, or Markdown or JSON has changed how it looks.
    const where = place.entry === null ? 'In an earlier log of this session: ' : 'In this entry: ';
    this.note.replaceChildren(where, element('q', '', place.excerpt));
  }

  private drawCount(): void {
    if (!this.found) return;
    const { hits, limited, problem } = this.found;
    const index = hits.findIndex(({ entry }) => entry === this.current?.entry);
    const total = `${hits.length.toLocaleString('en')}${limited ? '+' : ''}`;
    const place = index === -1 ? '?' : (index + 1).toLocaleString('en');
    this.count.textContent = hits.length === 0 ? 'No match' : `${place} of ${total}`;
    if (problem !== null) this.note.textContent = problem;
  }
}

function startOf(block: HTMLElement): Range {
  const range = new Range();
  range.selectNodeContents(
    document.createTreeWalker(block, NodeFilter.SHOW_TEXT).nextNode() ?? block,
  );
  return range;
}
