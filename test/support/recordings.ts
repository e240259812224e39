import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';

export const RECORDINGS = process.env.FOUNDLING_RECORDINGS
  ? resolve(process.env.FOUNDLING_RECORDINGS)
  : undefined;

export function unpackRecording(harness: string, folder: string) {
  execFileSync('tar', ['-xzf', join(RECORDINGS!, `${harness}.tar.gz`), '-C', folder]);
}

export function expectedOf(harness: string): any[] {
  const file = JSON.parse(readFileSync(join(RECORDINGS!, `${harness}.expected.json`), 'utf8'));
  return Object.values(file).filter(Array.isArray).flat();
}

/** Checks an agent's fields. A list allows any of its values, and `words` is a part of the quote. */
export function expectReport(agent: any, expected: Record<string, unknown>, label: string) {
  const actual = { ...agent, ...agent?.context };
  for (const [field, value] of Object.entries(expected)) {
    const check = expect.soft(actual[field], `${field} of ${label}`);
    if (Array.isArray(value)) check.toBeOneOf(value);
    else if (field === 'words' && value !== null)
      check.toEqual(expect.stringContaining(value as string));
    else check.toBe(value);
  }
}
