/** The process table of Windows, as PowerShell tells it: start times and arguments, and no more. */

import { join } from 'node:path';
import { sharedFresh } from '../concurrency';
import { asArray, asCount, asObject, asString, parseJson } from '../json';
import { variable, type Environment } from '../paths';
import { run } from '../programs';
import type { Kin, Process, ProcessTable } from './table';

const TIMEOUT_MS = 30_000;
/** PowerShell is slow to start, so the sessions that are looked at together share one reading. */
const SHARED_MS = 2000;
/** A start time is not told from an older reading than this, since the id may have been reused. */
const KEPT_MS = 60_000;
/** A FILETIME counts tenths of a microsecond from the year 1601. */
const TICKS_PER_MS = 10_000;
const EPOCH_MS = Date.UTC(1601, 0, 1);

/**
 * `Get-Process` has the exact start, but not for the system's own processes, which reuse ids too.
 * CIM has those and the arguments, but is closed to a standard user who has logged in over SSH.
 */
const SCRIPT = [
  "$ErrorActionPreference = 'SilentlyContinue'",
  'try { [Console]::OutputEncoding = [Text.Encoding]::UTF8 } catch {}',
  '$cim = @{}',
  'try { Get-CimInstance Win32_Process | ForEach-Object { $cim[[int]$_.ProcessId] = $_ } } catch {}',
  '$rows = Get-Process | ForEach-Object { $more = $cim[$_.Id]; $start = $_.StartTime',
  'if (-not $start) { $start = $more.CreationDate }',
  'if ($start) { @{ pid = $_.Id; start = [string]$start.ToFileTimeUtc(); command = $more.CommandLine } } }',
  'ConvertTo-Json -Compress -InputObject @($rows)',
].join('; ');

export class WindowsTable implements ProcessTable {
  readonly canSearch = false;
  readonly isExact = true;
  private rows = new Map<number, { stamp: string; command: string | null }>();
  private readAt = -Infinity;
  private readonly read = sharedFresh(() => this.readRows());

  constructor(private readonly env: Environment) {}

  list(): Promise<Process[]> {
    return Promise.reject(new Error('Foundling does not search them on Windows'));
  }

  async refresh(pids: readonly number[]): Promise<void> {
    const isRecent = performance.now() - this.readAt < SHARED_MS;
    // A failure is shared too, or each session in turn would wait for a PowerShell that hangs.
    if (isRecent && (this.rows.size === 0 || pids.every((pid) => this.rows.has(pid)))) return;
    await this.read().catch(() => this.rows.clear());
    this.readAt = performance.now();
  }

  locate(): Promise<void> {
    return Promise.resolve();
  }

  tree(): Map<number, Kin> {
    return new Map();
  }

  variables(): Promise<null> {
    return Promise.resolve(null);
  }

  cwdOf(): null {
    return null;
  }

  startTimeOf(pid: number): number | null {
    const row = performance.now() - this.readAt < KEPT_MS ? this.rows.get(pid) : undefined;
    return row ? EPOCH_MS + Number(row.stamp) / TICKS_PER_MS : null;
  }

  async startStampOf(pid: number): Promise<string | null> {
    await this.refresh([pid]);
    return this.rows.get(pid)?.stamp ?? null;
  }

  argvOf(pid: number): string[] | null {
    const command = this.rows.get(pid)?.command;
    return command ? splitCommandLine(command) : null;
  }

  loopbackAddresses(): Promise<string[]> {
    return Promise.resolve([]);
  }

  private async readRows(): Promise<void> {
    const { env } = this;
    const root = variable(env, 'SYSTEMROOT') ?? 'C:\\Windows';
    const program = join(root, 'System32', 'WindowsPowerShell', 'v1.0', 'powershell.exe');
    const args = ['-NoProfile', '-NonInteractive', '-Command', SCRIPT];
    // PowerShell 7 leaves a module path from which this one cannot load its own commands.
    const options = { env: { ...env, PSMODULEPATH: undefined }, timeoutMs: TIMEOUT_MS };
    const rows = asArray(parseJson((await run(program, args, options)).stdout)).map(asObject);
    this.rows = new Map(
      rows.flatMap(({ pid, start, command }) => {
        const [id, stamp] = [asCount(pid), asString(start) ?? ''];
        return id && /^\d+$/.test(stamp) ? [[id, { stamp, command: asString(command) }]] : [];
      }),
    );
  }
}

/** Splits a command line as Microsoft's C runtime does. Backslashes escape only before a quote. */
export function splitCommandLine(line: string): string[] {
  const words: string[] = [];
  let word: string | null = null;
  let quoted = false;
  for (let at = 0; at < line.length; at++) {
    const start = at;
    while (line[at] === '\\') at++;
    const [slashes, next] = [at - start, line[at] ?? ''];
    if (slashes > 0) word = (word ?? '') + '\\'.repeat(next === '"' ? slashes >> 1 : slashes);
    if (!quoted && /[ \t]/.test(next)) {
      if (word !== null) words.push(word);
      word = null;
      continue;
    }
    word ??= '';
    if (next !== '"' || slashes % 2 === 1) word += next;
    else if (quoted && line[at + 1] === '"') word += line.charAt(++at);
    else quoted = !quoted;
  }
  return word === null ? words : [...words, word];
}
