import type { Entry, InnerPage, TranscriptPage } from '../../../core/model/inspection';

/** The part of a transcript that has been loaded, joined from its pages. */
export class LoadedEntries {
  entries: Entry[] = [];
  /** What to ask for to get the page after these entries; null if they reach the end. */
  newer: number | null = null;
  /** Where each of those pages begins, and what to ask for to get the one before it. */
  private starts: { position: number; older: number | null }[] = [];

  get older(): number | null {
    return this.starts[0]?.older ?? null;
  }

  /** Whether the entry at `position` is among them. */
  holds(position: number): boolean {
    const [first, last] = [this.entries[0], this.entries.at(-1)];
    return position >= (first?.position ?? Infinity) && position <= (last?.position ?? -Infinity);
  }

  /** Does nothing while there are entries to load in between. */
  setNewest({ entries, older }: TranscriptPage): void {
    if (this.newer !== null) return;
    const position = entries[0]?.position ?? -Infinity;
    const joins = (this.entries.at(-1)?.position ?? -Infinity) >= position && older !== null;
    const isEarlier = (other: { position: number }): boolean => joins && other.position < position;
    this.entries = [...this.entries.filter(isEarlier), ...entries];
    this.starts = [...this.starts.filter(isEarlier), { position, older }];
  }

  addOlder({ entries, older }: TranscriptPage): void {
    const first = this.entries[0]?.position ?? Infinity;
    this.entries = [...entries.filter(({ position }) => position < first), ...this.entries];
    this.starts.unshift({ position: this.entries[0]?.position ?? -Infinity, older });
  }

  addNewer({ entries, older, newer }: InnerPage): void {
    const last = this.entries.at(-1)?.position ?? -Infinity;
    if (this.starts.length === 0)
      this.starts.push({ position: entries[0]?.position ?? last, older });
    this.entries = [...this.entries, ...entries.filter(({ position }) => position > last)];
    this.newer = newer;
  }

  /** Drops the oldest whole pages, as long as `count` entries remain. */
  keepNewest(count: number): void {
    const oldestWanted = this.entries.at(-count)?.position ?? -Infinity;
    const index = this.starts.findLastIndex(({ position }) => position <= oldestWanted);
    const start = this.starts[index];
    if (!start || index === 0) return;
    this.starts = this.starts.slice(index);
    this.entries = this.entries.filter(({ position }) => position >= start.position);
  }
}
