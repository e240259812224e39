/** The interface behind which each harness lives. */

import type { PollRequest } from '../../system/locks/probe';
import type { Environment } from '../../system/paths';
import type { Inspection, TranscriptPage, UsagePoint } from './inspection';
import type { Remote } from './settings';
import type { Observation, OwnHost, ProjectBanner, Quote } from './vocabulary';

export type Harness = LocalHarness | RemoteHarness;

/** Its agents are files on this machine. */
export interface LocalHarness {
  readonly name: string;
  /** Where it keeps its sources unless told otherwise. */
  defaultRoots(): string[];
  /** The paths in a default root that hold its agents, whether or not they can be reached. */
  sourceFolders(root: string): string[];
  /** The programs it may run, each with where it is looked for beyond PATH. */
  programs(): Record<string, string[]>;
  /** The real paths of the sources at or just under `root`. Called every few seconds. */
  sourcesIn(root: string): string[];
  /** The same for a folder that is open in the editor. */
  sourcesNear(folder: string): string[];
  /** With `wake` the source stays open, and calls it when another look is worthwhile. */
  open(location: string, wake: (() => void) | null): Source;
}

/** Its agents are on a server that the person has added. */
export interface RemoteHarness {
  readonly name: string;
  /** The one form by which an address is known. Throws if it must not be used. */
  locate(address: string): string;
  /** The logins that the harness's own tools have saved. */
  logins(): Login[];
  projects(remote: Remote): Promise<string[]>;
  connect(remote: Remote, wake: (() => void) | null): Source;
}

export interface Login {
  name: string;
  address: string;
}

export interface Source {
  readonly label: string;
  /** How far its record can trail its drivers, if that is more than a second look allows for. */
  readonly lagMs?: number;
  /** What changed since the last look. Calls never overlap. Throws if the source cannot be read. */
  poll(question: PollRequest): Promise<PollResult>;
  /** The best evidence for an alarm or a slow revival. Never asked about a healthy agent. */
  explain(id: string): Quote | null;
  log(id: string): Promise<LogView>;
  /** Finds how to reach an agent, and changes nothing. Throws a `Refusal` if there is no way. */
  route(id: string, launch: Launch): Promise<Route>;
  /** Null where a message goes as the person's. */
  replyTargetOf?(id: string): Promise<ReplyTarget | null>;
  /** The messages that wait undelivered. */
  queuedMessages?(id: string): QueuedMessage[];
  inspect(id: string): Promise<Inspection>;
  /** `before` is the `older` of the page that follows. */
  olderEntries(id: string, before: number): Promise<TranscriptPage>;
  usageHistory(id: string): Promise<UsagePoint[]>;
  /** One line on how it is being followed. */
  health(): string;
  /** For agents with the `stop` ability. It takes their descendants along. */
  stop?(id: string, launch: Launch): Promise<void>;
  /** For agents with the `requests` ability. */
  requestHistory?(id: string): Promise<RequestHistory>;
  /** The JSON sent for the history's step at `index`. Null if the record does not explain it. */
  request?(id: string, index: number): Promise<string | null>;
  /** For agents with the `release` ability. */
  release?(id: string): Promise<void>;
  /** The person asked for a fresh look, so nothing should wait its turn. */
  refresh?(): void;
  /** For a source that reports a host. */
  stopHost?(): Promise<void>;
  close(): void;
}

/** The way to one agent. Each call acts once, and throws a `Refusal` if the harness did not accept it. */
export interface Route {
  /** Set where this window or command would be the driver, which the person must agree to first. */
  attached?: { warnings: string[] };
  send(text: string, prompter: Prompter): Promise<void>;
  /** Starts a driver and adds no message. For agents with the `resume` ability. */
  resume?(): Promise<void>;
}

/** The agent under whose name a message goes, so that the reply still goes there. */
export interface ReplyTarget {
  id: string;
  /** A driver started without such a message would send the reply elsewhere. */
  needsMessage: boolean;
  /** A sentence on what could go wrong with that reply, for the person to read before they send. */
  warning?: string;
}

export interface QueuedMessage {
  /** At least its first thousand characters. */
  text: string;
  /** When it was queued, if that is recorded. */
  at: number | null;
}

export interface PollResult {
  /** Agents that are new or may have changed. */
  changed: Observation[];
  removed: string[];
  note: string | null;
  /** A sentence on why some of its agents cannot be seen. */
  gap?: string | null;
  /** There are agents that it has yet to read, so the next look follows at once. */
  partial?: boolean;
  /** The elapsed time at which it looked for drivers, if that was well before it finished. */
  probedAt?: number;
  host?: OwnHost | null;
  banners?: ProjectBanner[];
  /** It cannot be read just now, and paces its own retries. */
  problem?: string;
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

/** The person behind a revival. */
export interface Prompter {
  /** Tells them that this window or command is about to be the driver. Throws a `Refusal` if they decline. */
  confirmAttached(name: string, warnings: readonly string[]): Promise<void>;
  /** Keeps this window or command on a turn that it drives, until that ends. */
  waitFor(turn: Promise<void>): void;
  /** The index of their choice, or null if they gave none or cannot be asked. */
  choose(question: string, options: readonly string[]): Promise<number | null>;
}

export interface RequestHistory {
  snapshots: RequestSnapshot[];
  steps: RequestStep[];
}

/** The model, settings, system prompt and tools that requests carried from some moment on. */
export interface RequestSnapshot {
  reason: string;
  time: number;
  changes: string[];
  text: string;
}

export interface RequestStep {
  turn: number;
  step: number;
  /** 0 for the first attempt. */
  retry: number;
  time: number;
  explained: boolean;
}

/** Where to turn when a message cannot go this way. */
export interface Redirect {
  page?: string;
  /** The id of the agent to revive instead. */
  parent?: string;
}

interface RefusalFacts extends Redirect {
  queued?: boolean | 'unknown';
  missingProgram?: boolean;
}

/** An action did not go through, for a reason the person can read. */
export class Refusal extends Error {
  /** Whether the message reached the agent's queue all the same. */
  readonly queued: boolean | 'unknown';
  /** The harness's program was not found, so no other agent of this source can be reached either. */
  readonly missingProgram: boolean;
  readonly redirect: Redirect;

  constructor(
    message: string,
    { queued = false, missingProgram = false, ...redirect }: RefusalFacts = {},
  ) {
    super(message);
    this.queued = queued;
    this.missingProgram = missingProgram;
    this.redirect = redirect;
  }
}
