import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { RECORD_LIMIT, tooLarge } from './files';

export interface GitObject {
  id: string;
  type: string;
  bytes: Buffer;
}

/** git itself failed, which says nothing about the object that was asked for. */
export class GitError extends Error {}

export function gitFailure(stderr: string): GitError {
  return new GitError(`git failed: ${stderr.trim().split('\n')[0] ?? ''}`);
}

interface Request {
  name: string;
  resolve(object: GitObject | null): void;
  reject(error: Error): void;
}

interface Arriving {
  id: string;
  type: string;
  /** Null once the object is known to be too large to keep. */
  chunks: Buffer[] | null;
  missing: number;
}

/** Reads objects through one `git cat-file --batch`. */
export class GitObjects {
  private child: ChildProcessWithoutNullStreams | null = null;
  private failure: GitError | null = null;
  private timer: NodeJS.Timeout | undefined;
  private readonly requests: Request[] = [];
  private header = '';
  private arriving: Arriving | null = null;

  constructor(
    private readonly start: () => ChildProcessWithoutNullStreams,
    private readonly timeoutMs: number,
  ) {}

  /** `name` is anything `git rev-parse` accepts. Null if there is no such object. */
  read(name: string): Promise<GitObject | null> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      if (name.includes('\n')) throw new Error('its name holds a line break');
      this.child ??= this.launch();
      this.requests.push({ name, resolve, reject });
      this.child.stdin.write(`${name}\n`);
      this.timer?.refresh();
    });
  }

  close(): void {
    clearTimeout(this.timer);
    this.child?.kill('SIGKILL');
  }

  private launch(): ChildProcessWithoutNullStreams {
    const child = this.start();
    let stderr = '';
    child.stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-4096)));
    child.stdin.on('error', () => undefined);
    child.on('error', (error) => this.fail(gitFailure(error.message)));
    child.on('close', () => {
      const metCorrupt = this.arriving !== null || /^fatal: .* is corrupt$/m.test(stderr);
      if (metCorrupt && !child.killed) this.skipCorrupt();
      else this.fail(gitFailure(stderr));
    });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (this.requests.length > 0) this.fail(gitFailure('it stopped answering'));
    }, this.timeoutMs);
    return child;
  }

  /** git dies at a damaged object, which says nothing about the others. */
  private skipCorrupt(): void {
    this.arriving = null;
    this.requests.shift()?.reject(new Error('its git object is damaged'));
    this.child = this.launch();
    for (const { name } of this.requests) this.child.stdin.write(`${name}\n`);
  }

  private fail(failure: GitError): void {
    this.failure ??= failure;
    for (const request of this.requests.splice(0)) request.reject(this.failure);
  }

  private receive(chunk: Buffer): void {
    let rest = chunk;
    while (rest.length > 0) {
      rest = this.arriving ? this.takeBody(rest, this.arriving) : this.takeHeader(rest);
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
      this.arriving = { id, type, chunks, missing: Number(size) + 1 };
    } else {
      this.requests.shift()?.resolve(null);
    }
    return bytes.subarray(end + 1);
  }

  private takeBody(bytes: Buffer, arriving: Arriving): Buffer {
    const taken = bytes.subarray(0, arriving.missing);
    arriving.chunks?.push(taken);
    arriving.missing -= taken.length;
    if (arriving.missing === 0) {
      const { id, type, chunks } = arriving;
      const request = this.requests.shift();
      if (chunks) request?.resolve({ id, type, bytes: Buffer.concat(chunks).subarray(0, -1) });
      else request?.reject(tooLarge(RECORD_LIMIT));
      this.arriving = null;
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

export function commitTime({ bytes }: GitObject): number {
  return Number(/^committer .* (\d+) [+-]\d{4}$/m.exec(bytes.toString())?.[1] ?? 0) * 1000;
}
