import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { onTestFinished, vi } from 'vitest';

/** Returns a function that gives the paths that have been opened from now on, one to a line. */
export function recordOpens() {
  const spy = vi.spyOn(fs, 'openSync').mockClear();
  syncBuiltinESMExports();
  onTestFinished(() => (spy.mockRestore(), syncBuiltinESMExports()));
  return () => spy.mock.calls.map(([path]) => String(path)).join('\n');
}
