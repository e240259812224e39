/** One agent of the night: how it works, how it is struck, and what its model does when it is revived. */

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RolloutWriter } from '../../src/demo/codex-writer';

export const TASK = 'Take the next task.';
const MODEL_MS = 200;
const TOOL_MS = 1000;
/** The pause between one turn's end and the next task. */
const REST_MS = 3000;
/** How long the provider goes on refusing. */
const TROUBLE_MS = { 'rate limit': 2000, outage: 15_000, 'usage limit': 20_000 };
const ERRORS = {
  'rate limit': { message: 'Too many requests.', codex_error_info: 'rate_limit_exceeded' },
  outage: { message: 'At capacity.', codex_error_info: 'server_overloaded' },
  'usage limit': {
    message: 'You’ve hit your usage limit.',
    codex_error_info: 'usage_limit_exceeded',
  },
};

export type FaultKind = 'kill' | 'crash loop' | keyof typeof ERRORS;

export interface Fault {
  kind: FaultKind;
  at: number;
  /** From when a revival can succeed. */
  clearsAt: number;
  /** When the driver that got it working again took the lock. */
  runningAt?: number;
}

export class NightAgent {
  readonly faults: Fault[] = [];
  /** When each driver ended with its work undone. Each such end calls for one message. */
  readonly deaths: number[] = [];
  /** Whether it is in the middle of a task, where a fault can strike it. */
  isAtWork = false;
  private readonly log: RolloutWriter;
  private pid = 0;
  private calls = 0;

  constructor(
    home: string,
    cwd: string,
    private readonly startTask: (id: string) => void,
  ) {
    mkdirSync(cwd, { recursive: true });
    this.log = new RolloutWriter(join(home, '.codex'), {
      cwd,
      stepMs: 0,
      header: { source: 'exec' },
    });
  }

  get id() {
    return this.log.id;
  }

  /** The fault from which it has not recovered. */
  get openFault() {
    return this.faults.find(({ runningAt }) => runningAt === undefined);
  }

  /** Plays the turn of a driver that has just taken the lock. */
  async drive(pid: number, text: string) {
    const [fault, startedAt] = [this.openFault, Date.now()];
    this.pid = pid;
    this.now().prompt(text);
    await sleep(MODEL_MS);
    if (fault && startedAt < fault.clearsAt) return this.fail(fault);
    const call = this.call(`make task-${this.calls}`);
    if (!fault) return void (this.isAtWork = true);
    fault.runningAt = startedAt;
    await sleep(TOOL_MS);
    this.now().result(call, 'ok').answer('Done.', 12_000).end();
    process.kill(pid, 'SIGTERM');
    await sleep(REST_MS);
    this.startTask(this.id);
  }

  strike(kind: FaultKind) {
    const at = Date.now();
    const lasts = { kill: 0, 'crash loop': Infinity, ...TROUBLE_MS }[kind];
    const fault = { kind, at, clearsAt: at + lasts };
    this.isAtWork = false;
    this.faults.push(fault);
    if (kind !== 'kill') this.now().result(`c${this.calls}`, 'ok');
    void this.fail(fault);
  }

  private async fail({ kind, clearsAt }: Fault) {
    if (kind === 'crash loop') {
      this.call('make everything');
      await sleep(TOOL_MS);
    } else if (kind !== 'kill') {
      const spent = { primary: { used_percent: 100, resets_at: Math.ceil(clearsAt / 1000) } };
      if (kind === 'usage limit') this.now().count(12_000, 12_000, spent);
      this.now().end(ERRORS[kind]);
    }
    this.deaths.push(Date.now());
    process.kill(this.pid, 'SIGKILL');
  }

  private call(cmd: string) {
    const id = `c${++this.calls}`;
    this.now().call(id, { cmd }).record(12_000);
    return id;
  }

  private now() {
    this.log.time = Date.now();
    return this.log;
  }
}
