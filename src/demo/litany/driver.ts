import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { exhaustBudget, followConfig, isOverBudget } from './budget';
import { compact } from './compaction';
import { recordStop, returnResult } from './endings';
import { launchDriver } from './launch';
import { claimLock } from './lock';
import { SETPGID, notice } from './notices';
import { jobCommand } from './processes';
import { isRetryable } from './response';
import { takeRuling, takeStep, type CallStep, type FailStep, type ToolStep } from './script';
import type { Step } from './step';
import { usageOf, type Agent, type Hold, type Usage } from './workspace';

type Ending = 'idle' | 'answered' | 'held' | 'stopped' | 'spent';

const TERMINATED = 143;
const MAX_ATTEMPTS = 3;
const TOKEN_BUDGET = 50_000;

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
    const parked = await this.askAboutHeldCall();
    if (parked) return parked;
    if (agent.waitingMail().length > 0) agent.restoreWorktree();
    this.settleCrashedCalls();
    agent.recoverStrays();
    for (;;) {
      this.stopping.signal.throwIfAborted();
      const newest = agent.deliver().transcript.entries().at(-1);
      followConfig(agent);
      if (!newest || newest.kind === 'model') return 'idle';
      if (isOverBudget(agent)) return this.spendBudget();
      const ending = await this.takeTurn();
      if (ending) return ending;
    }
  }

  /** Acts on the script's next step. Null means that there is more to do. */
  private async takeTurn(): Promise<Ending | null> {
    const { agent } = this;
    const next = takeStep(agent);
    if (next.kind === 'crash') throw new Error(next.words);
    if (next.kind === 'spend-budget') return this.spendBudget();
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

  private async callModel(call: CallStep): Promise<Step> {
    const { text, thinking, model, usage = this.grownUsage(), ms = 0 } = call;
    const step = this.agent.step(
      call.kind === 'tool'
        ? { text, thinking, model, usage, calls: [{ name: call.name, input: call.input }] }
        : { text: call.kind === 'refuse' ? text : (text ?? 'Done.'), thinking, model, usage },
    );
    // An open response.json is how an onlooker tells a model call from a tool call.
    const response = openSync(step.responsePath, 'a');
    try {
      if (call.kind !== 'fail') step.stream();
      await sleep(ms, undefined, { signal: this.stopping.signal });
      if (call.kind === 'die') die();
      if (call.kind === 'fail') await this.failEveryAttempt(step, call);
      if (call.kind === 'refuse') return step.finish('refusal');
      if (call.kind !== 'truncate') return step.finish();
      step.finish('length');
      // lernie commits a reply that was cut short; litany does not.
      if (this.agent.workspace.namespace === 'lernie') return step;
      throw new Error('the reply reached max_output_tokens and was not committed');
    } finally {
      closeSync(response);
    }
  }

  private async failEveryAttempt(step: Step, call: FailStep): Promise<never> {
    const { error, attempts = isRetryable(error) ? MAX_ATTEMPTS : 1, retryMs = 100 } = call;
    const waitMs = Math.max(retryMs, (error.retryAfterSeconds ?? 0) * 1000);
    step.fail(error);
    for (let attempt = 1; attempt < attempts; attempt++) {
      await sleep(waitMs, undefined, { signal: this.stopping.signal });
      step.fail(error);
    }
    throw new Error(`provider error (${error.kind}): ${error.message}`);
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
    if (call.writes) agent.commit(`tool ${name} [${agent.id}]`, call.writes);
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

  /** Every driver asks the tool control again. Null means that nothing is held any more. */
  private async askAboutHeldCall(): Promise<Ending | null> {
    const { agent } = this;
    const heldId = this.heldCallId();
    if (heldId === undefined) return null;
    const call = agent.transcript.unansweredCalls().find(({ id }) => id === heldId);
    if (call && !takeRuling(agent)) return 'held';
    agent.unmark('held');
    return call ? this.runTool({ kind: 'tool', name: call.name }, call.id) : null;
  }

  private heldCallId(): string | undefined {
    const blob = this.agent.workspace.repository.read(this.agent.markRef('held'));
    try {
      return (JSON.parse(blob ?? '{}') as Partial<Hold>).tool_use_id;
    } catch {
      return undefined;
    }
  }

  private spendBudget(): Ending {
    const { agent } = this;
    const spent = `max_total_tokens exhausted (${TOKEN_BUDGET + 1200}/${TOKEN_BUDGET})`;
    this.note(`budget ${spent} on ${agent.branch}; stopping (ARCH §6)`);
    exhaustBudget(agent);
    returnResult(agent, '', 'budget-exhausted');
    return 'spent';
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
