/** What a resume must be told, so that it runs with no wider permissions than the session had. */

import { dirname, join } from 'node:path';
import type { Consent } from '../../core/model/actions';
import { Refusal } from '../../core/model/harness';
import { oneLine } from '../../core/wording/text';
import { statOf } from '../../system/files';
import { asObject, parseObject } from '../../system/json';
import { requireFolder } from '../kit/programs';
import type { SessionFold } from './fold';
import { savedJobOf, type SavedJob } from './jobs';
import { partsOfFlag, restrictingFlags, type LaunchFlags } from './launch-flags';
import { rowsWith } from './rows';

const BYPASS = 'bypassPermissions';
const MODES = ['default', 'manual', 'plan', 'dontAsk', 'acceptEdits', 'auto', BYPASS];
const PRINT_ONLY = /^--max-(turns|budget-usd)=/;
const SETTINGS = '--settings=';

/** The arguments of each way to resume, or null where it cannot keep every pin. */
export interface Routes {
  background: string[] | null;
  print: string[] | null;
}

export class Pins {
  /** The folder to resume in. From there, a session returns to its worktree by itself. */
  readonly cwd: string;
  /** Its newest recorded permission mode. */
  private readonly mode: string;
  private readonly flags: string[];
  private readonly job: SavedJob | null;

  /** Throws if its folder is gone, or its remembered flags cannot be read. */
  constructor(
    private readonly fold: SessionFold,
    home: string,
    launchFlags: LaunchFlags,
  ) {
    const { id, cwd, inBackground } = fold;
    this.cwd = requireFolder(cwd);
    this.mode = newestModeIn(fold.path);
    this.job = savedJobOf(home, id);
    const seen = inBackground && this.job ? null : launchFlags.recall(id);
    this.flags = seen?.flags ?? restrictingFlags(this.job?.flags ?? [], this.cwd);
  }

  get consent(): Consent | undefined {
    if (this.mode !== BYPASS) return undefined;
    return {
      question: 'Resume it with no permission checks?',
      detail: `It last ran in ${BYPASS} mode, in which any tool runs without asking. It will again.`,
      verb: 'Bypass Permissions',
    };
  }

  /** `help` is the program's, and shows the flags that it knows. Throws a `Refusal` if no route keeps the pins. */
  routes(help: string): Routes {
    const noPrompts = help.includes('--permission-prompts') ? ['--permission-prompts', 'none'] : [];
    const background = help.includes('--bg') ? this.forBackground() : null;
    const print = this.forPrint()?.concat(noPrompts) ?? null;
    if (MODES.includes(this.mode) && help.includes('--permission-mode') && (background ?? print))
      return { background, print };
    const why = `It cannot be resumed from here with the permissions that it had, in ${oneLine(this.mode, 40)} mode.`;
    throw new Refusal(why, { terminal: true });
  }

  forTerminal(): string[] {
    const flags = this.flags.filter((flag) => !PRINT_ONLY.test(flag));
    return ['--resume', this.fold.id, ...this.modeFlag(), ...flags];
  }

  private forBackground(): string[] | null {
    const { fold, flags, job } = this;
    const resume = ['--bg', '--resume', fold.id];
    // A job takes no new flags, and one that saved no mode takes that of the person's settings.
    if (job)
      return job.isOwn && fold.inBackground && modeIn(job.flags) === this.mode ? resume : null;
    if (flags.some((flag) => PRINT_ONLY.test(flag))) return null;
    const workedInCheckout = !fold.inBackground && !this.isInWorktree;
    const all = workedInCheckout ? withoutIsolation(flags) : flags;
    return all && [...resume, ...this.modeFlag(), ...all];
  }

  /** Returns null where print mode would let it edit a checkout that its job kept it out of. */
  private forPrint(): string[] | null {
    const { fold, job } = this;
    const wasKeptOut = fold.inBackground && job?.isIsolated && !this.isInWorktree;
    if (wasKeptOut && isInCheckout(this.cwd)) return null;
    return ['-p', '--resume', fold.id, ...this.modeFlag(), ...this.flags];
  }

  private get isInWorktree(): boolean {
    return (this.fold.relocatedTo ?? this.cwd) !== this.cwd;
  }

  private modeFlag(): string[] {
    return ['--permission-mode', MODES.includes(this.mode) ? this.mode : 'default'];
  }
}

/** Searches the transcript, since the fold may have skipped the row that changed the mode. */
function newestModeIn(path: string): string {
  for (const { permissionMode, attachment } of rowsWith(path, [
    '"permissionMode"',
    '"plan_mode"',
  ])) {
    if (typeof permissionMode === 'string') return permissionMode;
    // Outside the terminal, only this shows that the model has entered plan mode.
    if (asObject(attachment).type === 'plan_mode') return 'plan';
  }
  return 'default';
}

function isInCheckout(folder: string): boolean {
  const parent = dirname(folder);
  const hasGit = ['.git', '.git/HEAD'].some((name) => statOf(join(folder, name))?.isFile());
  return hasGit || (parent !== folder && isInCheckout(parent));
}

function modeIn(args: readonly string[]): string | undefined {
  if (args.includes('--dangerously-skip-permissions')) return BYPASS;
  const at = args.findLastIndex((word) => partsOfFlag(word).name === '--permission-mode');
  const mode = at === -1 ? undefined : (partsOfFlag(args[at] ?? '').value ?? args[at + 1]);
  return mode === 'manual' ? 'default' : mode;
}

/**
 * Adds the setting that lets a background job edit the checkout. Only the last `--settings` counts,
 * so this is null if the session has one that cannot be added to, as a file cannot.
 */
function withoutIsolation(flags: readonly string[]): string[] | null {
  const given = flags.findLast((flag) => flag.startsWith(SETTINGS))?.slice(SETTINGS.length);
  const settings = parseObject(given ?? '');
  if (given !== undefined && Object.keys(settings).length === 0) return null;
  const worktree = { bgIsolation: 'none', ...asObject(settings.worktree) };
  const others = flags.filter((flag) => !flag.startsWith(SETTINGS));
  return [...others, SETTINGS + JSON.stringify({ ...settings, worktree })];
}
