import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';

export interface Commit {
  branch: string;
  /** The revision to build on, or null to start a history. */
  parent: string | null;
  message: string;
  date: Date;
  remove?: readonly string[];
  files?: Readonly<Record<string, string>>;
}

/** A bare repository, written with plumbing so that nobody's config, identity or hooks apply. */
export class Repository {
  constructor(readonly path: string) {}

  init(): void {
    this.git(['init', '--quiet', '--bare', '--template=', '--initial-branch=config/default']);
  }

  commit({ branch, parent, message, date, remove = [], files = {} }: Commit): void {
    const stream = [
      `commit refs/heads/${branch}`,
      `committer Stand-in <stand-in@example.invalid> ${Math.floor(date.getTime() / 1000)} +0000`,
      sized(`${message}\n`),
      // Without ^0, fast-import looks for the branch in this stream and not in the repository.
      ...(parent === null ? [] : [`from ${parent}^0`]),
      ...remove.map((path) => `D ${quoted(path)}`),
      ...Object.entries(files).map(
        ([path, content]) => `M 100644 inline ${quoted(path)}\n${sized(content)}`,
      ),
      'done\n',
    ];
    this.git(['fast-import', '--quiet', '--done'], stream.join('\n'));
  }

  /** The id of the object that a full ref name points at, or null. */
  resolve(ref: string): string | null {
    return this.git(['for-each-ref', '--format=%(objectname)', ref]).trim() || null;
  }

  /** The refs under a prefix that ends in a slash, without that prefix. */
  list(prefix: string): string[] {
    const refs = this.git(['for-each-ref', '--format=%(refname)', prefix]).split('\n');
    return refs.filter(Boolean).map((ref) => ref.slice(prefix.length));
  }

  /** The content of a blob such as `agents/<id>:name`, or null. */
  read(object: string): string | null {
    const answer = this.git(['cat-file', '--batch'], `${object}\n`);
    return /^\w+ blob \d+\n(.*)\n$/s.exec(answer)?.[1] ?? null;
  }

  setRef(ref: string, id: string): void {
    this.git(['update-ref', ref, id]);
  }

  /** Returns the new blob's id. */
  storeBlob(content: string): string {
    return this.git(['hash-object', '-w', '--stdin'], content).trim();
  }

  /** Copies a revision's files into a plain folder, which must exist. */
  export(revision: string, folder: string): void {
    const index = join(this.path, `index-${process.pid}`);
    try {
      this.git([`--work-tree=${folder}`, 'read-tree', '--reset', '-u', revision], '', {
        GIT_INDEX_FILE: index,
      });
    } finally {
      rmSync(index, { force: true });
    }
  }

  git(args: readonly string[], input = '', env: NodeJS.ProcessEnv = {}): string {
    return execFileSync('git', ['-c', 'core.fsync=none', ...args], {
      // With no HOME, git finds no personal attributes or ignore files either.
      env: {
        PATH: process.env.PATH,
        GIT_DIR: this.path,
        GIT_CONFIG_GLOBAL: devNull,
        GIT_CONFIG_NOSYSTEM: '1',
        ...env,
      },
      // A pipe that git never reads can break if git exits first.
      stdio: [input === '' ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      input: input === '' ? undefined : input,
      encoding: 'utf8',
      maxBuffer: Infinity,
    });
  }
}

function sized(content: string): string {
  return `data ${Buffer.byteLength(content)}\n${content}`;
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
