import { errorMessage } from '../../system/errors';
import { changeTokenOfPaths } from '../../system/files';
import type { Log } from '../../system/log';
import { readText } from '../../system/read';
import { changedKeys } from './maps';

/** A file beside the logs that says something of many sessions, such as their titles. It may be missing. */
export class SideFile<T> {
  /** By session id. */
  values: ReadonlyMap<string, T> = new Map();
  private token = '';

  constructor(
    private readonly path: string,
    private readonly parse: (text: string) => ReadonlyMap<string, T>,
    private readonly log: Log,
  ) {}

  /** Reads the file again if it has changed, and returns the ids whose value differs. */
  refresh(): string[] {
    const token = changeTokenOfPaths([this.path]);
    if (token === this.token) return [];
    this.token = token;
    const before = this.values;
    try {
      this.values = this.parse(readText(this.path)?.text ?? '');
    } catch (error) {
      this.log.warn(`Passed over ${this.path}: ${errorMessage(error)}.`);
      this.values = new Map();
    }
    return changedKeys(before, this.values);
  }
}
