import type { Clock } from '../clock';
import { sharedFresh } from '../concurrency';
import { errorMessage } from '../errors';
import { statOf } from '../files';
import type { Log } from '../log';
import { isWithin, type Environment } from '../paths';
import { runSystemTool } from '../programs';
import {
  FREE,
  LockTargets,
  REMOTE,
  allUnknown,
  type LockStates,
  type LockProbe,
  type PollRequest,
  type LockState,
} from './probe';

/** lsof walks every process, so routine polls share a reading for this long. No alarm rests on a shared one. */
const FRESH_MS = 2000;
/** Keeps one command line well under macOS's limit of 1 MB. */
const PATHS_PER_CALL = 4000;
const TIMEOUT_MS = 15_000;

/** The process that has each path open, or null for a path that was checked and is not open. */
type Openers = Map<string, number | null>;

/** macOS has no lock table, so whoever has the locked file open counts as its holder. */
export class LsofLocks implements LockProbe {
  readonly method = 'lsof';
  private readonly tracked = new Set<LockTargets>();
  private reading: { at: number; openers: Promise<Openers> } | null = null;
  private mounts: Promise<string> | null = null;
  private readonly freshOpeners = sharedFresh(() => this.listOpeners());

  constructor(
    private readonly env: Environment,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  track(folder: string): LockTargets {
    const targets = new LockTargets(folder);
    this.tracked.add(targets);
    this.reading = this.mounts = null;
    return targets;
  }

  untrack(targets: LockTargets): void {
    this.tracked.delete(targets);
  }

  async check(targets: LockTargets, { confirm }: PollRequest): Promise<LockStates> {
    try {
      const openers = await this.openersFor(targets, confirm.size > 0);
      const known = new Map<string, LockState>();
      for (const [id, path] of targets.paths()) {
        const pid = openers.get(path);
        if (typeof pid === 'number') known.set(id, { kind: 'held', pid });
      }
      const mounts = await (this.mounts ??= this.output('mount', []).catch(() => ''));
      return { known, otherwise: isRemote(targets.folder, mounts) ? REMOTE : FREE };
    } catch (error) {
      const why = `lsof gave no answer (${errorMessage(error)})`;
      this.log.warn(`No lock can be checked: ${why}.`);
      return allUnknown(why);
    }
  }

  private async openersFor(targets: LockTargets, fresh: boolean): Promise<Openers> {
    if (!fresh && this.reading && this.clock.elapsed() - this.reading.at < FRESH_MS) {
      const openers = await this.reading.openers;
      if ([...targets.paths()].every(([, path]) => openers.has(path))) return openers;
    }
    this.reading = { at: this.clock.elapsed(), openers: this.freshOpeners() };
    return this.reading.openers;
  }

  private async listOpeners(): Promise<Openers> {
    const openers: Openers = new Map(
      [...this.tracked].flatMap((targets) => [...targets.paths()].map(([, path]) => [path, null])),
    );
    const paths = [...openers.keys()].filter((path) => statOf(path));
    // lsof escapes bytes outside ASCII, differently in each locale; inode numbers it leaves alone.
    const pathByInode = new Map(paths.map((path) => [String(statOf(path)?.ino), path]));
    for (let start = 0; start < paths.length; start += PATHS_PER_CALL) {
      const batch = paths.slice(start, start + PATHS_PER_CALL);
      let pid = 0;
      let isDescriptor = false;
      for (const line of (await this.output('lsof', ['-w', '-F', 'pfin', '--', ...batch])).split(
        '\n',
      )) {
        if (!/^([pfin]|$)/.test(line)) throw new Error('its output was not understood');
        if (line.startsWith('p')) pid = Number(line.slice(1));
        // A shell that is merely in the folder is listed as `cwd`, and can hold no lock by that.
        if (line.startsWith('f')) isDescriptor = /^f\d/.test(line);
        const path = line.startsWith('i') ? pathByInode.get(line.slice(1)) : line.slice(1);
        if (path && isDescriptor && /^[in]/.test(line) && pid !== process.pid)
          openers.set(path, pid);
      }
    }
    return openers;
  }

  /** Runs a tool and returns its output. lsof exits with 1 whenever some path is not open, so that is no error. */
  private async output(name: string, args: readonly string[]): Promise<string> {
    const { code, stdout, stderr } = await runSystemTool(name, args, {
      env: this.env,
      timeoutMs: TIMEOUT_MS,
    });
    if (stderr.trim() !== '') throw new Error(stderr.trim().split('\n')[0]);
    if (code !== 0 && code !== 1) throw new Error(`${name} was cut short`);
    return stdout;
  }
}

/** Whether `folder` is on a network volume. macOS lists a mount as `device on /path (type, flags…)`, with `local` among the flags. */
function isRemote(folder: string, mounts: string): boolean {
  const [nearest] = [...mounts.matchAll(/^.+ on (\/.*) \((\w+(?:, .*)?)\)$/gm)]
    .map(([, path = '', flags = '']) => ({ path, flags: flags.split(', ') }))
    .filter(({ path }) => isWithin(folder, path))
    .sort((a, b) => b.path.length - a.path.length);
  return nearest !== undefined && !nearest.flags.includes('local');
}
