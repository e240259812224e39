/** The three ways of giving a thread a message. Each throws a `Refusal` that says what became of it. */

import { join } from 'node:path';
import { Refusal } from '../../core/model/harness';
import { pollUntil } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { ifReadable, statOf } from '../../system/files';
import type { JsonObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import { InterruptedError, run } from '../../system/programs';
import { readTail } from '../../system/read';
import { endsOf } from '../kit/ends';
import { startDetached } from '../kit/programs';
import { lastWords } from '../kit/quote';
import { Declined, type Daemon } from './daemon';
import type { Thread } from './format';
import type { Pins } from './pins';
import { NO_NEW_DAEMON, type CodexProgram } from './program';
import { settingsIn, widening } from './settings';

const START_TIMEOUT_MS = 60_000;
/** A host looks at its queue every 10 s. */
const QUEUE_TIMEOUT_MS = 30_000;
const STDERR_BYTES = 16 * 1024;

/** Starts a detached `codex exec`, and waits until its turn shows that the pins have held. */
export async function resumeDetached(
  thread: Thread,
  text: string,
  { program, pins }: { program: CodexProgram; pins: Pins },
  { env, clock }: Machine,
): Promise<void> {
  const log = join(stateDirectory(env), 'codex', `${thread.id}.log`);
  const logged = statOf(log)?.size ?? 0;
  const nextTurn = watchForTurn(thread, pins.turn);
  // Anything but a UUID would be taken for a name, and an unknown name starts a new thread.
  const args = [
    'exec',
    '--json',
    '--skip-git-repo-check',
    ...pins.options,
    'resume',
    thread.id,
    '-',
  ];
  const options = { env: program.env, cwd: pins.cwd, log, stderrOnly: true, input: text };
  const child = await startDetached(program.path, args, options);
  const hasExited = (): boolean => child.exitCode !== null || child.signalCode !== null;
  await pollUntil(clock, START_TIMEOUT_MS, () => hasExited() || nextTurn.settings());

  const settings = nextTurn.settings();
  const wider = settings && widening(pins.turn, settings);
  if (wider) {
    child.kill('SIGINT');
    throw new Refusal(
      `Codex resumed it with ${wider}, which its earlier turn did not have, so it was interrupted. Check Codex's config before you go on.`,
      { queued: 'unknown' },
    );
  }
  if (settings || !hasExited()) return;
  const length = Math.min((statOf(log)?.size ?? 0) - logged, STDERR_BYTES);
  const words = lastWords(readTail(log, length + 1)?.text ?? '') || 'it printed nothing';
  throw new Refusal(`codex exec ended without running a turn: ${words}`, {
    queued: nextTurn.hasBegun() ? 'unknown' : false,
    terminal: true,
  });
}

export async function sendThroughDaemon(daemon: Daemon, id: string, text: string): Promise<void> {
  await daemon.startTurn(id, text).catch((error: unknown) => {
    throw new Refusal(`Codex's daemon did not take the message: ${errorMessage(error)}`, {
      queued: error instanceof Declined ? false : 'unknown',
    });
  });
}

/** Queues a message for the host that has the thread. If that is `idle`, waits until it takes it. */
export async function queueForHost(
  thread: Thread,
  text: string,
  { program, idle }: { program: CodexProgram; idle: boolean },
  { clock }: Machine,
): Promise<void> {
  const nextTurn = watchForTurn(thread, null);
  const args = ['queue', ...NO_NEW_DAEMON, '--thread', thread.id, `--message=${text}`];
  const options = { env: program.env, cwd: program.env.CODEX_HOME, timeoutMs: START_TIMEOUT_MS };
  const { code, stderr } = await run(program.path, args, options).catch((error: unknown) => {
    throw new Refusal(errorMessage(error), {
      queued: error instanceof InterruptedError ? 'unknown' : false,
    });
  });
  if (code !== 0)
    throw new Refusal(`codex queue failed: ${lastWords(stderr) || 'it printed nothing'}`, {
      queued: code === null ? 'unknown' : false,
    });
  if (idle && !(await pollUntil(clock, QUEUE_TIMEOUT_MS, nextTurn.hasBegun)))
    throw new Refusal(
      `The message is queued, but the process that has the thread has not taken it in ${QUEUE_TIMEOUT_MS / 1000} s.`,
      // Its queue cannot be read, so this keeps a second copy from being sent.
      { queued: 'unknown' },
    );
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
