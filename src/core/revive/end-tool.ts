/** Ends the processes that an interrupted call left running, once the person has seen each of them. */

import { pollUntil } from '../../system/clock';
import { errorCode } from '../../system/errors';
import { isRunning } from '../../system/processes';
import { Refusal } from '../model/harness';
import type { ToolEnding } from '../model/outcome';
import { isProven, type LeftoverProcess } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';
import { GONE } from '../wording/sentences';
import { findLeftovers } from './leftovers';

/** How long the processes have to exit after each signal. */
const WAIT_MS = { SIGTERM: 3000, SIGKILL: 2000 };

/** Signals none but the `confirmed`, and only those of them that are still the agent's leftovers. */
export async function endTool(
  fleet: Fleet,
  ref: AgentRef,
  confirmed: readonly LeftoverProcess[],
): Promise<ToolEnding> {
  fleet.requireTrust();
  const { processes, clock, log } = fleet.machine;
  const agent = await fleet.confirm(ref);
  if (!agent) throw new Refusal(GONE);
  const isSame = async ({ pid, stamp }: LeftoverProcess): Promise<boolean> =>
    stamp !== undefined && (await processes.startStampOf(pid)) === stamp && isRunning(pid);
  // Each search builds on the last, so that a child is still known once its parent has ended.
  let found = confirmed;
  const searchAgain = async (): Promise<readonly LeftoverProcess[]> =>
    (found = (await findLeftovers([agent], fleet, found)).flat().filter(isProven));

  const sent = new Map<number, keyof typeof WAIT_MS | 'refused'>();
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    const signalled: number[] = [];
    // Parents come first, or a shell would go on to its next command.
    for (const one of await searchAgain()) {
      if (!includes(confirmed, one) || !(await isSame(one))) continue;
      log.info(`Sending ${signal} to process ${one.pid}, a leftover tool of ${agent.key}.`);
      try {
        process.kill(one.pid, signal);
        sent.set(one.pid, signal);
        signalled.push(one.pid);
      } catch (error) {
        if (errorCode(error) !== 'ESRCH') sent.set(one.pid, 'refused');
      }
    }
    await pollUntil(clock, WAIT_MS[signal], () => !signalled.some(isRunning));
  }

  const fates: ToolEnding['fates'] = [];
  for (const one of confirmed) {
    const last = sent.get(one.pid) ?? 'none';
    fates.push({ ...one, fate: ((await isSame(one)) ? IF_RUNNING : IF_GONE)[last] });
  }
  return { fates, newcomers: (await searchAgain()).filter((one) => !includes(confirmed, one)) };
}

/** A process's fate, by the last signal that it was sent. */
const IF_GONE = { none: 'gone', refused: 'gone', SIGTERM: 'ended', SIGKILL: 'killed' } as const;
const IF_RUNNING = {
  none: 'spared',
  refused: 'forbidden',
  SIGTERM: 'survived',
  SIGKILL: 'survived',
} as const;

function includes(list: readonly LeftoverProcess[], { pid, stamp }: LeftoverProcess): boolean {
  return list.some((one) => one.pid === pid && one.stamp === stamp);
}
