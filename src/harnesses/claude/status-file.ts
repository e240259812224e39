import { changeTokenOfPaths, ifReadable } from '../../system/files';
import { parseObject, type JsonObject } from '../../system/json';
import { readText } from '../../system/read';

const SIZE_LIMIT = 1024 * 1024;

/** A small JSON file that a process rewrites as it goes, and that may be caught half-written. */
export class StatusFile {
  /** Its last whole contents. Empty if it is missing, or has never been whole. */
  value: JsonObject = {};
  /** It is there, and cannot be read or is not whole. */
  isTorn = false;
  private token = '';

  constructor(readonly path: string) {}

  /** Reads it again if it may have changed, and returns whether it did so. */
  refresh(): boolean {
    const token = changeTokenOfPaths([this.path]);
    if (token === this.token) return false;
    this.token = token;
    const value = parseObject(ifReadable(() => readText(this.path, SIZE_LIMIT))?.text ?? '');
    this.isTorn = token !== '-' && Object.keys(value).length === 0;
    if (!this.isTorn) this.value = value;
    return true;
  }
}
