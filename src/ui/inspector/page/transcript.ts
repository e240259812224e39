import type { Block, Entry, Inspection, TranscriptPage } from '../../../core/inspection';
import type { Heading } from '../protocol';
import { byId, draw, element } from './dom';
import { renderEntry, type Pairing, type Result } from './entry';

/** Within this of the end, the view follows new entries. */
const FOLLOW_PIXELS = 40;

/** The entries loaded so far, of which only those that have changed are redrawn. */
export class Transcript {
  older: number | null = null;
  private entries: Entry[] = [];
  private pending: Pick<Inspection, 'queued' | 'streaming'> | null = null;
  private heading: Heading | null = null;
  private nodes = new Map<string, HTMLElement>();
  private readonly scroller = byId('scroller', HTMLElement);

  reset(): void {
    [this.entries, this.older, this.pending, this.heading] = [[], null, null, null];
    this.redraw();
  }

  setHeading(heading: Heading): void {
    this.heading = heading;
    this.following(() => this.redraw());
  }

  setNewest({ entries, older, queued, streaming }: Inspection): void {
    const first = entries[0]?.position ?? -Infinity;
    const joins = (this.entries.at(-1)?.position ?? -Infinity) >= first && older !== null;
    const kept = joins ? this.entries.filter(({ position }) => position < first) : [];
    if (kept.length === 0) this.older = older;
    this.entries = [...kept, ...entries];
    this.pending = { queued, streaming };
    this.following(() => this.redraw());
  }

  addOlder({ entries, older }: TranscriptPage): void {
    const first = this.entries[0]?.position ?? Infinity;
    const fromEnd = this.scroller.scrollHeight - this.scroller.scrollTop;
    this.entries = [...entries.filter(({ position }) => position < first), ...this.entries];
    this.older = older;
    this.redraw();
    this.scroller.scrollTop = this.scroller.scrollHeight - fromEnd;
  }

  private following(change: () => void): void {
    const { scroller } = this;
    const atEnd =
      scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < FOLLOW_PIXELS;
    change();
    if (atEnd) scroller.scrollTop = scroller.scrollHeight;
  }

  private redraw(): void {
    const results = pairCalls(this.entries);
    const paired = new Set<Block>(results.values());
    const pairing: Pairing = {
      results,
      unanswered: this.heading?.unanswered ?? { ids: [], label: '' },
    };

    const earlier = this.nodes;
    this.nodes = new Map();
    for (const entry of this.entries) {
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
      this.nodes.set(key, earlier.get(key) ?? renderEntry({ ...entry, blocks: own }, pairing));
    }
    const list = byId('entries', HTMLElement);
    for (const [key, node] of earlier) if (!this.nodes.has(key)) node.remove();
    let next = list.firstChild;
    for (const node of this.nodes.values()) {
      if (node === next) next = next.nextSibling;
      else list.insertBefore(node, next);
    }
    byId('older', HTMLButtonElement).hidden = this.older === null;
    this.drawPending(pairing);
  }

  private drawPending(pairing: Pairing): void {
    const { pending } = this;
    const note = this.heading?.streaming ? 'streaming' : 'cut off';
    const empty = pending !== null && this.entries.length + pending.queued.length === 0;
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

/** Some providers reuse ids, so a result answers the latest call before it that has its id. */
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
