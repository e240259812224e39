import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessGroup } from './process-group';

const POLL_MS = 100;
const PATIENCE_MS = 15_000;

/**
 * A desktop VS Code. Its launcher always detaches it, so the launcher's end says nothing about the
 * window. The editor is followed by the pid that it writes to `code.lock` in its data folder.
 */
export class DesktopEditor {
  readonly ended: Promise<void>;
  private pid: number | undefined;
  private hasExited = false;
  private stopped = false;

  constructor(
    private readonly launcher: ProcessGroup,
    private readonly dataFolder: string,
    private readonly patienceMs = PATIENCE_MS,
  ) {
    this.ended = this.follow();
  }

  get output(): string {
    return this.launcher.output;
  }

  get failed(): boolean {
    return this.launcher.failed;
  }

  /** True until the editor is known to be gone. */
  get running(): boolean {
    return !this.hasExited;
  }

  /** Asks the editor to quit, and waits for that. One that does not is left `running`. */
  async stop(): Promise<void> {
    await this.waitUntil(() => this.hasExited || this.pid !== undefined);
    if (this.running) this.signal('SIGTERM');
    if (this.pid !== undefined) await this.waitUntil(() => this.hasExited);
    this.stopped = true;
    await this.launcher.stop();
  }

  private async follow(): Promise<void> {
    // A launcher that fails before the editor has a pid has opened no window.
    while (!this.stopped && this.pid === undefined && !this.failed) {
      await sleep(POLL_MS);
      this.pid = this.readPid();
    }
    while (!this.stopped && this.signal(0)) await sleep(POLL_MS);
    this.hasExited = !this.stopped;
  }

  private readPid(): number | undefined {
    try {
      const pid = Number(readFileSync(join(this.dataFolder, 'code.lock'), 'utf8'));
      return pid > 1 ? pid : undefined;
    } catch {
      return undefined;
    }
  }

  private signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return this.pid !== undefined && process.kill(this.pid, signal);
    } catch {
      return false;
    }
  }

  private async waitUntil(isDone: () => boolean): Promise<void> {
    const deadline = Date.now() + this.patienceMs;
    while (!isDone() && Date.now() < deadline) await sleep(POLL_MS);
  }
}
