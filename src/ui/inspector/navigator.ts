import type { FleetClient } from '../../worker/client';
import type { HistoryClient } from '../../worker/history/client';
import { Finder } from './finder';
import type { FromPage, Sought, Subject, ToPage } from './protocol';

type Request = Extract<FromPage, { type: 'older' | 'newer' | 'around' | 'find' }>;

/** Takes the page to other parts of a transcript: a page at a time, by Find, or to a search's match. */
export class TranscriptNavigator {
  /** The match to open at, until the page is ready to hear of it. */
  sought: Sought | undefined;
  private readonly finder: Finder;

  constructor(
    private readonly client: FleetClient,
    history: HistoryClient,
    private readonly post: (message: ToPage) => void,
  ) {
    this.finder = new Finder(history);
  }

  /** Sends the page to the match that is sought, once. */
  seek({ key }: Subject): void {
    if (this.sought) this.post({ type: 'seek', key, sought: this.sought });
    this.sought = undefined;
  }

  cancelFind(): void {
    this.finder.cancel();
  }

  async answer(subject: Subject, request: Request): Promise<void> {
    const { calls } = this.client;
    const { key } = subject;
    switch (request.type) {
      case 'older': {
        const { before } = request;
        this.post({ type: 'older', key, before, page: await calls.olderEntries(subject, before) });
        break;
      }
      case 'newer': {
        const page = await calls.entriesFrom(subject, request.position);
        this.post({ type: 'newer', key, from: request.position, page });
        break;
      }
      case 'around': {
        const { position } = request;
        const page = await calls.entriesFrom(subject, position);
        const before = page.older === null ? null : await calls.olderEntries(subject, page.older);
        this.post({ type: 'around', key, position, page, before });
        break;
      }
      case 'find': {
        const found = await this.finder.find(subject, request.typed);
        if (found) this.post({ type: 'found', key, found });
      }
    }
  }
}
