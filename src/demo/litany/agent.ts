import { existsSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Disk, namesIn, nextCounter } from './disk';
import type { Repository } from './repository';
import type { ProviderError, Reply, ToolUse } from './response';
import { Step } from './step';
import { Transcript } from './transcript';

/** The kinds of ref that the engine keeps about an agent, under `refs/litany/`. */
export type Mark = 'abandoned' | 'notify' | 'returned' | 'held';
/** The engine's word for how an agent ended. */
export type Epitaph = 'final-response' | 'stopped' | 'budget-exhausted' | 'died';

export interface Envelope {
  /** `user`, or an agent's id. */
  from?: string;
  fromName?: string;
  epitaph?: Epitaph;
  terminalRef?: string;
}

export interface Hold {
  tool_use_id: string;
  tool: string;
  reason?: string;
}

export interface Dispatch {
  name: string;
  goal: string;
  parent?: Agent | string;
  /** A root with no role gets the older subject, `step 001: dispatch`. */
  role?: string;
  /** The event behind a housekeeping child, which inherits its parent's transcript. */
  procedure?: string;
  /** How far in the past to date the agent. */
  ageMs?: number;
}

/** What an agent needs of the workspace that it is in. */
export interface AgentWorkspace {
  readonly path: string;
  readonly repository: Repository;
  readonly standInFolder: string;
  agentIds(): string[];
  agent(id: string, ageMs?: number): Agent;
  dispatch(options: Dispatch): Agent;
}

const WAITING_MAIL = /^([^.].*)-\d+\.md$/;

/** Writes one agent's branch, worktree, inbox, steps and marks. */
export class Agent {
  readonly branch: string;
  readonly worktree: string;
  readonly inbox: string;
  readonly steps: string;
  readonly logPath: string;
  readonly transcript: Transcript;
  protected readonly disk: Disk;

  constructor(
    readonly workspace: AgentWorkspace,
    readonly id: string,
    ageMs: number,
  ) {
    this.branch = `agents/${id}`;
    this.worktree = join(workspace.path, 'agents', id);
    this.inbox = join(workspace.path, 'inbox', id);
    this.steps = join(workspace.path, 'steps', id);
    this.logPath = join(this.steps, 'driver.log');
    this.transcript = new Transcript(join(this.worktree, 'messages'));
    this.disk = new Disk(workspace.path, ageMs);
  }

  /** Dates whatever is written from here on `ageMs` in the past. Zero returns to the present. */
  backdate(ageMs: number): this {
    this.disk.ageMs = ageMs;
    return this;
  }

  name(): string {
    return this.workspace.repository.read(`refs/heads/${this.branch}:name`)?.trim() ?? '';
  }

  parent(): Agent | null {
    const id = this.id.split('-').slice(0, -2).join('-');
    return this.workspace.agentIds().includes(id) ? this.workspace.agent(id) : null;
  }

  tip(): string {
    const tip = this.workspace.repository.resolve(`refs/heads/${this.branch}`);
    if (tip === null) throw new Error(`${this.id} has no branch`);
    return tip;
  }

  /** Leaves a message in the inbox, undelivered. */
  deposit(text: string, { from = 'user', fromName, epitaph, terminalRef }: Envelope = {}): this {
    const header = Object.entries({
      from,
      from_name: fromName,
      deposited_at: this.disk.timestamp(),
      epitaph,
      terminal_ref: terminalRef,
    }).flatMap(([key, value]) => (value ? [`${key}: ${value}\n`] : []));
    const earlier = namesIn(this.inbox).filter((file) => WAITING_MAIL.exec(file)?.[1] === from);
    const file = `${from}-${nextCounter(earlier, /(\d+)\.md$/)}.md`;
    this.disk.write(join(this.inbox, file), `---\n${header.join('')}---\n${text}`);
    return this;
  }

  /** The inbox's file names in delivery order. */
  waitingMail(): string[] {
    return namesIn(this.inbox)
      .filter((file) => WAITING_MAIL.test(file))
      .sort()
      .map((file) => ({ file, stats: statSync(join(this.inbox, file), { throwIfNoEntry: false }) }))
      .sort((a, b) => (a.stats?.mtimeMs ?? 0) - (b.stats?.mtimeMs ?? 0))
      .map(({ file }) => file);
  }

  /** Moves the waiting mail into the transcript. */
  deliver(): this {
    for (const file of this.waitingMail()) this.deliverOne(file, file.replace(WAITING_MAIL, '$1'));
    return this;
  }

  /** Commits the entries that a driver wrote and died before committing. */
  commitLeftoverEntries(): this {
    const listing = ['ls-tree', '--name-only', `refs/heads/${this.branch}`, 'messages/'];
    const committed = new Set(this.workspace.repository.git(listing).split('\n'));
    const leftovers = this.transcript
      .entries()
      .map(({ file }) => `messages/${file}`)
      .filter((path) => !committed.has(path))
      .map((path): [string, string] => [path, readFileSync(join(this.worktree, path), 'utf8')]);
    if (leftovers.length > 0)
      this.commitToBranch(`recover strays [${this.id}]`, Object.fromEntries(leftovers));
    return this;
  }

  /** Deposits a message and delivers it. */
  mail(text: string, envelope?: Envelope): this {
    return this.deposit(text, envelope).deliver();
  }

  /** Starts a model call whose response is still empty. The step's methods write the rest. */
  step(reply: Reply = {}): Step {
    const path = join(this.steps, nextCounter(namesIn(this.steps)));
    return new Step(this.disk, path, this.tip(), reply);
  }

  newestStepPath(): string {
    const newest = Number(nextCounter(namesIn(this.steps))) - 1;
    return join(this.steps, String(newest).padStart(3, '0'));
  }

  /** Writes a whole model call and its entry. Returns the ids of the tool calls it made. */
  reply(reply: Reply = { text: 'Done.' }): string[] {
    return this.commitReply(this.step(reply).stream().finish());
  }

  commitReply({ model, blocks, reply }: Step): string[] {
    this.entry(model, 'json', JSON.stringify({ content: blocks, usage: reply.usage }));
    return blocks.flatMap((block) => (block.type === 'tool_use' ? [block.id] : []));
  }

  /** Writes a model call that the provider rejected. */
  fail(error: ProviderError): this {
    this.step().fail(error);
    return this;
  }

  /** Records that an unanswered call began to run. */
  startTool(callId: string): this {
    const { id, name, input } = this.unanswered(callId);
    this.writeToolFile(callId, 'input.json', { id, name, input });
    return this;
  }

  /** Records how a call's process ended, and commits that as its result. */
  finishTool(callId: string, stdout: string, exitCode = 0, ranMs = 0): this {
    const started = new Disk(this.workspace.path, this.disk.ageMs + ranMs);
    this.writeToolFile(callId, 'output.json', {
      stdout,
      stderr: '',
      exit_code: exitCode,
      started_at: started.timestamp(),
      ended_at: this.disk.timestamp(),
    });
    return this.toolResult(callId, `Exit code: ${exitCode}\n${stdout}`, exitCode !== 0);
  }

  toolResult(callId: string, text: string, isError = false): this {
    const content = [{ type: 'text', text }];
    const result = { type: 'tool_result', tool_use_id: callId, content, is_error: isError };
    return this.entry('tool', 'json', JSON.stringify([result]));
  }

  /** Commits the next transcript entry, whatever its content. */
  entry(origin: string, extension: 'md' | 'json', content: string): this {
    const counter = this.nextEntry();
    return this.commit(`transcript ${counter}: ${origin} [${this.id}]`, {
      [`messages/${counter}-${origin}.${extension}`]: content,
    });
  }

  /** Changes the worktree and the branch alike. Paths are relative to the worktree. */
  commit(message: string, files: Record<string, string>, remove: readonly string[] = []): this {
    this.restoreWorktree();
    for (const path of remove) rmSync(join(this.worktree, path), { recursive: true, force: true });
    for (const [path, content] of Object.entries(files)) {
      this.disk.write(join(this.worktree, path), content);
    }
    this.commitToBranch(message, files, remove);
    return this;
  }

  /** Points a mark at an object, by default the branch's tip. */
  mark(kind: Mark, id = this.tip()): this {
    this.workspace.repository.setRef(this.markRef(kind), id);
    this.disk.date(join(this.workspace.repository.path, this.markRef(kind)));
    return this;
  }

  /** Marks a tool call as held for a person's decision. */
  hold(hold: Hold): this {
    return this.mark('held', this.workspace.repository.storeBlob(JSON.stringify(hold)));
  }

  markRef(kind: Mark): string {
    return `refs/litany/${kind}/${this.id}`;
  }

  /** Appends a line to `driver.log`. */
  log(line: string): this {
    this.disk.append(this.logPath, `${line}\n`);
    return this;
  }

  /** Mirrors the branch into `agents/<id>` unless that folder is there. */
  restoreWorktree(): this {
    if (existsSync(this.worktree)) return this;
    this.disk.makeFolder(this.worktree);
    this.workspace.repository.export(`refs/heads/${this.branch}`, this.worktree);
    for (const file of namesIn(this.worktree)) this.disk.date(join(this.worktree, file));
    for (const { file } of this.transcript.entries()) {
      this.disk.date(join(this.transcript.path, file));
    }
    return this;
  }

  protected deliverOne(file: string, sender: string): void {
    const counter = this.nextEntry();
    const entry = `messages/${counter}-${sender}.md`;
    this.disk.makeFolder(this.transcript.path);
    renameSync(join(this.inbox, file), join(this.worktree, entry));
    this.disk.date(this.inbox);
    this.disk.date(this.transcript.path);
    this.commitToBranch(`transcript ${counter}: ${sender} [${this.id}]`, {
      [entry]: readFileSync(join(this.worktree, entry), 'utf8'),
    });
  }

  protected commitToBranch(
    message: string,
    files: Record<string, string>,
    remove?: readonly string[],
  ): void {
    const { branch } = this;
    const parent = `refs/heads/${branch}`;
    const date = this.disk.now();
    this.workspace.repository.commit({ branch, parent, message, date, files, remove });
    this.disk.date(join(this.workspace.repository.path, parent));
  }

  private nextEntry(): string {
    this.restoreWorktree();
    return nextCounter(this.transcript.entries().map(({ file }) => file));
  }

  private unanswered(callId: string): ToolUse {
    const call = this.transcript.unansweredCalls().find(({ id }) => id === callId);
    if (!call) throw new Error(`${this.id} has no unanswered call ${callId}`);
    return call;
  }

  private writeToolFile(callId: string, name: string, value: object): void {
    const folder = join(this.newestStepPath(), 'tools', callId);
    this.disk.write(join(folder, name), JSON.stringify(value, null, 2));
  }
}
