import type {
  Block,
  Entry,
  InnerPage,
  Inspection,
  TranscriptPage,
} from '../../../core/model/inspection';
import type { Heading, Place } from '../protocol';
import { byId, draw, element } from './dom';
import { renderEntry, type Pairing, type Result } from './entry';
import { LoadedEntries } from './loaded';

/** The view scrolls with new entries while it is within this distance of the end. */
const FOLLOW_PIXELS = 40;
/** How many entries are kept while it scrolls along, so that a busy agent cannot fill memory. */
const KEPT_ENTRIES = 500;

/** The entries loaded so far, of which only those that have changed are redrawn. */
export class Transcript {
  private loaded = new LoadedEntries();
  private pending: Pick<Inspection, 'queued' | 'streaming'> | null = null;
  private heading: Pick<Heading, 'unanswered' | 'streaming'> | null = null;
  private newest: TranscriptPage | null = null;
  private nodes = new Map<string, HTMLElement>();
  private readonly nodesByPosition = new Map<number, HTMLElement>();
  private readonly scroller = byId('scroller', HTMLElement);
  /** The scroller's height before its latest change, until that has been made up for. */
  private height = 0;

  constructor(private readonly onRedraw: () => void) {
    // A note under the composer takes room from the transcript, which must stay at its end.
    new ResizeObserver(() => {
      if (this.isAtEnd()) this.scroller.scrollTop = this.scroller.scrollHeight;
      this.height = this.scroller.clientHeight;
    }).observe(this.scroller);
  }

  get newer(): number | null {
    return this.loaded.newer;
  }

  get older(): number | null {
    return this.loaded.older;
  }

  reset(): void {
    [this.loaded, this.pending, this.heading] = [new LoadedEntries(), null, null];
    this.newest = null;
    this.redraw();
  }

  holds(position: number): boolean {
    return this.loaded.holds(position);
  }

  /** Returns the elements that show a match's entry, if that is loaded. */
  elementsAt({ entry: position, call }: Place): HTMLElement[] {
    if (position === null) return [];
    // The position may be that of a later row of an entry.
    const upToIt = this.loaded.entries.filter((entry) => entry.position <= position).reverse();
    const partsOf = (entry: Entry | undefined, selector: string): HTMLElement[] => {
      const node = entry && this.nodesByPosition.get(entry.position);
      return [...(node?.querySelectorAll<HTMLElement>(selector) ?? [])];
    };
    // A result shows under its call, once that is loaded.
    const caller = upToIt.find(({ blocks }) =>
      blocks.some((block) => block.kind === 'call' && block.id === call),
    );
    if (!caller || call === null) return partsOf(upToIt[0], '.markdown, .call > pre');
    const parts = caller === upToIt[0] ? ':is(.tool, pre:not(.result))' : '.result';
    return partsOf(caller, `[data-call="${CSS.escape(call)}"] ${parts}`);
  }

  /** Shows these pages in place of those that are loaded. */
  showAround(page: InnerPage, before: TranscriptPage | null): void {
    this.loaded = new LoadedEntries();
    this.loaded.addNewer(page);
    if (before) this.loaded.addOlder(before);
    this.redraw();
  }

  addNewer(page: InnerPage): void {
    this.loaded.addNewer(page);
    this.redraw();
  }

  showEnd(): void {
    this.loaded = new LoadedEntries();
    if (this.newest) this.loaded.setNewest(this.newest);
    this.redraw();
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  setHeading({ unanswered, streaming }: Heading): void {
    const heading = { unanswered, streaming };
    if (JSON.stringify(heading) === JSON.stringify(this.heading)) return;
    this.heading = heading;
    this.redrawFollowing();
  }

  setNewest({ queued, streaming, ...page }: Inspection): void {
    this.newest = page;
    this.loaded.setNewest(page);
    if (this.isAtEnd()) this.loaded.keepNewest(KEPT_ENTRIES);
    this.pending = { queued, streaming };
    this.redrawFollowing();
  }

  addOlder(page: TranscriptPage): void {
    const fromEnd = this.scroller.scrollHeight - this.scroller.scrollTop;
    this.loaded.addOlder(page);
    this.redraw();
    this.scroller.scrollTop = this.scroller.scrollHeight - fromEnd;
  }

  private isAtEnd(): boolean {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    const below = scrollHeight - scrollTop - Math.max(clientHeight, this.height);
    return this.newer === null && below < FOLLOW_PIXELS;
  }

  private redrawFollowing(): void {
    const atEnd = this.isAtEnd();
    this.redraw();
    if (atEnd) this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  private redraw(): void {
    const results = pairCalls(this.loaded.entries);
    const paired = new Set<Block>(results.values());
    const pairing: Pairing = {
      results,
      unanswered: this.heading?.unanswered ?? { ids: [], label: '' },
    };

    const earlier = this.nodes;
    this.nodes = new Map();
    this.nodesByPosition.clear();
    for (const entry of this.loaded.entries) {
      // A result shows under its call, and by itself only until the call has been loaded.
      const own = entry.blocks.filter((block) => !paired.has(block));
      if (entry.kind === 'result' && own.length === 0) continue;
      const calls = own.flatMap((block) =>
        block.kind === 'call'
          ? [
              results.has(block),
              pairing.unanswered.ids.includes(block.id) && pairing.unanswered.label,
            ]
          : [],
      );
      const key = JSON.stringify([
        entry.position,
        entry.from,
        own.map(({ text }) => text.length),
        calls,
      ]);
      const node = earlier.get(key) ?? renderEntry({ ...entry, blocks: own }, pairing);
      this.nodes.set(key, node);
      this.nodesByPosition.set(entry.position, node);
    }
    const list = byId('entries', HTMLElement);
    for (const [key, node] of earlier) if (!this.nodes.has(key)) node.remove();
    let next = list.firstChild;
    for (const node of this.nodes.values()) {
      if (node === next) next = next.nextSibling;
      else list.insertBefore(node, next);
    }
    byId('older', HTMLButtonElement).hidden = this.older === null;
    byId('later', HTMLElement).hidden = this.newer === null;
    byId('pending', HTMLElement).hidden = this.newer !== null;
    this.drawPending(pairing);
    this.onRedraw();
  }

  private drawPending(pairing: Pairing): void {
    const { pending } = this;
    const note = this.heading?.streaming ? 'streaming' : 'cut off';
    const empty = pending !== null && this.loaded.entries.length + pending.queued.length === 0;
    draw('pending', [pending, note, empty], () => [
      empty && element('p', 'muted', 'Its transcript is empty.'),
      !!pending?.streaming &&
        renderEntry(
          {
            position: 0,
            kind: 'model',
            from: 'reply',
            time: null,
            blocks: [{ kind: 'text', text: pending.streaming }],
          },
          pairing,
          note,
        ),
      ...(pending?.queued ?? []).map((mail) => renderEntry(mail, pairing, 'queued')),
    ]);
  }
}

/** Pairs each result with the latest earlier call that has its id, since some providers reuse ids. */
function pairCalls(entries: readonly Entry[]): Map<Block, Result> {
  const open = new Map<string, Block>();
  const results = new Map<Block, Result>();
  for (const block of entries.flatMap(({ blocks }) => blocks)) {
    if (block.kind === 'call') open.set(block.id, block);
    const call = block.kind === 'result' ? open.get(block.id) : undefined;
    if (call && block.kind === 'result' && !results.has(call)) results.set(call, block);
  }
  return results;
}
