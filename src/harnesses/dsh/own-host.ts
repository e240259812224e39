import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../core/model/harness';
import type { Host } from '../../core/model/vocabulary';
import { nonBlankLines } from '../../core/wording/text';
import { fileNameFor } from '../../system/claim';
import { pollUntil } from '../../system/clock';
import { changeTokenOfPaths, ifReadable } from '../../system/files';
import { asCount, parseObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { homeOf, stateDirectory } from '../../system/paths';
import { isRunning } from '../../system/processes';
import { readTail, readText } from '../../system/read';
import { startDetached } from '../kit/programs';
import { lastWords } from '../kit/quote';
import { findProcesses, pageOf, askProcesses, type DshProcesses, type WebHost } from './hosts';
import type { Layout } from './layout';
import type { DshProgram } from './program';

const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 15_000;
const POLL_MS = 250;

/** The web host that Foundling starts for a home that has none. It outlives the window. */
export class OwnHost {
  readonly log: string;
  private readonly record: string;
  private token = '-';

  constructor(
    private readonly layout: Layout,
    private readonly machine: Machine,
  ) {
    const base = join(stateDirectory(machine.env), 'dsh-hosts', fileNameFor(layout.location));
    this.log = `${base}.log`;
    this.record = `${base}.json`;
  }

  /** Whether any window or command has started or stopped a host since the last call. */
  hasChanged(): boolean {
    const before = this.token;
    this.token = changeTokenOfPaths([this.record]);
    return this.token !== before;
  }

  /** Returns the recorded host, if its pid is still that of a dsh on this home. */
  status({ hosts, pids }: DshProcesses): Host | null {
    const pid = pids.length > 0 ? this.recordedPid() : null;
    if (pid === null || !pids.includes(pid)) return null;
    const host = hosts.find((candidate) => candidate.pid === pid);
    return { pid, page: host ? pageOf(host.address) : null, log: this.log };
  }

  async start({ path, env }: DshProgram): Promise<WebHost> {
    const { clock } = this.machine;
    const args = ['web', '--no-open', '--port', '0'];
    const child = await startDetached(path, args, { env, cwd: homeOf(env), log: this.log });
    const deadline = clock.now() + START_TIMEOUT_MS;
    let uncertainty;
    while (child.exitCode === null && child.signalCode === null && clock.now() < deadline) {
      await clock.sleep(POLL_MS);
      // A wrapper script may run the host as its child, so its own id would not do.
      const {
        hosts: [host],
        uncertainties,
      } = await askProcesses(this.layout, this.machine);
      [uncertainty] = uncertainties;
      if (!host) continue;
      writeFileSync(this.record, JSON.stringify({ version: 1, pid: host.pid }));
      this.machine.log.info(`Started a dsh host, process ${host.pid}, on ${this.layout.location}.`);
      return host;
    }
    child.kill();
    if (uncertainty)
      throw new Refusal(`The dsh host started, but ${uncertainty.why}. Its log is ${this.log}.`);
    const log = ifReadable(() => readTail(this.log, 8192))?.text ?? '';
    const words = nonBlankLines(log).findLast((line) => /^\w*Error\b/.test(line)) ?? lastWords(log);
    throw new Refusal(
      `The dsh host did not start. Its log is ${this.log}, and says: ${words || 'nothing'}`,
    );
  }

  async stop(): Promise<void> {
    const { clock } = this.machine;
    const pid = this.recordedPid();
    if (
      pid === null ||
      !(await findProcesses(this.layout, this.machine, true)).some((found) => found.pid === pid)
    ) {
      throw new Refusal('No host that Foundling started is running on this home.');
    }
    process.kill(pid, 'SIGTERM');
    const stopped = await pollUntil(clock, STOP_TIMEOUT_MS, () => !isRunning(pid));
    if (!stopped)
      throw new Refusal(`The host, process ${pid}, was asked to stop and is still running.`);
    rmSync(this.record, { force: true });
  }

  private recordedPid(): number | null {
    return asCount(parseObject(ifReadable(() => readText(this.record))?.text ?? '').pid);
  }
}
