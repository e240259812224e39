/** The interface behind which each harness lives. */

import type { LockQuestion } from '../system/locks/probe';
import type { Environment } from '../system/paths';
import type { Observation, Quote } from './vocabulary';

export interface Harness {
  readonly name: string;
  /** Where it keeps its sources unless told otherwise. */
  defaultRoots(): string[];
  /** The real paths of the sources at or just under `root`. Called every few seconds. */
  sourcesIn(root: string): string[];
  /** The same for a folder that is open in the editor. */
  sourcesNear(folder: string): string[];
  /** With `wake` the source stays open, and calls it when another look is worthwhile. */
  open(location: string, wake: (() => void) | null): Source;
}

export interface Source {
  readonly label: string;
  /** What changed since the last look. Calls never overlap. Throws if the source cannot be read. */
  look(question: LockQuestion): Promise<Sighting>;
  /** The best evidence for an alarm. Never asked about a healthy agent. */
  explain(id: string): Quote | null;
  log(id: string): Promise<LogView>;
  /** Hands one message to the harness, once. Throws a `Refusal` if it was not accepted. */
  send(id: string, text: string, launch: Launch): Promise<void>;
  close(): void;
}

export interface Sighting {
  /** Agents that are new or may have changed. */
  changed: Observation[];
  removed: string[];
  note: string | null;
}

export type LogView =
  /** `line` counts from 0. */
  | { kind: 'file'; path: string; line: number }
  | { kind: 'page'; title: string; text: string; line: number };

/** How the person wants a harness's programs run. */
export interface Launch {
  /** Paths by program name, for those that should not be looked for. */
  executables: Readonly<Record<string, string>>;
  env: Environment;
}

/** An action did not go through, for a reason the person can read. */
export class Refusal extends Error {
  constructor(
    message: string,
    /** Whether the message reached the agent's queue all the same. */
    readonly queued: boolean | 'unknown' = false,
  ) {
    super(message);
  }
}
