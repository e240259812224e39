import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { compact } from './compaction';
import { recordStop, returnResult } from './endings';
import { launchDriver } from './launch';
import { claimLock } from './lock';
import { SETPGID, notice } from './notices';
import { jobCommand } from './processes';
import { takeStep, type CallStep, type ToolStep } from './script';
import type { Step } from './step';
import { usageOf, type Agent, type Usage } from './workspace';

type Ending = 'idle' | 'answered' | 'held' | 'stopped';

const TERMINATED = 143;

/** Steps one agent while holding its lock. A fatal error is thrown, and leaves it undriven. */
export class Driver {
  private readonly stopping = new AbortController();

  constructor(
    private readonly agent: Agent,
    private readonly isDetached: boolean,
  ) {}

  async run(): Promise<void> {
    const { agent } = this;
    process.on('SIGTERM', () => this.stopping.abort());
    this.announce();
    const lock = claimLock(agent.inbox);
    if (lock === null) return;
    const ending = await this.drive().catch((error: unknown): Ending => {
      if (this.stopping.signal.aborted) return 'stopped';
      throw error;
    });
    if (ending === 'stopped') recordStop(agent);
    closeSync(lock);
    // Mail that came as the lock was let go launched nobody, so a successor looks for it.
    if (ending === 'answered' || (ending === 'idle' && agent.waitingMail().length > 0)) {
      await launchDriver(agent);
    }
  }

  private async drive(): Promise<Ending> {
    const { agent } = this;
    if (this.isHeld()) return 'held';
    if (agent.waitingMail().length > 0) agent.restoreWorktree();
    this.settleCrashedCalls();
    for (;;) {
      this.stopping.signal.throwIfAborted();
      const newest = agent.deliver().transcript.entries().at(-1);
      if (!newest || newest.kind === 'model') return 'idle';
      if (agent.workspace.repository.resolve(agent.markRef('budget-exhausted'))) this.spendBudget();
      const ending = await this.takeTurn();
      if (ending) return ending;
    }
  }

  /** Acts on the script's next step. Null means that there is more to do. */
  private async takeTurn(): Promise<Ending | null> {
    const { agent } = this;
    const next = takeStep(agent);
    if (next.kind === 'crash') throw new Error(next.words);
    if (next.kind === 'spend-budget') this.spendBudget();
    if (next.kind === 'compact') {
      compact(agent, next.summary);
      return null;
    }
    const step = await this.callModel(next);
    const [callId] = agent.commitReply(step);
    if (next.kind === 'tool' && callId) return this.runTool(next, callId);
    const parent = returnResult(agent, step.reply.text ?? '', 'final-response');
    if (parent) await launchDriver(parent);
    return 'answered';
  }

  private async callModel(call: CallStep): Promise<Step> {
    const { text, thinking, model, usage = this.grownUsage(), ms = 0 } = call;
    const step = this.agent.step(
      call.kind === 'tool'
        ? { text, thinking, model, usage, calls: [{ name: call.name, input: call.input }] }
        : { text: text ?? 'Done.', thinking, model, usage },
    );
    // An open response.json is how an onlooker tells a model call from a tool call.
    const response = openSync(step.responsePath, 'a');
    try {
      if (call.kind !== 'fail') step.stream();
      await sleep(ms, undefined, { signal: this.stopping.signal });
      if (call.kind === 'die') die();
      if (call.kind === 'fail') {
        step.fail(call.error);
        throw new Error(`provider error (${call.error.kind}): ${call.error.message}`);
      }
      if (call.kind !== 'truncate') return step.finish();
      step.finish('length');
      // lernie commits a reply that was cut short; litany does not.
      if (this.agent.workspace.namespace === 'lernie') return step;
      throw new Error('the reply reached max_output_tokens and was not committed');
    } finally {
      closeSync(response);
    }
  }

  private async runTool(call: ToolStep, callId: string): Promise<Ending | null> {
    const { agent } = this;
    const { name = 'bash', runMs = 0, output = '', exitCode = 0, dieAfterMs, hold } = call;
    if (hold !== undefined) {
      agent.hold({ tool_use_id: callId, tool: name, reason: hold });
      return 'held';
    }
    agent.startTool(callId);
    const started = Date.now();
    const [program, ...args] = jobCommand('tool', agent.workspace.path, String(runMs));
    const tool = spawn(program, args, { stdio: 'ignore', cwd: agent.worktree });
    const { signal } = this.stopping;
    try {
      if (dieAfterMs !== undefined) await sleep(dieAfterMs, undefined, { signal }).then(die);
      await once(tool, 'exit', { signal });
    } catch (error) {
      if (!signal.aborted) throw error;
      tool.kill();
      agent.finishTool(callId, '', TERMINATED, Date.now() - started);
      return 'stopped';
    }
    agent.finishTool(callId, output, exitCode, Date.now() - started);
    this.announce();
    return null;
  }

  private settleCrashedCalls(): void {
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

  private isHeld(): boolean {
    const blob = this.agent.workspace.repository.read(this.agent.markRef('held'));
    try {
      return 'tool_use_id' in (JSON.parse(blob ?? '{}') as object);
    } catch {
      return false;
    }
  }

  private spendBudget(): never {
    this.agent.mark('budget-exhausted');
    throw new Error('the token budget is spent (budgets.max_total_tokens)');
  }

  private grownUsage(): Usage {
    const last = this.agent.transcript.newestUsage();
    const tokens = last?.input_total_tokens ?? last?.input_tokens ?? 6000;
    return usageOf(tokens + 2000, last?.context_window ?? undefined);
  }

  private announce(): void {
    if (this.isDetached) this.note(SETPGID);
  }

  private note(text: string): void {
    console.error(notice(this.agent.workspace.namespace, text));
  }
}

function die(): void {
  process.kill(process.pid, 'SIGKILL');
}
