/** What each system's table of processes tells. */

import type { Environment } from '../paths';

export interface Process {
  pid: number;
  argv: string[];
}

/** A process's place among the others, by their ids. */
export interface Kin {
  parent: number;
  group: number;
  session: number;
  hasTerminal: boolean;
}

/** With no `/proc`, the methods that answer at once tell what `list`, `refresh` or `locate` last read. */
export interface ProcessTable {
  /** Whether processes can be listed, with their folders and variables. If not, `list` throws. */
  readonly canSearch: boolean;
  /** If not, an argument that holds a space is split, and some programs' variables are withheld. */
  readonly isExact: boolean;
  /** Reads the tree, and the start times and arguments of `pids` at least. What it cannot read is null. */
  refresh(pids: readonly number[]): Promise<void>;
  /** Reads the folders of processes that were listed. Without `fresh`, only those not yet known. */
  locate(pids: readonly number[], fresh: boolean): Promise<void>;
  /** Lists them, or throws. Without `fresh`, a long-lived process is taken to run what it ran before. */
  list(fresh: boolean): Promise<Process[]>;
  /** Every user's live processes, by id. Empty where that is not told. */
  tree(): Map<number, Kin>;
  /** The named variables of a process, and no others. Null if its environment cannot be read. */
  variables(pid: number, names: readonly string[]): Promise<Environment | null>;
  cwdOf(pid: number): string | null;
  /** In epoch milliseconds. */
  startTimeOf(pid: number): number | null;
  /** Its start as the system words it, which no later process with its id shares. Null where that is not told. */
  startStampOf(pid: number): Promise<string | null>;
  /** Its arguments, program first. Null where they are not told. */
  argvOf(pid: number): string[] | null;
  /** The addresses, as `host:port`, at which it can be reached from here over loopback. */
  loopbackAddresses(pid: number): Promise<string[]>;
}

/** The named variables among a process's `NAME=value` entries, and no others. */
export function pickVariables(entries: readonly string[], names: readonly string[]): Environment {
  return Object.fromEntries(
    names.map((name) => [
      name,
      entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1),
    ]),
  );
}
