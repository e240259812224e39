/** Shows what a session has done: its transcript, its log page and its usage. */

import pLimit from 'p-limit';
import type { History } from '../../core/model/harness';
import type {
  Entry,
  InnerPage,
  Inspection,
  LogView,
  TranscriptPage,
  UsagePoint,
} from '../../core/model/inspection';
import type { CallQuery } from '../../core/model/spend';
import type { Query, Searchables } from '../../core/model/search';
import { errorMessage } from '../../system/errors';
import type { JsonObject } from '../../system/json';
import { pacer } from '../../system/pace';
import type { Catalogue } from './catalogue';
import { blockText } from './entries';
import type { Fold, Format, LogFile } from './format';
import { LineReader, decodedPieces, linesIn, parseRow } from './lines';
import { eventPage, type LoggedEvent } from './log-page';
import { readPage, readPageFrom, type PagedRow } from './pages';
import type { SessionPoller } from './poller';
import { SessionSearch } from './search';
import type { Session } from './session';

/** How a harness's rows are shown. */
export interface Transcript<F extends Fold> {
  /** Turns one page of rows into entries. `streaming` is a reply that the page ends in the middle of. */
  entries(rows: Iterable<PagedRow>, fold: F): { entries: Entry[]; streaming?: string };
  /** Turns the newest rows into the log page's events. Without this, that page shows the entries. */
  logEvents?(rows: Iterable<PagedRow>): LoggedEvent[];
  /** The messages that wait undelivered, and what the verdict rests on besides the log's path. */
  details?(session: Session<F>): Pick<Inspection, 'queued' | 'evidence'>;
  /** Returns a fold of a whole log's model calls, for the inspector's chart. */
  createUsageFold?(fold: F): UsageFold;
  /** Reads the model calls, for what was spent. `CallReader` does most of that. */
  calls?: { of: History['calls'] };
}

export interface UsageFold {
  readonly points: UsagePoint[];
  take(row: JsonObject): void;
}

export class SessionHistory<F extends Fold> implements History {
  /** Kept only for inspected sessions. A rewritten log gets a new fold, and so a new reader. */
  private readonly usageReaders = new WeakMap<F, () => Promise<UsagePoint[]>>();

  constructor(
    private readonly catalogue: Catalogue<F>,
    private readonly transcript: Transcript<F>,
    private readonly names: Pick<SessionPoller<F>, 'nameOf' | 'nameUnpolled'>,
  ) {}

  log(id: string): Promise<LogView> {
    const session = this.catalogue.require(id);
    const { rows } = readPage(session);
    const events =
      this.transcript.logEvents?.(rows) ??
      this.transcript.entries(rows, session.fold).entries.map(eventOf);
    const problem = session.problem?.text ?? null;
    return Promise.resolve(eventPage(this.names.nameOf(id), pathOf(session), events, problem));
  }

  inspect(id: string): Promise<Inspection> {
    const session = this.catalogue.require(id);
    const { rows, older } = readPage(session);
    const { entries, streaming } = this.transcript.entries(rows, session.fold);
    const { queued = [], evidence = [] } = this.transcript.details?.(session) ?? {};
    return Promise.resolve({
      entries,
      older,
      streaming: streaming ? blockText(streaming) : null,
      queued,
      evidence: [...evidence, ['Log', pathOf(session)]],
    });
  }

  olderEntries(id: string, before: number): Promise<TranscriptPage> {
    const session = this.catalogue.require(id);
    const { rows, older } = readPage(session, before);
    return Promise.resolve({ entries: this.transcript.entries(rows, session.fold).entries, older });
  }

  entriesFrom(id: string, position: number): Promise<InnerPage> {
    const session = this.catalogue.require(id);
    return Promise.resolve(
      readPageFrom(
        session,
        position,
        (rows) => this.transcript.entries(rows, session.fold).entries,
      ),
    );
  }

  searchable(query: Query): Promise<Searchables> {
    return new SessionSearch<F>(
      query,
      (rows, fold) => this.transcript.entries(rows, fold).entries,
      (session) => this.names.nameUnpolled(session),
    ).list(this.catalogue);
  }

  usage(id: string): Promise<UsagePoint[]> {
    const { fold, file, format } = this.catalogue.require(id);
    let read = this.usageReaders.get(fold);
    if (!read) {
      const usage = this.transcript.createUsageFold?.(fold);
      if (!usage || !file) return Promise.resolve([]);
      read = this.createUsageReader(file, usage, format);
      this.usageReaders.set(fold, read);
    }
    return read();
  }

  calls(query: CallQuery): ReturnType<History['calls']> {
    if (!this.transcript.calls) throw new Error('its harness records no usage');
    return this.transcript.calls.of(query);
  }

  /** Returns a function that folds what was added to the log since its last call. */
  private createUsageReader(
    file: LogFile,
    usage: UsageFold,
    { badLines, tailFirst }: Format<F>,
  ): () => Promise<UsagePoint[]> {
    const reader = new LineReader(file);
    // Such a log may be one frame of any size. It is read once, since a change gives it a new fold.
    const decoded = tailFirst && file.compressed ? decodedBatches(file.path) : null;
    const oneAtATime = pLimit(1);
    let isCorrupt = false;
    const readOn = async (): Promise<void> => {
      const pace = pacer();
      for (const lines of isCorrupt ? [] : (decoded ?? reader.batches())) {
        for (const row of lines.map(parseRow)) {
          if (typeof row !== 'string') usage.take(row);
          else isCorrupt = badLines !== 'skip';
          if (isCorrupt) return;
        }
        await pace();
      }
    };
    return async () => {
      // What comes before a problem is still worth charting.
      await oneAtATime(readOn).catch((error: unknown) =>
        this.catalogue.log.debug(`The usage in ${file.path} ends early: ${errorMessage(error)}.`),
      );
      return usage.points;
    };
  }
}

function* decodedBatches(path: string): Generator<string[]> {
  for (const piece of decodedPieces(path)) yield Array.from(linesIn(piece), ({ text }) => text);
}

function pathOf<F extends Fold>({ file, path }: Session<F>): string {
  return file?.path ?? path;
}

function eventOf({ time, from, blocks }: Entry): LoggedEvent {
  const lines = blocks.map((block) =>
    block.kind === 'call' ? `→ ${block.tool} ${block.gist}` : block.text,
  );
  return { time: time ?? 0, kind: from, text: lines.join('\n') };
}
