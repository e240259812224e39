/** Runs the installed Codex on one home. A `Refusal` from it says what became of the message. */

import { delimiter, dirname, join } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import { pollUntil } from '../../system/clock';
import { ifReadable, statOf } from '../../system/files';
import type { JsonObject } from '../../system/json';
import { stateDirectory, type Environment } from '../../system/paths';
import { run, searchPath } from '../../system/programs';
import { endsOf } from '../kit/ends';
import { refuseFailedRun, requireProgram, startWatched, userBins } from '../kit/programs';
import { lastWords } from '../kit/quote';
import type { Thread } from './format';
import type { Home } from './home';
import type { Pins } from './pins';
import { settingsIn, widening } from './settings';

const EXEC = ['exec', '--json', '--skip-git-repo-check'];
/** Starting the daemon would copy 400 MB into the home and leave an updater running. */
export const NO_NEW_DAEMON = ['-c', 'features.daemon_auto_start=false'];
const START_TIMEOUT_MS = 60_000;
/** A host looks at its queue every 10 s. */
const QUEUE_TIMEOUT_MS = 30_000;

export class Program {
  readonly path: string;
  private readonly env: Environment;

  /** Throws a `Refusal` if it is not installed. */
  constructor(
    private readonly home: Home,
    launch: Launch,
  ) {
    this.path = requireProgram('codex', launch, userBins(launch.env));
    // A version manager keeps the node that npm's launcher needs beside it.
    const PATH = searchPath(launch.env, [dirname(this.path)]).join(delimiter);
    this.env = { ...launch.env, CODEX_HOME: home.path, PATH };
  }

  /** Starts a detached `codex exec`, and waits until its turn shows that the pins have held. */
  async resume(thread: Thread, pins: Pins, input: string): Promise<void> {
    const { env, clock } = this.home.machine;
    const log = join(stateDirectory(env), 'codex', `${thread.id}.log`);
    const nextTurn = watchForTurn(thread, pins.turn);
    // Anything but a UUID would be taken for a name, and an unknown name starts a new thread.
    const args = [...EXEC, ...pins.options, 'resume', thread.id, '-'];
    const options = { env: this.env, cwd: pins.cwd, log, input };
    const { child, ending } = await startWatched(this.path, args, options);
    await pollUntil(clock, START_TIMEOUT_MS, () => ending() ?? nextTurn.settings());

    const [words, settings] = [ending(), nextTurn.settings()];
    const wider = settings && widening(pins.turn, settings);
    if (wider) {
      child.kill('SIGINT');
      await this.home.widenedTurns.add(settings, wider);
      throw new Refusal(
        `Codex resumed it with ${wider}, which its earlier turn did not have, so it was interrupted. Check Codex's config before you go on.`,
        { queued: 'unknown' },
      );
    }
    if (settings || words === null) return;
    throw new Refusal(`codex exec ended without running a turn: ${words}`, {
      queued: nextTurn.hasBegun() && 'unknown',
      terminal: true,
    });
  }

  /** Queues a message for the host that has the thread. If that is `idle`, waits until it takes it. */
  async queue(thread: Thread, text: string, idle: boolean): Promise<void> {
    const { path: cwd, machine } = this.home;
    const nextTurn = watchForTurn(thread, null);
    const args = ['queue', ...NO_NEW_DAEMON, '--thread', thread.id, `--message=${text}`];
    const options = { env: this.env, cwd, timeoutMs: START_TIMEOUT_MS };
    const { code, stderr } = await run(this.path, args, options).catch(refuseFailedRun);
    if (code !== 0)
      throw new Refusal(`codex queue failed: ${lastWords(stderr) || 'it printed nothing'}`, {
        queued: code === null && 'unknown',
      });
    if (idle && !(await pollUntil(machine.clock, QUEUE_TIMEOUT_MS, nextTurn.hasBegun)))
      throw new Refusal(
        `The message is queued, but the process that has the thread has not taken it in ${QUEUE_TIMEOUT_MS / 1000} s.`,
        // Its queue cannot be read, so this keeps a second copy from being sent.
        { queued: 'unknown' },
      );
  }
}

/** Follows what is added to a rollout from now on. Resuming a compressed one first turns it into a plain one. */
function watchForTurn(
  { path, fold }: Thread,
  earlier: JsonObject | null,
): { settings: () => JsonObject | null; hasBegun: () => boolean } {
  const file = { path: path.replace(/\.zst$/, ''), compressed: false };
  const floor = statOf(file.path)?.size ?? 0;
  const turnId = fold.turn?.id ?? null;
  return {
    settings: () => {
      const turn = ifReadable(() => settingsIn(endsOf(file), floor).turn);
      return turn?.turn_id === earlier?.turn_id ? null : turn;
    },
    hasBegun: () =>
      ifReadable(() => {
        for (const { text } of endsOf(file).newestFirst(floor))
          if (text.includes('"task_started"')) return turnId === null || !text.includes(turnId);
        return false;
      }) ?? false,
  };
}
