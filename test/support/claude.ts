import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ClaudeWriter, type TranscriptOptions } from '../../src/demo/claude-writer';
import { ownPidDomain } from '../../src/harnesses/claude/proof';
import { untilAsleep } from './asleep';
import { HOUR, World, idleProcess } from './world';

export const BASH = { id: 'c1', name: 'Bash', input: { command: 'make test' } };

/** A scratch Claude Code home, in which tests write transcripts and registry entries. */
export class ClaudeWorld extends World {
  readonly claude = join(this.home, '.claude');
  readonly project = join(this.home, 'shop');
  /** The processes that a search of the process list may see, so that none of the machine's counts. */
  readonly visible = new Set<number>();

  constructor() {
    super();
    for (const folder of [
      join(this.claude, 'projects'),
      join(this.claude, 'sessions'),
      this.project,
    ])
      mkdirSync(folder, { recursive: true });
    const { processes } = this.machine;
    processes.list = async () =>
      [...this.visible].map((pid) => ({ pid, argv: processes.argvOf(pid) ?? [] }));
  }

  /** Begins a session an hour ago. Its first prompt is its name. */
  session(prompt: string, options: Partial<TranscriptOptions> = {}) {
    return this.blank(options).prompt(prompt);
  }

  blank(options: Partial<TranscriptOptions> = {}) {
    return ClaudeWriter.create(this.claude, { cwd: this.project, ageMs: HOUR, ...options });
  }

  /** Starts a real process, and registers it as having a session open. */
  async hold({ id }: { id: string }, fields: object = {}, running?: { pid: number }) {
    const process = running ? { ...running, kill: async () => {} } : await idleProcess('true');
    const path = join(this.claude, 'sessions', `${process.pid}.json`);
    const entry = {
      pid: process.pid,
      sessionId: id,
      cwd: this.project,
      startedAt: Date.now() - 2 * HOUR,
      procStart: await this.machine.processes.startStampOf(process.pid),
      pidDomain: ownPidDomain(),
      kind: 'interactive',
      entrypoint: 'cli',
      status: 'busy',
      ...fields,
    };
    const update = (more: object = {}) =>
      writeFileSync(path, JSON.stringify({ ...entry, ...more }));
    update();
    return { ...process, path, entry, update };
  }

  job({ id }: { id: string }, state: object) {
    const folder = join(this.claude, 'jobs', id.slice(0, 8));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'state.json'), JSON.stringify(state));
  }
}

/** A process that waits, with these arguments. */
export async function processWithArguments(args: string[]) {
  // `yes` takes any words, and blocks once its pipe is full. This variable has it take flags as words too.
  const child = spawn('yes', args[0]?.startsWith('-') ? ['word', ...args] : args, {
    env: { PATH: '/usr/bin:/bin', POSIXLY_CORRECT: '1' },
  });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  await untilAsleep(child.pid!);
  return { pid: child.pid!, kill };
}
