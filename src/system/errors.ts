import { getSystemErrorMap } from 'node:util';

export function errorCode(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's own words for a failed call, such as "too many open files (EMFILE)". */
export function systemReason(error: unknown): string {
  const known = error instanceof Error && 'errno' in error;
  const [code, words] = (known && getSystemErrorMap().get(Number(error.errno))) || [];
  return words === undefined ? errorMessage(error) : `${words} (${code})`;
}
