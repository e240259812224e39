/** Searches a source's logs without polling it, and parses only the lines that may hold the text. */

import type { Entry } from '../../core/model/inspection';
import type { Findings, Hit, Query, Searchable, Searchables } from '../../core/model/search';
import { errorMessage } from '../../system/errors';
import { decode, withFile } from '../../system/read';
import { outranks, type Catalogue } from './catalogue';
import type { Fold, LogFile } from './format';
import { LineReader, decodedPieces, parseRow, piecesBefore, type DecodedPiece } from './lines';
import { MultiMap } from './maps';
import { Needle } from './needle';
import type { PagedRow } from './pages';
import type { Session } from './session';

const NEWLINE = 0x0a;
/** Lines are sieved about this many bytes at a time. V8 maps fresh memory for each string over 128 KB, which doubles the cost. */
const SLICE_BYTES = 32 * 1024;

interface Candidate {
  line: string;
  /** As `readPage` counts it. */
  position: number;
}

export class SessionSearch<F extends Fold> {
  private readonly needle: Needle;
  private readonly read = new Set<Session<F>>();

  constructor(
    private readonly query: Query,
    private readonly entriesOf: (rows: PagedRow[], fold: F) => Entry[],
    private readonly nameOf: (session: Session<F>) => string,
  ) {
    this.needle = new Needle(query.text);
  }

  async list(catalogue: Catalogue<F>): Promise<Searchables> {
    await catalogue.loadDecoder();
    const { id, since } = this.query;
    const byId = new MultiMap<string, Session<F>>();
    for (const session of catalogue.listAll())
      if (changedAtOf(session) >= since) byId.add(session.id, session);
    const ids = [...byId.keys()];
    // An id that no path gives may be in any log.
    const wanted = id !== undefined && ids.includes(id) ? [id] : ids;
    const transcripts = wanted.map((one): Searchable => {
      const rivals = [...byId.get(one)];
      return {
        changedAt: Math.max(...rivals.map(changedAtOf)),
        find: (floor) => Promise.resolve(this.findAmong(rivals, floor)),
      };
    });
    return { transcripts, gap: catalogue.gap };
  }

  /** Searches the paths that hold one session. The inspector shows one, and the others add what it lacks. */
  private findAmong(rivals: readonly Session<F>[], since: number): Findings {
    if (rivals.length > 1) for (const session of rivals) this.fold(session);
    const shown = rivals.reduce((best, other) => (outranks(other, best) ? other : best));
    const hits: Hit[] = [];
    const problems: string[] = [];
    const keyOf = ({ time, excerpt }: Hit): string => `${time} ${excerpt}`;
    for (const session of new Set([shown, ...rivals])) {
      const known = new Set(hits.map(keyOf));
      const found: Hit[] = [];
      try {
        this.findIn(session, since, found);
      } catch (error) {
        const path = session.file?.path ?? session.path;
        problems.push(`${path} cannot be read: ${errorMessage(error)}.`);
      }
      for (const hit of found)
        if (!known.has(keyOf(hit))) hits.push(session === shown ? hit : { ...hit, entry: null });
    }
    this.read.clear();
    return {
      id: shown.id,
      name: hits.length > 0 ? this.nameOf(shown) : shown.id,
      hits: hits.slice(0, this.query.limit),
      problem: problems.join(' ') || null,
    };
  }

  /** Adds to `hits`, newest first, so that they outlast an error. */
  private findIn(session: Session<F>, since: number, hits: Hit[]): void {
    const { format, path } = session;
    const { limit } = this.query;
    // Of several logs, only reading them tells which one counts.
    if (format.logsIn && format.logsIn(path).length > 1) this.fold(session);
    const { file } = session;
    if (!file) return;
    const isBackwards = format.tailFirst && !file.compressed;
    const candidates = format.tailFirst ? this.byOffset(file) : this.byLineNumber(file);
    for (const { line, position } of candidates) {
      const row = parseRow(line);
      if (typeof row === 'string') {
        if (format.badLines === 'skip') continue;
        throw new Error(`a line of it is damaged: ${row}`);
      }
      const build = (): Entry[] => this.entriesOf([{ row, position }], this.fold(session));
      for (const hit of this.needle.hitsIn(build)) {
        const isOld = hit.time !== null && hit.time < since;
        if (isBackwards) {
          if (isOld || hits.push(hit) >= limit) return;
        } else if (!isOld && hits.unshift(hit) > limit) hits.pop();
      }
    }
  }

  /** The fold gives a session its id and name, so it is made only once a line may match. */
  private fold(session: Session<F>): F {
    if (!this.read.has(session)) session.read(Infinity);
    this.read.add(session);
    return session.fold;
  }

  /** Yields those of a plain log newest first, and those of a compressed one oldest first. */
  private *byOffset({ path, compressed }: LogFile): Generator<Candidate> {
    const size = withFile(path, (_, stats) => stats.size);
    if (size === null) throw new Error('it was moved or removed during the search');
    let [hasLines, hasRows] = [false, false];
    for (const piece of compressed ? decodedPieces(path) : piecesBefore(path, size)) {
      hasLines ||= piece.bytes.length > 1;
      hasRows ||= piece.bytes.includes('{"');
      const candidates = this.candidatesIn(piece);
      yield* compressed ? candidates : candidates.reverse();
    }
    if (hasLines && !hasRows) throw new Error('none of its lines is a JSON object in UTF-8');
  }

  private candidatesIn({ bytes, start }: DecodedPiece): Candidate[] {
    const { sieve } = this.needle;
    if (sieve.rulesOut(bytes)) return [];
    const candidates: Candidate[] = [];
    for (let base = 0, end; base < bytes.length; base = end) {
      end = bytes.indexOf(NEWLINE, Math.min(base + SLICE_BYTES, bytes.length - 1)) + 1;
      // Latin-1 costs only a copy, and gives each byte one character.
      const stored = bytes.toString('latin1', base, end);
      for (let at = sieve.firstIn(stored), to; at !== -1; at = sieve.nextIn(stored, to)) {
        const from = at === 0 ? 0 : stored.lastIndexOf('\n', at - 1) + 1;
        to = stored.indexOf('\n', at) + 1;
        const line = decode(bytes.subarray(base + from, base + to));
        candidates.push({ line, position: start + base + from });
      }
    }
    return candidates;
  }

  private *byLineNumber(file: LogFile): Generator<Candidate> {
    let position = 0;
    for (const lines of new LineReader(file).batches())
      for (const line of lines) {
        // A line that is no object is passed on too, so that the damage is named.
        if (!line.trimEnd().endsWith('}') || this.needle.sieve.firstIn(line) !== -1)
          yield { line, position };
        position++;
      }
  }
}

/** A log that cannot be examined counts as new, so that reading it will say what is wrong. */
function changedAtOf<F extends Fold>({ modifiedAt }: Session<F>): number {
  return modifiedAt || Date.now();
}
