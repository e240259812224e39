/** When each agent was last sent a message, by any window or command. */

import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileNameFor } from '../system/claim';
import { ifReadable, pathsIn, readText } from '../system/files';

/** Longer than anyone leaves an input box open. */
const KEPT_MS = 7 * 24 * 60 * 60_000;

export class Receipt {
  private readonly path: string;

  constructor(
    private readonly directory: string,
    key: string,
  ) {
    this.path = join(directory, `${fileNameFor(key)}.sent`);
  }

  get sentAt(): number {
    return timeIn(this.path);
  }

  /** Clears old ones away too, or there would be one for every agent ever messaged. */
  write(now: number): void {
    for (const path of pathsIn(this.directory))
      if (path.endsWith('.sent') && now - timeIn(path) > KEPT_MS) ifReadable(() => rmSync(path));
    ifReadable(() => writeFileSync(this.path, String(now)));
  }
}

/** Not a number if there is no such receipt, or it is being written. */
function timeIn(path: string): number {
  return parseInt(ifReadable(() => readText(path))?.text ?? '', 10);
}
