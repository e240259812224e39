import { Worker } from 'node:worker_threads';
import { createBirpc, type BirpcReturn } from 'birpc';
import { withoutAddresses } from '../core/alarms/addresses';
import type { Outcome } from '../core/model/outcome';
import type { Settings } from '../core/model/settings';
import { FleetMirror } from '../core/monitor/mirror';
import type { RevivalRequest } from '../core/revive/plan';
import type { Progress } from '../core/revive/send';
import { outcomeOf } from '../core/wording/outcomes';
import { errorMessage } from '../system/errors';
import type { Log } from '../system/log';
import type { EditorCalls, Prompts, WorkerCalls } from './protocol';

const RESTARTING = 'The monitor is restarting. Try again in a moment.';
/**
 * Caps the worker's heap for new objects. A scan would grow the default to 48 MB, which is never
 * given back.
 */
const YOUNG_GENERATION_MB = 6;
const FIRST_RESTART_MS = 500;
const LAST_RESTART_MS = 30_000;
const PING_MS = 15_000;

/** Runs the fleet in a worker thread, so that no scan stalls the editor, and restarts it if it dies. */
export class FleetClient {
  readonly mirror = new FleetMirror();
  private running: { worker: Worker; calls: BirpcReturn<WorkerCalls, EditorCalls> } | null = null;
  private restart: NodeJS.Timeout | undefined;
  private restartMs = FIRST_RESTART_MS;
  /** By the id that was passed to `revive`. */
  private readonly progressListeners = new Map<number, Progress>();
  private lastRevivalId = 0;

  constructor(
    private readonly script: string,
    private settings: Settings,
    private readonly prompts: Prompts,
    private readonly log: Log,
  ) {
    this.restart = setTimeout(() => this.start(), 0);
  }

  get calls(): BirpcReturn<WorkerCalls, EditorCalls> {
    if (!this.running) throw new Error(RESTARTING);
    return this.running.calls;
  }

  /**
   * Revives an agent, or sends it a plain message. It never throws: an error is an outcome, which
   * says whether the message may have gone.
   */
  async revive(request: RevivalRequest, progress: Progress): Promise<Outcome> {
    if (!this.running)
      return outcomeOf('', { reason: 'not-accepted', delivery: 'none', detail: RESTARTING });
    const revivalId = ++this.lastRevivalId;
    this.progressListeners.set(revivalId, progress);
    try {
      return await this.running.calls.revive(request, revivalId);
    } catch (error) {
      const delivery = request.text === null ? 'none' : 'unknown';
      return outcomeOf('', { reason: 'interrupted', delivery, detail: `${errorMessage(error)}.` });
    } finally {
      this.progressListeners.delete(revivalId);
    }
  }

  configure(settings: Settings): void {
    this.settings = settings;
    this.running?.calls
      .configure(settings)
      .catch((error: unknown) => this.log.error(errorMessage(error)));
  }

  dispose(): void {
    clearTimeout(this.restart);
    const worker = this.running?.worker;
    this.running = null;
    void worker?.terminate();
  }

  private start(): void {
    const startedAt = performance.now();
    const worker = new Worker(this.script, {
      workerData: this.settings,
      env: withoutAddresses(process.env),
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    });
    const calls = createBirpc<WorkerCalls, EditorCalls>(
      {
        ...this.prompts,
        update: (update) => this.mirror.apply(update),
        updateKeepAlive: (state, withUpdate) => this.mirror.applyKeepAlive(state, withUpdate),
        writeLog: (level, line) => this.log[level](line),
        progress: (revivalId, interim) => this.progressListeners.get(revivalId)?.(interim),
      },
      {
        post: (data) => worker.postMessage(data),
        on: (receive) => worker.on('message', receive),
        timeout: -1,
      },
    );
    this.running = { worker, calls };
    const pinging = this.startPinging(calls);
    let reason = 'it exited';
    worker.on('error', (error) => {
      reason = error.message;
      this.log.error(`The monitor crashed: ${error.stack ?? reason}`);
    });
    worker.on('exit', () => {
      clearInterval(pinging);
      calls.$close(new Error(`The monitor stopped before it could answer: ${reason}`));
      if (!this.running) return;
      this.running = null;
      this.mirror.markStopped(reason);
      this.log.warn(`The monitor stopped (${reason}), and will be restarted.`);
      if (performance.now() - startedAt > LAST_RESTART_MS) this.restartMs = FIRST_RESTART_MS;
      this.restart = setTimeout(() => this.start(), this.restartMs);
      this.restartMs = Math.min(this.restartMs * 2, LAST_RESTART_MS);
    });
  }

  /**
   * Pings the worker, to notice one that is stuck in a read, as on a dead mount. Such a thread
   * neither exits nor can be ended.
   */
  private startPinging(calls: BirpcReturn<WorkerCalls, EditorCalls>): NodeJS.Timeout {
    let missed = 0;
    return setInterval(() => {
      // One missed ping is allowed, since this thread may have stalled itself.
      if (++missed > 2) this.mirror.markUnresponsive(true);
      if (missed === 3) this.log.warn('The monitor is not answering.');
      if (missed > 1) return;
      calls.ping().then(
        () => {
          missed = 0;
          this.mirror.markUnresponsive(false);
        },
        () => undefined,
      );
    }, PING_MS).unref();
  }
}
