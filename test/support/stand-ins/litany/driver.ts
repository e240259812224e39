import type { Hold } from '../../../../src/demo/litany/agent';
import { Driver as DemoDriver, NOTE_PREFIX, type Ending } from '../../../../src/demo/litany/driver';
import { returnResult } from '../../../../src/demo/litany/endings';
import type { ProviderError } from '../../../../src/demo/litany/response';
import { takeStep, type ScriptStep as DemoStep } from '../../../../src/demo/litany/script';
import type { Step } from '../../../../src/demo/litany/step';
import { exhaustBudget, followConfig, isOverBudget } from './budget';
import { takeRuling, type CallStep, type FailStep, type ScriptStep, type ToolStep } from './script';
import type { Agent, Namespace } from './workspace';

const MAX_ATTEMPTS = 3;
const REFUSAL = { type: 'finish', reason: 'refusal', category: '', explanation: null };
const TOKEN_BUDGET = 50_000;

/** The demo's driver, which can also fail, be refused, spend its budget and have a hold lifted. */
export class Driver extends DemoDriver {
  declare protected readonly agent: Agent;

  /** Every driver first asks the tool control about a held call again. */
  protected override async drive(): Promise<Ending> {
    const { agent } = this;
    const heldId = this.heldCallId();
    if (heldId === undefined) return super.drive();
    const call = agent.transcript.unansweredCalls().find(({ id }) => id === heldId);
    const ruling = call && takeRuling(agent);
    if (ruling === 'hold') return 'blocked';
    agent.unmark('held');
    if (ruling === 'refuse') {
      agent.toolResult(heldId, 'The tool control refused this call.', true);
      return super.drive();
    }
    const ending = call && (await this.runTool({ kind: 'tool', name: call.name }, call.id));
    return ending ?? super.drive();
  }

  /** The engine ignores a hold that it cannot read. */
  protected override isHeld() {
    return this.heldCallId() !== undefined;
  }

  protected override async takeTurn() {
    const { agent } = this;
    followConfig(agent);
    if (!this.isOwedAnswer()) return 'idle';
    if (isOverBudget(agent)) return this.spendBudget();
    const next = takeStep(agent) as ScriptStep;
    if (next.kind === 'crash') throw new Error(next.words);
    if (next.kind === 'spend-budget') return this.spendBudget();
    const needsText = !['tool', 'refuse'].includes(next.kind);
    return this.perform((needsText ? { text: 'Done.', ...next } : next) as DemoStep);
  }

  protected override async respond(step: Step, call: CallStep) {
    if (call.kind === 'tool' || call.kind === 'answer') return super.respond(step, call);
    if (call.kind !== 'fail') step.stream();
    await this.pause(call.ms);
    if (call.kind === 'die') this.die();
    if (call.kind === 'fail') await this.failEveryAttempt(step, call);
    if (call.kind === 'refuse') return void step.events([REFUSAL, { type: 'end' }]).close();
    step.finish('length');
    // lernie commits a reply that was cut short; litany does not.
    if (this.agent.workspace.namespace === 'litany')
      throw new Error('the reply reached max_output_tokens and was not committed');
  }

  protected override async runTool(call: ToolStep, callId: string) {
    if (call.hold === undefined) return super.runTool(call, callId);
    this.agent.hold({ tool_use_id: callId, tool: call.name ?? 'bash', reason: call.hold });
    return 'blocked';
  }

  protected override finishTool(call: ToolStep, callId: string, ranMs: number) {
    const { agent } = this;
    if (call.writes) agent.commit(`tool ${call.name ?? 'bash'} [${agent.id}]`, call.writes);
    super.finishTool(call, callId, ranMs);
  }

  protected override note(text: string) {
    console.error(noteLine(this.agent.workspace.namespace, text));
  }

  private async failEveryAttempt(step: Step, call: FailStep): Promise<never> {
    const { error, attempts = isRetryable(error) ? MAX_ATTEMPTS : 1, retryMs = 100 } = call;
    step.fail(error);
    for (let attempt = 1; attempt < attempts; attempt++) {
      await this.pause(Math.max(retryMs, (error.retryAfterSeconds ?? 0) * 1000));
      step.fail(error);
    }
    throw new Error(`provider error (${error.kind}): ${error.message}`);
  }

  private heldCallId() {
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
    return 'blocked';
  }
}

/** A log line that reports nothing fatal, as the engine of this name writes it. */
export function noteLine(engine: Namespace, text: string) {
  return `${engine === 'litany' ? NOTE_PREFIX : 'lernie:'} ${text}`;
}

function isRetryable({ kind, status = 0 }: ProviderError): boolean {
  return kind === 'transport' || status === 429 || status >= 500;
}
