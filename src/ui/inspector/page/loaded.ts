import type { Entry, TranscriptPage } from '../../../core/model/inspection';

/** The part of a transcript that has been loaded, joined from its pages. */
export class LoadedEntries {
  entries: Entry[] = [];
  /** Where each of those pages begins, and what to ask for to get the one before it. */
  private starts: { position: number; older: number | null }[] = [];

  get older(): number | null {
    return this.starts[0]?.older ?? null;
  }

  setNewest({ entries, older }: TranscriptPage): void {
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
