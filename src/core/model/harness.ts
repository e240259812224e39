/** The interface behind which each harness lives. `docs/adding-a-harness.md` is the guide to it. */

import type { PollRequest } from '../../system/locks/probe';
import type { Environment } from '../../system/paths';
import type { ActionRequest, ActionResult, Consent } from './actions';
import type { Answer, AnswerForm, WholeCall } from './answer';
import type { Changes, ChangesRequest } from './changes';
import type { Caution } from './decision';
import type { Inspection, InnerPage, LogView, TranscriptPage, UsagePoint } from './inspection';
import type { Query, Searchables } from './search';
import type { Remote } from './settings';
import type { AgentCalls, CallQuery } from './spend';
import type { Agent, Host, Observation, ProjectBanner, Quote, Wait } from './vocabulary';

export type Harness = LocalHarness | RemoteHarness;

/** A harness whose agents are files on this machine. */
export interface LocalHarness {
  readonly name: string;
  /** The names of the programs that it may run. */
  readonly programs: readonly string[];
  /** Keeps `foundling.environment` from its programs, where another harness's key would change who is billed. */
  readonly ignoresSharedEnvironment?: true;
  /** The copies of one of those programs, the preferred one first. */
  findProgram(name: string, launch: Launch): string[];
  /** Whether a command line is one of its own processes, such as a launcher or a supervisor, and so no tool. */
  isOwnProcess?(argv: readonly string[]): boolean;
  /** How an agent's tool processes are known. Without this they are warned of, but never ended. */
  toolMarkerOf?(id: string): ToolMarker;
  /** Reads one agent's whole record. It may block, since the watching thread never calls it. */
  changesOf?(agent: Agent, request: ChangesRequest): Changes | Promise<Changes>;
  /** Where it keeps its sources unless told otherwise. */
  defaultRoots(): string[];
  /** The paths in a default root that hold its agents, whether or not they can be reached. */
  sourceFolders(root: string): string[];
  /** The real paths of the sources at or just under `root`. Called every few seconds. */
  sourcesIn(root: string): string[];
  /** The same for a folder that is open in the editor. */
  sourcesNear(folder: string): string[];
  /** With `wake` the source stays open, and calls it when an early poll is worthwhile. For `since`, see `Settings`. */
  open(location: string, wake: (() => void) | null, since?: number): Source;
}

/** A harness whose agents are on a server that the person has added. */
export interface RemoteHarness {
  readonly name: string;
  /** The canonical form of an address. Throws if the address must not be used. */
  locate(address: string): string;
  /** The logins that the harness's own tools have saved. */
  logins(): Login[];
  projects(remote: Remote): Promise<string[]>;
  /** Reads one agent's whole record, over a connection of its own. */
  changesOf?(agent: Agent, remote: Remote): Promise<Changes>;
  connect(remote: Remote, wake: (() => void) | null): Source;
}

/** The environment variable that a harness gives one agent's tools. */
export interface ToolMarker {
  /** Its name, in each release. */
  names: readonly string[];
  value: string;
  /** Every tool has it, so a process without it is not even warned of. */
  always?: true;
}

export interface Login {
  name: string;
  address: string;
}

/** One place that holds agents, such as a workspace, a home folder or a server. */
export interface Source {
  readonly label: string;
  readonly poller: Poller;
  readonly history: History;
  readonly sender: Sender;
  /** Needed only if its agents list actions other than `resume`, or if it reports a host. */
  readonly actions?: ActionRunner;
  /** Without it, the person is given the remedy of an agent's wait. */
  readonly answerer?: Answerer;
  close(): void;
}

/** Reports what a source's agents are doing now. */
export interface Poller {
  /** How far the record can trail its driver. An alarm is confirmed no sooner than this. */
  readonly lagMs?: number;
  /** What changed since the last poll. Calls never overlap. Throws if the source cannot be read. */
  poll(request: PollRequest): Promise<PollResult>;
  /** Asked before a routine poll. True leaves that poll out, so that very many idle sources cost little. */
  skipsPoll?(): boolean;
  /** The best evidence for an alarm or a slow revival. Never asked about a healthy agent. */
  explain(id: string): Quote | null;
  /** One line on how the source is being followed, for the diagnostics page. */
  health(): string;
  /** Makes the next poll skip any back-off or cache, because the person asked for a refresh. */
  refresh?(): void;
}

/** Reads what an agent has done, for the log page and the inspector. */
export interface History {
  log(id: string): Promise<LogView>;
  inspect(id: string): Promise<Inspection>;
  /** `before` is the `older` of the page that follows. */
  olderEntries(id: string, before: number): Promise<TranscriptPage>;
  /** The page that holds the first entry at or after `position`. It may begin earlier. */
  entriesFrom(id: string, position: number): Promise<InnerPage>;
  usage(id: string): Promise<UsagePoint[]>;
  /**
   * Yields each agent's model calls once. A call goes to the first agent that has its id, so an origin
   * comes before the forks that copied its calls, even if it was not asked for.
   */
  calls(query: CallQuery): AsyncIterable<AgentCalls> | Iterable<AgentCalls>;
  /** Lists the transcripts to search. It is for a source that is never polled, and throws if that cannot be read. */
  searchable(query: Query): Promise<Searchables>;
}

/** Gets a message to an agent. */
export interface Sender {
  /** Finds how to reach an agent, and changes nothing. Throws a `Refusal` if there is no way. */
  route(id: string, launch: Launch): Promise<Route>;
  /** The agent that waits for this one's reply. Null where a message goes as the person's. */
  replyTargetOf?(id: string): Promise<ReplyTarget | null>;
  /** A sentence on what a revival would not keep, such as launch flags. The person is told, and it goes on. */
  warningFor?(id: string): string | null;
  /**
   * What speaks against sending to it unattended. Asked only when it, or a subagent that is reached
   * through it, has an alarm. It changes nothing, and throws if it cannot tell.
   */
  cautionsFor?(id: string): Promise<Caution[]>;
  /** The messages that wait undelivered. */
  queuedMessages?(id: string): QueuedMessage[];
}

/** Carries out the actions that a source's agents list, and stops its host. */
export interface ActionRunner {
  /** Throws a `Refusal` if it cannot be done. So does `launch`, in a workspace that is not trusted. */
  run(request: ActionRequest, launch: () => Launch): Promise<ActionResult>;
}

/** Gets the person's answer to a held call, an approval or a question. */
export interface Answerer {
  /** Reads what the agent waits for, and changes nothing. Null if there is no way to answer it. */
  route(id: string, wait: Wait, launch: () => Launch): Promise<AnswerRoute | null>;
}

/** The way to answer one call. Core finds it again just before it gives the answer. */
export interface AnswerRoute {
  call: WholeCall | null;
  form: AnswerForm;
  /** The harness's own id for this request, if it has one. */
  requestId?: string;
  /**
   * For an approval or questions. The answer fits the form. It throws a `Refusal` if the harness did
   * not take it, whose `queued` is `unknown` if it may yet.
   */
  give?: (answer: Answer) => Promise<void>;
}

export interface PollResult {
  /** Agents that are new or may have changed. */
  changed: Observation[];
  removed: string[];
  note: string | null;
  /** A sentence on why some of its agents cannot be seen. */
  gap?: string | null;
  /** There are agents that it has yet to read, so the next poll follows at once. */
  partial?: boolean;
  /** The agents in `confirm` that it has not finished reading. Their alarms wait for a later poll. */
  unconfirmed?: string[];
  /** The elapsed time at which it checked for drivers, if that was well before it finished. */
  probedAt?: number;
  host?: Host | null;
  banners?: ProjectBanner[];
  /** Why it cannot be read just now, for a source that paces its own retries. */
  problem?: string;
}

/** The way to one agent. Each call acts once, and throws a `Refusal` if the harness did not accept it. */
export interface Route {
  /** Set where this window or command would be the driver, which the person must agree to first. */
  attached?: { warnings: string[] };
  /** Nothing is sent unless the person agrees to this. */
  consent?: Consent;
  send(text: string, prompter: Prompter): Promise<void>;
  /** Starts a driver and adds no message. For agents that list the `resume` action. */
  resume?(): Promise<void>;
}

/** The agent that waits for another's reply. A message goes under its name, so the reply still goes there. */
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

/** How the person wants a harness's programs run. */
export interface Launch {
  /** Paths by program name, for those that should not be searched for. */
  executables: Readonly<Record<string, string>>;
  env: Environment;
}

/** Asks the person what a revival needs to know, in the editor or at the terminal. */
export interface Prompter {
  /** Says that this window or command is about to be the driver. Throws a `Refusal` if they decline. */
  confirmAttached(name: string, warnings: readonly string[]): Promise<void>;
  /** Whether they agree. False if they cannot be asked. */
  agree(consent: Consent): Promise<boolean>;
  /** Keeps this window or command open until a turn that it drives has ended. */
  waitFor(turn: Promise<void>): void;
  /** The index of their choice, or null if they gave none or cannot be asked. */
  choose(question: string, options: readonly string[]): Promise<number | null>;
}

/** Where to turn when a message cannot go this way. */
export interface Redirect {
  page?: string;
  /** The id of the agent to revive instead. */
  parent?: string;
  /** The person can resume it in a terminal instead. */
  terminal?: true;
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
