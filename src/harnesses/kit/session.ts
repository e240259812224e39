import { setImmediate } from 'node:timers/promises';
import type { Quote } from '../../core/model/vocabulary';
import { changeToken, ifReadable, statOf } from '../../system/files';
import type { Log } from '../../system/log';
import type { FoldCache } from './fold-cache';
import type { Fold, Format, LogFile } from './format';
import { LogReader, type PageStart } from './log-reader';
import { unreadable } from './quote';

/** The longest that a read goes on before other work gets a turn. */
const SLICE_MS = 30;
/** Copying a folder dates its files within this of each other, in any order. */
const COPY_MS = 60_000;

/** One session: a log file, or a folder of logs of which the one with the newest row counts. */
export class Session<F extends Fold> {
  /** When its files last changed, as of the last `hasChanged`. */
  modifiedAt = 0;
  /** Its last read stopped part-way, so its fold must not be judged yet. */
  isPartlyRead = false;
  /** One for each log, the preferred one first. */
  private readers: LogReader<F>[] = [];
  private current: LogReader<F> | undefined;
  private emptyFold: F | undefined;
  private whyUnlisted: Quote | null = null;
  private token = '';

  /** Finds its logs, and reads none of them. */
  constructor(
    readonly path: string,
    readonly format: Format<F>,
    private readonly log: Log,
    private readonly cache?: FoldCache,
  ) {
    ifReadable(() => this.findLogs());
  }

  get id(): string {
    return this.current?.id ?? this.format.idOf(this.path);
  }

  /** The log that counts. */
  get file(): LogFile | null {
    return this.current?.file ?? null;
  }

  /** The log that the format prefers, which may have been overtaken by another. */
  get preferredFile(): LogFile | null {
    return this.readers[0]?.file ?? null;
  }

  get fold(): F {
    return this.current?.fold ?? (this.emptyFold ??= this.format.createFold(null));
  }

  /** Why it cannot be read. */
  get problem(): Quote | null {
    return this.whyUnlisted ?? this.current?.problem ?? null;
  }

  get pageStarts(): readonly PageStart[] {
    return this.current?.progress.pageStarts ?? [];
  }

  /** Whether there may be more to read than at the last call. It opens no file. */
  hasChanged(): boolean {
    const logs = this.readers.map(({ file }) => statOf(file.path));
    const folder = this.format.logsIn ? statOf(this.path) : null;
    const token = [folder, ...logs].map(changeToken).join();
    if (token === this.token) return this.isPartlyRead;
    this.token = token;
    this.modifiedAt =
      Math.max(0, ...logs.map((log) => log?.mtimeMs ?? 0)) || (folder?.mtimeMs ?? 0);
    return true;
  }

  /** Reads for up to `milliseconds`, and returns whether it reached the end. */
  read(milliseconds = SLICE_MS): boolean {
    const deadline = performance.now() + milliseconds;
    try {
      this.findLogs();
      this.whyUnlisted = null;
    } catch (error) {
      const problem = unreadable(this.file?.path ?? this.path, error);
      if (!this.whyUnlisted) this.log.warn(`In ${this.path}, ${problem.text}.`);
      this.whyUnlisted = problem;
    }
    const candidates = this.whyUnlisted ? [] : this.recentlyWritten();
    this.isPartlyRead = candidates.map((reader) => reader.read(deadline)).includes(false);
    const [preferred] = candidates;
    if (preferred && !this.isPartlyRead)
      this.current = preferred.problem ? preferred : candidates.reduce(withNewerRow);
    // Clearing the token has the next poll try again.
    if (this.whyUnlisted ?? this.current?.mayRecover) this.token = '';
    return !this.isPartlyRead;
  }

  async readToEnd(): Promise<void> {
    while (!this.read()) await setImmediate();
  }

  private findLogs(): void {
    const { path, format, log, cache } = this;
    const files = format.logsIn?.(path) ?? [{ path, compressed: /\.zstd?$/.test(path) }];
    this.readers = files.map(
      (file) =>
        this.readers.find((reader) => reader.file.path === file.path) ??
        new LogReader(file, format, log, cache),
    );
    this.current = this.readers.find((reader) => reader === this.current) ?? this.readers[0];
  }

  /** Returns the preferred log, and the others unless they were last written well before it. */
  private recentlyWritten(): LogReader<F>[] {
    const [preferred, ...others] = this.readers;
    if (!preferred) return [];
    const writtenAt = ({ file }: LogReader<F>): number => statOf(file.path)?.mtimeMs ?? 0;
    return [preferred, ...others.filter((one) => writtenAt(one) > writtenAt(preferred) - COPY_MS)];
  }
}

function withNewerRow<F extends Fold>(a: LogReader<F>, b: LogReader<F>): LogReader<F> {
  return b.fold.changedAt > a.fold.changedAt ? b : a;
}
