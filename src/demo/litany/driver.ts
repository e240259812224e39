import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent } from './agent';
import { compact } from './compaction';
import { recordStop, returnResult } from './endings';
import { launchDriver } from './launch';
import { claimLock } from './lock';
import { jobCommand } from './processes';
import { usageOf, type Usage } from './response';
import { takeStep, type CallStep, type ScriptStep, type ToolStep } from './script';
import type { Step } from './step';

/** Why a driver ends. It is `blocked` when there is work that it may not do. */
export type Ending = 'idle' | 'answered' | 'blocked' | 'stopped';

/** Every detached driver on Linux logs this as it starts, and again after each tool step. */
export const SETPGID = 'setpgid: Operation not permitted (os error 1)';
/** How the engine begins a log line that reports nothing fatal. */
export const NOTE_PREFIX = 'litany: notice:';

const SIGTERM_EXIT_CODE = 143;

/** Steps one agent while holding its lock. A fatal error is thrown, and leaves it undriven. */
export class Driver {
  private readonly stopping = new AbortController();

  constructor(
    protected readonly agent: Agent,
    private readonly isDetached: boolean,
  ) {}

  async run(): Promise<void> {
    const { agent } = this;
    process.on('SIGTERM', () => this.stopping.abort());
    this.noteSetpgid();
    const lock = claimLock(agent.inbox);
    if (lock === null) return;
    const ending = await this.drive().catch((error: unknown): Ending => {
      if (this.stopping.signal.aborted) return 'stopped';
      throw error;
    });
    if (ending === 'stopped') recordStop(agent);
    closeSync(lock);
    // Mail that came while the lock was still held started no driver, so a new one checks for it.
    if (ending === 'answered' || (ending === 'idle' && agent.waitingMail().length > 0)) {
      await launchDriver(agent);
    }
  }

  protected async drive(): Promise<Ending> {
    const { agent } = this;
    if (this.isHeld()) return 'blocked';
    if (agent.waitingMail().length > 0) agent.restoreWorktree();
    this.failInterruptedCalls();
    agent.commitLeftoverEntries();
    for (;;) {
      this.stopping.signal.throwIfAborted();
      agent.deliver();
      const ending = await this.takeTurn();
      if (ending) return ending;
    }
  }

  protected isHeld(): boolean {
    return this.agent.workspace.repository.resolve(this.agent.markRef('held')) !== null;
  }

  protected isOwedAnswer(): boolean {
    const newest = this.agent.transcript.entries().at(-1);
    return newest !== undefined && newest.kind !== 'model';
  }

  /** Performs the script's next step if one is due. Returns null if there is more to do. */
  protected async takeTurn(): Promise<Ending | null> {
    return this.isOwedAnswer() ? this.perform(takeStep(this.agent)) : 'idle';
  }

  protected async perform(next: ScriptStep): Promise<Ending | null> {
    const { agent } = this;
    if (next.kind === 'compact') {
      compact(agent, next.summary);
      return null;
    }
    const step = await this.callModel(next);
    const [callId] = agent.commitReply(step);
    if (next.kind === 'tool' && callId) return this.runTool(next, callId);
    const recipient = returnResult(agent, step.reply.text ?? '', 'final-response');
    if (recipient) await launchDriver(recipient);
    return 'answered';
  }

  /** Writes the model's response, taking as long as the script says. */
  protected async respond(step: Step, call: CallStep): Promise<void> {
    step.stream();
    await this.pause(call.ms);
    step.finish();
  }

  protected async runTool(call: ToolStep, callId: string): Promise<Ending | null> {
    const { agent } = this;
    const { runMs = 0, dieAfterMs } = call;
    agent.startTool(callId);
    const started = Date.now();
    const [program, ...args] = jobCommand('tool', agent.workspace.path, String(runMs));
    const env = { ...process.env, LITANY_CONV_BRANCH: agent.id };
    const tool = spawn(program, args, { stdio: 'ignore', cwd: agent.worktree, env });
    const { signal } = this.stopping;
    try {
      if (dieAfterMs !== undefined) await this.pause(dieAfterMs).then(() => this.die());
      await once(tool, 'exit', { signal });
    } catch (error) {
      if (!signal.aborted) throw error;
      tool.kill();
      agent.finishTool(callId, '', SIGTERM_EXIT_CODE, Date.now() - started);
      return 'stopped';
    }
    this.finishTool(call, callId, Date.now() - started);
    this.noteSetpgid();
    return null;
  }

  protected finishTool({ output = '', exitCode }: ToolStep, callId: string, ranMs: number): void {
    this.agent.finishTool(callId, output, exitCode, ranMs);
  }

  /** Sleeps, and rejects if the driver is stopped meanwhile. */
  protected pause(milliseconds = 0): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.stopping.signal });
  }

  protected note(text: string): void {
    console.error(`${NOTE_PREFIX} ${text}`);
  }

  protected die(): void {
    process.kill(process.pid, 'SIGKILL');
  }

  private async callModel(call: CallStep): Promise<Step> {
    const { text, thinking, model, usage = this.nextUsage() } = call;
    const calls = call.kind === 'tool' ? [{ name: call.name, input: call.input }] : [];
    const step = this.agent.step({ text, thinking, model, usage, calls });
    // An open response.json is how Foundling tells a model call from a tool call.
    const response = openSync(step.responsePath, 'a');
    try {
      await this.respond(step, call);
      return step;
    } finally {
      closeSync(response);
    }
  }

  /** Gives an error result to each call that an earlier driver died in. */
  private failInterruptedCalls(): void {
    const { agent } = this;
    const calls = agent.transcript.unansweredCalls();
    if (calls.length === 0) return;
    if (agent.transcript.entries().at(-1)?.kind === 'mail') {
      throw new Error('mail was delivered after an unanswered tool call; fork from history');
    }
    this.note(`settling a crashed tool window on [${agent.id}]: ${calls.length} unanswered`);
    for (const { id, name } of calls) {
      agent.toolResult(id, `The driver died while ${name} ran, so its outcome is unknown.`, true);
    }
  }

  /** The usage of a prompt a little larger than the last. */
  private nextUsage(): Usage {
    const last = this.agent.transcript.newestUsage();
    const tokens = last?.input_total_tokens ?? last?.input_tokens ?? 6000;
    return usageOf(tokens + 2000, last?.context_window ?? undefined);
  }

  private noteSetpgid(): void {
    if (this.isDetached) this.note(SETPGID);
  }
}
