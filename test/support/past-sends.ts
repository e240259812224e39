import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Journal } from '../../src/core/revive/journal';
import { fileNameFor } from '../../src/system/claim';
import type { Environment } from '../../src/system/paths';

/** Leaves a journal and a receipt of release 0.1.0 for each of `count` agents, padded to `bytes` if given. */
export function fillJournal(env: Environment, count: number, bytes?: number) {
  const { directory } = new Journal(env);
  mkdirSync(directory, { recursive: true });
  for (let index = 0; index < count; index++) {
    const [key, at] = [`/srv/orchard#${index}`, Date.now()];
    const attempt = { version: 1, id: `${index}`, key, at, reason: 'sent', delivery: 'queued' };
    for (const [extension, text] of [
      ['jsonl', `\n${JSON.stringify(attempt)}`],
      ['sent', `${at}`],
    ]) {
      const path = join(directory, `${fileNameFor(key)}.${extension}`);
      writeFileSync(path, text);
      if (bytes) truncateSync(path, bytes);
    }
  }
}
