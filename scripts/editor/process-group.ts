import { spawn, type ChildProcess } from 'node:child_process';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from './programs';

/** Runs a command, and ends its group if the pipe on descriptor 3 closes, as when we are killed. */
const WITH_WATCHDOG = '(read -r _ <&3 || kill 0) >/dev/null 2>&1 & exec "$@" 3<&-';
const STOP_TIMEOUT_MS = 5000;

/** A program and all its children, which never outlive this process. */
export class ProcessGroup {
  readonly ended: Promise<void>;
  private readonly leader: ChildProcess;
  private printed = '';

  constructor(command: Command, env: NodeJS.ProcessEnv) {
    this.leader = spawn('/bin/sh', ['-c', WITH_WATCHDOG, 'sh', ...command], {
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    this.ended = new Promise((resolve) => this.leader.once('exit', () => resolve()));
    for (const stream of [this.leader.stdout, this.leader.stderr]) {
      stream?.on('data', (chunk: Buffer) => {
        this.printed = (this.printed + chunk.toString()).slice(-20_000);
      });
    }
    // Writing to the watchdog fails only if the group has already ended.
    this.leader.stdio[3]?.on('error', () => undefined);
  }

  get output(): string {
    return this.printed;
  }

  get running(): boolean {
    return this.leader.exitCode === null && this.leader.signalCode === null;
  }

  get failed(): boolean {
    return !this.running && this.leader.exitCode !== 0;
  }

  /** Signals only the leader, so that extension hosts can deactivate, and later kills what is left. */
  async stop(): Promise<void> {
    const watchdog = this.leader.stdio[3];
    if (watchdog instanceof Writable) watchdog.end('\n');
    this.leader.kill();
    const deadline = Date.now() + STOP_TIMEOUT_MS;
    while (this.signalAll(0)) {
      if (Date.now() > deadline) {
        this.signalAll('SIGKILL');
        break;
      }
      await sleep(50);
    }
    await this.ended;
  }

  private signalAll(signal: NodeJS.Signals | 0): boolean {
    try {
      return this.leader.pid !== undefined && process.kill(-this.leader.pid, signal);
    } catch {
      return false;
    }
  }
}
