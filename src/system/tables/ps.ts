/** The process table of macOS, which has no `/proc`, as `ps` and `lsof` tell it. */

import { sharedFresh } from '../concurrency';
import { statOf } from '../files';
import type { Environment } from '../paths';
import { runSystemTool } from '../programs';
import { pickVariables, type Kin, type Process, type ProcessTable } from './table';

const TIMEOUT_MS = 10_000;
/** A start time is not told from an older reading than this, since the id may have been reused. */
const KEPT_MS = 60_000;
/** A program's path is looked for among this many words. */
const PATH_WORDS = 6;

const COLUMNS = ['pid', 'ppid', 'pgid', 'uid', 'stat', 'tty', 'lstart', 'command'];
const ROW =
  /^ *(\d+) +(\d+) +(\d+) +(-?\d+) +(\S+) +(\S+) +(\w{3} \w{3} +\d+ [\d:]{8} \d{4}) *(.*)$/s;

/** Dates as Claude Code records them, and names outside ASCII as they are. */
const PS_LOCALE = {
  LC_ALL: undefined,
  LANG: 'C',
  LC_TIME: 'C',
  LC_CTYPE: 'en_US.UTF-8',
  TZ: 'UTC',
};

interface Row extends Kin {
  isMine: boolean;
  stamp: string;
  command: string;
  /** These are found when first asked for, and kept while the process runs the same command. */
  found: { argv?: string[]; folder?: string };
}

export class PsTable implements ProcessTable {
  readonly canSearch = true;
  readonly isExact = false;
  private rows = new Map<number, Row>();
  private readAt = -Infinity;
  private readonly read = sharedFresh(() => this.readRows());

  constructor(private readonly env: Environment) {}

  async list(): Promise<Process[]> {
    await this.read();
    return [...this.rows].flatMap(([pid, row]) => (row.isMine ? { pid, argv: argvIn(row) } : []));
  }

  refresh(): Promise<void> {
    return this.read().catch(() => this.rows.clear());
  }

  async locate(pids: readonly number[], fresh: boolean): Promise<void> {
    const wanted = pids.filter((pid) => fresh || this.rows.get(pid)?.found.folder === undefined);
    if (wanted.length === 0) return;
    const args = ['-w', '-a', '-d', 'cwd', '-p', wanted.join(), '-Fpn'];
    const folders = new Map<number, string>();
    let pid = 0;
    for (const line of await this.lines('lsof', args, { LC_ALL: 'C' }).catch(() => [])) {
      if (line.startsWith('p')) pid = Number(line.slice(1));
      if (line.startsWith('n/')) folders.set(pid, unescaped(line.slice(1)));
    }
    for (const one of wanted) {
      const row = this.rows.get(one);
      if (row) row.found.folder = folders.get(one);
    }
  }

  tree(): Map<number, Kin> {
    return new Map(this.rows);
  }

  /** `ps` puts the variables after the arguments, some of which may look like variables. */
  async variables(pid: number, names: readonly string[]): Promise<Environment | null> {
    const [line = ''] = await this.lines('ps', ['eww', '-o', 'command=', '-p', String(pid)]);
    const command = this.rows.get(pid)?.command;
    if (command === undefined || !line.startsWith(command)) return null;
    const entries = line
      .slice(command.length)
      .split(/ (?=\w+=)/)
      .slice(1);
    return entries.length > 0 ? pickVariables(entries, names) : null;
  }

  cwdOf(pid: number): string | null {
    return this.rows.get(pid)?.found.folder ?? null;
  }

  startTimeOf(pid: number): number | null {
    const row = performance.now() - this.readAt < KEPT_MS ? this.rows.get(pid) : undefined;
    return row ? Date.parse(`${row.stamp} UTC`) : null;
  }

  async startStampOf(pid: number): Promise<string | null> {
    const lines = await this.lines('ps', ['-o', 'lstart=', '-p', String(pid)]).catch(() => []);
    return lines[0]?.trim() ?? null;
  }

  argvOf(pid: number): string[] | null {
    const row = this.rows.get(pid);
    return row ? argvIn(row) : null;
  }

  async loopbackAddresses(pid: number): Promise<string[]> {
    const args = ['-w', '-nP', '-a', '-p', String(pid), '-iTCP', '-sTCP:LISTEN', '-Fn'];
    return (await this.lines('lsof', args)).flatMap(
      (line) =>
        /^n((?:127\.0\.0\.1|\[::1\]|\*):\d+)$/.exec(line)?.[1]?.replace('*', '127.0.0.1') ?? [],
    );
  }

  private async readRows(): Promise<void> {
    const args = ['-A', '-ww', ...COLUMNS.flatMap((column) => ['-o', `${column}=`])];
    const rows = new Map<number, Row>();
    for (const line of await this.lines('ps', args)) {
      const [, id, parent, group, user, state = 'Z', terminal = '', stamp = '', command = ''] =
        ROW.exec(line) ?? [];
      if (state.startsWith('Z')) continue;
      const pid = Number(id);
      const known = this.rows.get(pid);
      rows.set(pid, {
        parent: Number(parent),
        group: Number(group),
        // macOS tells only which processes lead a session.
        session: state.includes('s') ? pid : 0,
        hasTerminal: !terminal.startsWith('?'),
        isMine: Number(user) === process.getuid?.(),
        stamp,
        command,
        found: known?.stamp === stamp && known.command === command ? known.found : {},
      });
    }
    if (rows.size === 0) throw new Error('ps listed no processes');
    this.rows = rows;
    this.readAt = performance.now();
  }

  private async lines(
    name: string,
    args: readonly string[],
    locale: Environment = PS_LOCALE,
  ): Promise<string[]> {
    const env = { ...this.env, ...locale };
    const { stdout } = await runSystemTool(name, args, { env, timeoutMs: TIMEOUT_MS });
    return stdout.split('\n').filter((line) => line !== '');
  }
}

/** `ps` joins arguments with spaces. The paths of a program and its script are put together again. */
function argvIn({ command, found }: Row): string[] {
  if (found.argv) return found.argv;
  const words = command.trim().split(/ +/);
  for (const at of [0, 1]) {
    if (!words[at]?.startsWith('/')) continue;
    for (let count = 1; count <= PATH_WORDS; count++) {
      const path = words.slice(at, at + count).join(' ');
      if (!statOf(path)?.isFile()) continue;
      words.splice(at, count, path);
      break;
    }
  }
  return (found.argv = words);
}

const ESCAPES: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** In the C locale, lsof writes each byte outside ASCII as `\xNN`. */
function unescaped(name: string): string {
  return name.replace(/(?:\\x[\da-f]{2})+|\\([bfnrt\\])/g, (bytes, letter?: string) =>
    letter === undefined
      ? Buffer.from(bytes.replaceAll('\\x', ''), 'hex').toString()
      : (ESCAPES[letter] ?? letter),
  );
}
