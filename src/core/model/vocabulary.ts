/**
 * The terms that every harness is described in. `docs/states.md` defines them for users.
 *
 * Three words say that something is wrong. A fault is what an agent's record blames, a failure is
 * the kind of a failed model call, and a problem is a sentence on why something cannot be read or
 * done. A note only informs, and a warning says what could go wrong.
 */

import type { Action } from './actions';
import type { Decision } from './decision';

export type State = 'streaming' | 'working' | 'waiting' | 'resting' | 'stopped';

/** The work that is owed to an agent with no driver. `docs/states.md` describes each kind. */
export type Orphan = 'tool-window' | 'mail' | 'reply' | 'inbox';

/** Why a confirmed agent is not running. `died` means that its record blames nothing else. */
export type Cause =
  | 'unreadable'
  | 'stopped'
  | 'budget'
  | 'refused'
  | 'provider-error'
  | 'truncated'
  | 'unreleased'
  | 'uninterpreted'
  | 'unreported'
  | 'conflict'
  | 'died';

/** The kinds of `provider-error`. */
export type Failure =
  | 'rate-limit'
  | 'usage-limit'
  | 'outage'
  | 'credit'
  | 'overfull'
  | 'history'
  | 'model'
  | 'declined'
  | 'other';

/** The process that runs an agent's model and tool calls. */
export type Driver =
  /** `presumed` means that no driver was seen, but one is assumed because nothing is overdue. */
  | { kind: 'alive'; streaming: boolean; pid: number | null; presumed?: true }
  | { kind: 'gone' }
  /** `temporary` means that this ends when a process that we watch does, so it hides no death. */
  | { kind: 'unknown'; why: string; temporary?: true };

export interface Call {
  id: string;
  tool: string;
  /** Its input on one line, shortened. */
  input: string;
}

/** Work that a driver owes the agent, whether or not one is there to do it. */
export type Debt =
  | { shape: 'tool-window'; calls: Call[]; since: number }
  | { shape: 'mail' | 'reply' }
  /**
   * `fromStopped` means that the inbox holds only results of children that were stopped on purpose.
   * `lost` means that the harness has dropped the messages. It has those that were recorded whole.
   */
  | { shape: 'inbox'; senders: string[]; fromStopped: boolean; lost?: string[] };

/** A pause that the harness intends, such as a call that awaits approval. */
export interface Wait {
  kind: 'hold' | 'approval' | 'question' | 'debounce' | 'pause';
  call: Call | null;
  reason: string | null;
  /** A sentence that says what ends the wait. */
  remedy: string;
  /** Resume in Terminal leads to the prompt that it waits at. */
  inTerminal?: true;
  /** When it is expected to end by itself. */
  until?: number;
  /** The wait ends without a person, so it raises no alarm. */
  needsNoAttention?: boolean;
}

/** What the record blames. It becomes a cause once nothing is driving and the grace has passed. */
export interface Fault {
  cause: Cause;
  /** For a `provider-error`. It brings its own advice, and decides whether a message can help. */
  failure?: Failure;
  /** When the provider said to come back, in epoch milliseconds. */
  retryAt?: number;
  /** Replaces the advice that goes with the cause. */
  remedy?: string;
  /** A message would not help until the remedy is applied. */
  messageWontHelp?: boolean;
  /** The fault counts even while the agent has a driver. */
  evenIfDriven?: boolean;
  /** The fault alone raises no alarm, though an orphan beside it still does. */
  needsNoAttention?: boolean;
}

/** Says that no message can reach an agent, whatever it is owed. */
export interface Unreachable {
  remedy: string;
  /** Its parent must be revived instead. */
  throughParent?: boolean;
}

/** The root through which a subagent is reached. */
export interface Relay {
  root: string;
  /** What the root's model knows the subagent by, such as a path or an id. */
  reference: string;
}

/** The newest stop in an agent's record, even one that it has since moved on from. */
export interface Stop {
  /** When the harness recorded it, in epoch milliseconds. */
  at: number;
  /** A `decision` is a person's or another agent's. A `signal` does not say who sent it. */
  by: 'decision' | 'signal' | 'shutdown';
  /** Nothing has run since, so it explains the agent's present state. */
  current: boolean;
  /** The work that the stop cut off. Set where the record closes the turn, and so shows no debt. */
  owed?: Debt;
  /** Unrelated agents stopped with it just before this boot, so no person chose it. Core sets this. */
  byReboot?: true;
}

/** Evidence in the harness's own words, such as the end of a log. */
export interface Quote {
  text: string;
  /** The line to show where there is room for one. */
  gist: string;
  /** The file that the text is from. */
  file: string;
}

/** The newest model call's figures, as its harness recorded them. */
export interface Usage {
  model: string | null;
  tokens: number | null;
  window: number | null;
  compactAt: number | null;
  /** The harness's own percent, where that is not simply tokens over window. */
  percent?: number | null;
  /** The harness's own verdict, where that is not simply tokens against `compactAt`. */
  due?: boolean | null;
  /** A sentence on why the figures may be off. */
  note?: string;
  /** A sentence on what is about to go wrong, such as a compaction that cannot run. */
  warning?: string;
  /** A sentence on how to make the harness record a window. */
  windowHint?: string;
}

export interface Context extends Usage {
  percent: number | null;
  due: boolean | null;
  /** The window comes from the person's settings, not from the record. */
  declared: boolean;
}

/** How the model ended its newest turn. */
export interface LastWords {
  /** The end of its last message, at most 500 characters. It starts with "…" if it was cut. */
  text: string;
  /** The question that it ends on. `openQuestionOf` tells whether that is for the person. */
  question: string | null;
}

/** What a harness reads about one agent, before any judgement. */
export interface Observation {
  id: string;
  name: string;
  /** The name is the start of a prompt, or a title that may have been made from one, so it may be private. */
  namedFromPrompt?: true;
  parent: string | null;
  goal: string | null;
  driver: Driver;
  /** Its last model call, or turn, ended cleanly. */
  endedCleanly: boolean;
  debt: Debt | null;
  wait: Wait | null;
  fault: Fault | null;
  unreachable?: Unreachable;
  /** Set for a subagent that takes no messages itself. They go to its root, and name it. */
  relay?: Relay;
  /** Its alarm lapses with age, since people close this harness's terminals all day. */
  lapses?: true;
  /** When its record last changed, in epoch milliseconds. */
  changedAt: number;
  /** Differs whenever the evidence does. Stored dismissals hold it, so its form must not change. */
  revision: string;
  /** The id of the newest entry, which tells progress from other changes. */
  newestEntry: string | null;
  /** The id of the model's newest entry. A new one proves a revival. */
  newestReply: string | null;
  /** Changes with each driver that has run, even one that added no entry. */
  newestRun: string | null;
  /** Set only while that turn is the newest thing in its record, and ended cleanly. */
  lastWords?: LastWords;
  stop: Stop | null;
  /** How many messages wait undelivered. */
  queued: number;
  usage: Usage;
  log: string | null;
  worktree: string | null;
  /** The folder that it is filed under, in a source that spans projects; empty if unknown. */
  project: string | null;
  /** The address of the page on which its harness shows it. */
  page: string | null;
  /** Archived or never used, and so left out of the tree unless asked for. */
  hidden: boolean;
  actions: readonly Action[];
  /** The harness started it for its own upkeep, such as compaction. */
  housekeeping: boolean;
  /** What that upkeep is, such as `compactor`, where its name does not say. */
  job?: string;
  /** Sentences for the tooltip. */
  notes: string[];
}

/** What core concludes from an observation. */
export interface Verdict {
  state: State;
  uncertain: boolean;
  orphan: Orphan | null;
  cause: Cause | null;
  failure: Failure | null;
  /** When the provider said to come back, in epoch milliseconds. */
  retryAt: number | null;
  /** A message sent now could help. */
  revivable: boolean;
  /** Its record says that a message will not help, so one is sent only if the person insists. */
  messageWontHelp: boolean;
  /** The quote that explains its alarm. */
  words: Quote | null;
  /** It needs the person. An agent with this set is said to have an alarm. */
  attention: boolean;
  /** It would need attention, but its alarm is too old. */
  lapsed: boolean;
  context: Context;
}

export interface Agent extends Observation, Verdict {
  /** Unique across sources. */
  key: string;
  harness: string;
  /** The person has dismissed its alarm. */
  dismissed?: boolean;
  /** What Keep Alive does about it. Set only if it is covered, and has something wrong with it. */
  decision?: Decision;
  /** When we saw its driver go, or 0. A driver can outlive its last entry by days. */
  lostDriverAt: number;
  /** The location of its source. */
  source: string;
}

/** A place that holds agents. */
export interface SourceStatus {
  /** Null for a root that no harness recognises. */
  harness: string | null;
  location: string;
  label: string;
  /** The person asked for it, so failing to read it is an error. */
  named: boolean;
  /** The named root that led to it, as `expandPath` gives it. */
  root?: string;
  demo: boolean;
  /** Its agents are still being read for the first time. */
  reading: boolean;
  /** Why it cannot be read. */
  problem: string | null;
  /** Why some of its agents cannot be seen, though the rest can. */
  gap: string | null;
  /** Something the person should know about how it is being read. */
  note: string | null;
  host: Host | null;
  banners: ProjectBanner[];
  remote: boolean;
}

/** A fault that a whole project's agents share. */
export interface ProjectBanner {
  project: string;
  title: string;
  detail: string;
}

/** A detached program that Foundling started to drive a source's agents. It outlives the window. */
export interface Host {
  pid: number;
  page: string | null;
  log: string;
}

/** A process that an interrupted call may have left running. */
export interface LeftoverProcess {
  pid: number;
  command: string;
  /** In epoch milliseconds. It tells the process from a later one with the same id. */
  startedAt: number | null;
  /** Its exact start. Set only if it is proven to be the agent's, and only then may it be ended. */
  stamp?: string;
}

export function isProven({ stamp }: LeftoverProcess): boolean {
  return stamp !== undefined;
}

export function agentKey(source: string, id: string): string {
  return `${source}#${id}`;
}

export function isDriven(agent: Agent): boolean {
  return agent.driver.kind === 'alive';
}

/** The queued messages that no driver will deliver, or null if it has none such. */
export function lostMail({ orphan, debt }: Agent): string[] | null {
  return orphan === 'inbox' && debt?.shape === 'inbox' ? (debt.lost ?? null) : null;
}

/** Whether its driver went away in the middle of a tool call. */
export function isInterrupted(agent: Agent): boolean {
  return agent.debt?.shape === 'tool-window' && !isDriven(agent) && !agent.wait;
}
