import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Countdown } from './clock';
import { errorMessage } from './errors';
import { closePipes } from './programs';
import { RECORD_LIMIT, tooLarge } from './read';

export interface GitObject {
  id: string;
  type: string;
  bytes: Buffer;
}

/** git itself failed, which says nothing about the object that was asked for. */
export class GitError extends Error {}

export function gitError(stderr: string): GitError {
  return new GitError(`git failed: ${stderr.trim().split('\n')[0] ?? ''}`);
}

interface Request {
  name: string;
  resolve(object: GitObject | null): void;
  reject(error: Error): void;
}

/** The object that git is part of the way through sending. */
interface PartialObject {
  id: string;
  type: string;
  /** Null once the object is known to be too large to keep. */
  chunks: Buffer[] | null;
  /** How many bytes have yet to come, with the line break that follows the object. */
  missing: number;
}

/** Reads objects through one `git cat-file --batch`. */
export class GitObjects {
  private child: ChildProcessWithoutNullStreams | null = null;
  private launched = false;
  private error: GitError | null = null;
  private readonly countdown: Countdown;
  private readonly requests: Request[] = [];
  private header = '';
  private partial: PartialObject | null = null;

  /** `start` may wait for a turn, which does not count towards `timeoutMs`. */
  constructor(
    private readonly start: () => Promise<ChildProcessWithoutNullStreams>,
    timeoutMs: number,
  ) {
    this.countdown = new Countdown(timeoutMs, () => {
      if (this.requests.length > 0) this.fail(gitError('it stopped answering'));
    });
  }

  /** `name` is anything `git rev-parse` accepts. Null if there is no such object. */
  read(name: string): Promise<GitObject | null> {
    return new Promise((resolve, reject) => {
      if (this.error) throw this.error;
      if (name.includes('\n')) throw new Error('its name holds a line break');
      this.requests.push({ name, resolve, reject });
      if (this.child) this.send(this.child, name);
      else if (!this.launched) this.launch();
    });
  }

  close(): void {
    if (this.launched) this.fail(gitError('its reader was closed'));
  }

  private send(child: ChildProcessWithoutNullStreams, name: string): void {
    child.stdin.write(`${name}\n`);
    this.countdown.start();
  }

  private launch(): void {
    this.launched = true;
    this.start().then(
      (child) => this.attach(child),
      (error: unknown) => this.fail(new GitError(errorMessage(error))),
    );
  }

  private attach(child: ChildProcessWithoutNullStreams): void {
    this.child = child;
    let stderr = '';
    child.stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-4096)));
    child.on('error', (error) => this.fail(gitError(error.message)));
    child.on('close', () => {
      const metCorrupt = this.partial !== null || /^fatal: .* is corrupt$/m.test(stderr);
      if (metCorrupt && !this.error) this.skipCorrupt();
      else this.fail(gitError(stderr));
    });
    if (this.error) this.fail(this.error);
    for (const { name } of this.requests) this.send(child, name);
  }

  /** Rejects the read of a corrupt object, at which git exits, and restarts git for the other reads. */
  private skipCorrupt(): void {
    this.partial = this.child = null;
    this.countdown.cancel();
    this.requests.shift()?.reject(new Error('its git object is damaged'));
    this.launch();
  }

  /** Ends the process, and refuses every read from now on. */
  private fail(error: GitError): void {
    this.error ??= error;
    this.countdown.cancel();
    for (const request of this.requests.splice(0)) request.reject(this.error);
    const { child } = this;
    this.child = null;
    child?.kill('SIGKILL');
    if (child) closePipes(child);
  }

  private receive(chunk: Buffer): void {
    let rest = chunk;
    while (rest.length > 0) {
      rest = this.partial ? this.takeBody(rest, this.partial) : this.takeHeader(rest);
    }
  }

  private takeHeader(bytes: Buffer): Buffer {
    const end = bytes.indexOf('\n');
    this.header += bytes.toString('latin1', 0, end === -1 ? bytes.length : end);
    if (end === -1) return bytes.subarray(bytes.length);
    const [, id, type, size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(this.header) ?? [];
    this.header = '';
    if (id && type) {
      const chunks = Number(size) > RECORD_LIMIT ? null : [];
      this.partial = { id, type, chunks, missing: Number(size) + 1 };
    } else {
      this.requests.shift()?.resolve(null);
    }
    return bytes.subarray(end + 1);
  }

  private takeBody(bytes: Buffer, partial: PartialObject): Buffer {
    const taken = bytes.subarray(0, partial.missing);
    partial.chunks?.push(taken);
    partial.missing -= taken.length;
    if (partial.missing === 0) {
      const { id, type, chunks } = partial;
      const request = this.requests.shift();
      if (chunks) request?.resolve({ id, type, bytes: Buffer.concat(chunks).subarray(0, -1) });
      else request?.reject(tooLarge(RECORD_LIMIT));
      this.partial = null;
      if (this.requests.length > 0) this.countdown.start();
    }
    return bytes.subarray(taken.length);
  }
}

/** The names of the files in a tree object. */
export function treeFiles({ id, bytes }: GitObject): string[] {
  const names: string[] = [];
  for (let at = 0; at < bytes.length;) {
    const end = bytes.indexOf(0, at);
    if (end === -1) break;
    const entry = bytes.toString('utf8', at, end);
    if (entry.startsWith('100')) names.push(entry.slice(entry.indexOf(' ') + 1));
    at = end + 1 + id.length / 2;
  }
  return names;
}

/** The committer's time, in epoch milliseconds. */
export function commitTime({ bytes }: GitObject): number {
  return Number(/^committer .* (\d+) [+-]\d{4}$/m.exec(bytes.toString())?.[1] ?? 0) * 1000;
}
