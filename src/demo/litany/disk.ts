import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Writes files under a root, dated `ageMs` in the past. */
export class Disk {
  constructor(
    private readonly root: string,
    public ageMs: number,
  ) {}

  now(): Date {
    return new Date(Date.now() - this.ageMs);
  }

  /** `now()` as the engine writes it: UTC, in whole seconds. */
  timestamp(): string {
    return this.now().toISOString().replace(/\.\d+/, '');
  }

  makeFolder(path: string): void {
    mkdirSync(path, { recursive: true });
    this.date(path);
  }

  /** Writes through a temporary name, so that no reader sees half a file. */
  write(path: string, content: string): void {
    const temporary = join(dirname(path), `.${basename(path)}.tmp`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(temporary, content);
    renameSync(temporary, path);
    this.date(path);
  }

  append(path: string, content: string): void {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, content);
    this.date(path);
  }

  /** Backdates a path and its folders, or else an old agent would seem to have just changed. */
  date(path: string): void {
    if (this.ageMs === 0) return;
    const now = this.now();
    for (let each = path; each.length > this.root.length; each = dirname(each)) {
      if (existsSync(each)) utimesSync(each, now, now);
    }
  }
}

/** The names in a folder that may not exist. */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** One more than the highest number that `pattern` captures, padded to at least three digits. */
export function nextCounter(names: readonly string[], pattern = /^(\d+)/): string {
  const highest = names.reduce((most, name) => {
    return Math.max(most, Number(pattern.exec(name)?.[1] ?? 0));
  }, 0);
  return String(highest + 1).padStart(3, '0');
}
