import { setTimeout as sleep } from 'node:timers/promises';
import { methods, type AgentContext } from '@agentclientprotocol/sdk';
import { lock } from './lock';
import { SessionWriter } from './writer';

const THINKING_MS = 1200;
const CHILD_WORK_MS = 3000;

/** A session that the stand-in has resumed. As in dsh, it has the profile's tools, not its preset's. */
export class ResumedSession {
  private readonly children: SessionWriter[] = [];
  private readonly closing = new AbortController();

  constructor(
    private readonly log: SessionWriter,
    private readonly home: string,
    private readonly cwd: string,
    private readonly client: AgentContext,
  ) {}

  /** Runs a turn. A prompt that mentions a subagent leaves one running in the background. */
  async prompt(text: string): Promise<void> {
    const { log } = this;
    log.prompt(text).header('resume');
    await this.pause(THINKING_MS);
    const answer = text.includes('subagent') ? await this.delegate() : await this.checkProgress();
    await this.pause(THINKING_MS);
    log.reply({ text: answer, tokens: 24_100 }).end();
  }

  /** Ends its turn as cancelled by the user, and its children's as disposed. */
  close(): void {
    this.closing.abort();
    if (this.log.turnOpen) this.log.end('aborted', { reason: { kind: 'user' } });
    for (const child of this.children.filter(({ turnOpen }) => turnOpen))
      child.end('aborted', { reason: { kind: 'disposed' } });
  }

  private async checkProgress(): Promise<string> {
    const { log } = this;
    const id = await this.call('First I will see how far I got.', 'bash', {
      command: 'git status --short',
    });
    log.event('approval/asked', { id, callId: id });
    const { outcome } = await this.client.request(methods.client.session.requestPermission, {
      sessionId: log.id,
      toolCall: { toolCallId: id },
      options: [
        { optionId: 'allow-once', name: 'Allow once', kind: 'allow_once' },
        { optionId: 'reject-once', name: 'Reject', kind: 'reject_once' },
      ],
    });
    this.closing.signal.throwIfAborted();
    const allowed = outcome.outcome === 'selected' && outcome.optionId === 'allow-once';
    log
      .event('approval/decided', { id })
      .result(id, allowed ? 'Nothing to commit.' : 'Declined.', !allowed)
      .nextStep();
    return allowed ? 'It had all gone through. Done.' : 'Then I will stop here.';
  }

  private async delegate(): Promise<string> {
    const { log, cwd } = this;
    const input = { description: 'Helper', prompt: 'Check the work so far.' };
    const id = await this.call('A subagent can check it.', 'subagent', input);
    const header = { parentSession: log.id, origin: 'subagent' };
    const child = SessionWriter.create(this.home, { cwd, version: 3, header });
    await lock(child.lockPath);
    child
      .event('subagent/descriptor', { label: input.description, mode: 'continuable' })
      .prompt(input.prompt);
    this.children.push(child);
    // This rejects only on `close`, which has already ended the child's turn.
    this.runChild(child).catch(() => undefined);
    log.result(id, `started subagent ${child.id}`).nextStep();
    return 'It is at work in the background.';
  }

  private async runChild(child: SessionWriter): Promise<void> {
    await this.pause(CHILD_WORK_MS);
    child.reply({ text: 'All in order.', tokens: 9000 }).end();
    this.log.prompt('All in order.', { kind: 'subagent-settled', senderSessionId: child.id });
    await this.pause(THINKING_MS);
    this.log.reply({ text: 'The subagent found nothing wrong.', tokens: 24_800 }).end();
  }

  /** Logs and announces a call, and returns its id. */
  private async call(text: string, name: string, input: object): Promise<string> {
    const id = `call-${this.log.seq}`;
    this.log.reply({ text, calls: [{ id, name, input }], tokens: 23_000 });
    await this.client.notify(methods.client.session.update, {
      sessionId: this.log.id,
      update: {
        sessionUpdate: 'tool_call',
        toolCallId: id,
        title: name,
        kind: 'other',
        status: 'in_progress',
        rawInput: input,
      },
    });
    return id;
  }

  private pause(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.closing.signal });
  }
}
