import type { Environment } from '../paths';

/** The named variables among a process's `NAME=value` entries, and no others. */
export function pickVariables(entries: readonly string[], names: readonly string[]): Environment {
  return Object.fromEntries(
    names.map((name) => [
      name,
      entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1),
    ]),
  );
}
