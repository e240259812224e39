import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that goes when the test ends. Its awkward name checks the quoting of every path. */
export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `it's a "$test" `)));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
