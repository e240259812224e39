import { parentPort, workerData } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import pLimit from 'p-limit';
import { familySpend } from '../core/history/family-spend';
import { usageHistory } from '../core/history/usage';
import { Refusal, type Prompter } from '../core/model/harness';
import type { Settings } from '../core/model/settings';
import { diagnose } from '../core/monitor/diagnostics';
import { remoteHarness } from '../core/monitor/discovery-results';
import { Fleet, type AgentRef, type FleetUpdate } from '../core/monitor/fleet';
import { PollScheduler } from '../core/monitor/poll-scheduler';
import { runAction } from '../core/revive/actions';
import { answerAgent } from '../core/revive/answer';
import { findCandidates } from '../core/revive/candidates';
import { endTool } from '../core/revive/end-tool';
import { Journal } from '../core/revive/journal';
import { findLeftovers } from '../core/revive/leftovers';
import { findPending } from '../core/revive/pending';
import { deliveryOf, sendingWarning, sendingNote } from '../core/revive/preview';
import { revive } from '../core/revive/send';
import { Keeper } from '../core/revive/unattended/keeper';
import { allHarnesses, keepNoLastWords } from '../harnesses';
import { errorMessage } from '../system/errors';
import { logTo } from '../system/log';
import { thisMachine } from '../system/machine';
import { MonitorPrices } from './prices';
import type { EditorCalls, WorkerCalls } from './protocol';

/**
 * A large update is sent in pieces of this size, since the editor is blocked while it takes one in.
 */
const AGENTS_PER_MESSAGE = 100;
/** The pause between pieces, in which the editor does its other work. */
const PAUSE_MS = 3;

/** Updates and log lines each stay in order, and a long log delays no update. */
const [updateQueue, logQueue] = [pLimit(1), pLimit(1)];
const machine = thisMachine(
  logTo((level, line) => void logQueue(() => editor.writeLog(level, line))),
);
const initial = workerData as Settings;
if (initial.watcher) keepNoLastWords();
const harnesses = allHarnesses(machine);
const fleet = new Fleet(harnesses, machine, new Journal(machine.env, machine.log), initial, {
  update: (update) => {
    keeper.follow(update);
    void updateQueue(sendUpdate, update);
  },
  wake: () => scheduler.wake(),
});
const prices = new MonitorPrices(initial.prices, machine.log);
const keeper: Keeper = new Keeper(
  fleet,
  initial.watcher,
  (state, withUpdate) => void updateQueue(() => editor.updateKeepAlive(state, withUpdate)),
);
const scheduler: PollScheduler = new PollScheduler(
  fleet,
  () => void keeper.tick(),
  initial.watcher !== null,
);

const editor = createBirpc<EditorCalls, WorkerCalls>(
  {
    configure: (settings) => {
      fleet.configure(settings);
      prices.declare(settings.prices);
      keeper.refresh();
      scheduler.refresh();
    },
    refresh: () => {
      fleet.refreshSources();
      keeper.refresh();
      scheduler.refresh();
    },
    ping: () => undefined,
    keepAlive: (scope, on) => keeper.keepAlive(scope, on),
    pauseRevivals: (paused) => keeper.setPaused(paused),
    setDailyCap: (cap) => keeper.setDailyCap(cap),
    cancelRevival: (agent) => keeper.cancel(agent),
    runAction: (source, request) =>
      runAction(fleet, source, request).finally(() => scheduler.wake()),
    leftovers: (agents) =>
      findLeftovers(
        agents.map((agent) => fleet.agent(agent)),
        fleet,
      ),
    endTool: (agent, confirmed) => endTool(fleet, agent, confirmed),
    inspect: ({ source, id }) => fleet.source(source).history.inspect(id),
    entriesFrom: ({ source, id }, position) =>
      fleet.source(source).history.entriesFrom(id, position),
    olderEntries: ({ source, id }, before) => fleet.source(source).history.olderEntries(id, before),
    usageHistory: (agent) => usageHistory(fleet, agent),
    familySpend: (agent) => familySpend(fleet, agent, prices.list),
    diagnose: () => diagnose(fleet),
    locate: (harness, address) => remoteHarness(harnesses, harness).locate(address),
    logins: (harness) => remoteHarness(harnesses, harness).logins(),
    projects: (remote) => remoteHarness(harnesses, remote.harness).projects(remote),
    log: ({ source, id }) => fleet.source(source).history.log(id),
    revive: (request, revivalId) =>
      revive(fleet, request, prompterFor(request), {
        progress: (interim) => void editor.progress(revivalId, interim),
      }),
    findPending: (ref) =>
      findPending(fleet, ref).then(({ agent, pending }) => ({ agent, pending })),
    answer: (request) => answerAgent(fleet, request, prompterFor(request)),
    sendingNote: (agent) => sendingNote(fleet, agent),
    sendingWarning: (agent) => sendingWarning(fleet, agent),
    findCandidates: (alarms, named, time) => findCandidates(fleet, alarms, named, time),
    delivery: (agent, text, since) => deliveryOf(fleet, agent, text, since),
  },
  {
    post: (data) => parentPort?.postMessage(data),
    on: (receive) => parentPort?.on('message', receive),
    timeout: -1,
  },
);

function prompterFor(agent: AgentRef): Prompter {
  return {
    confirmAttached: async (name, warnings) => {
      if (!(await editor.confirmAttached(name, warnings)))
        throw new Refusal('You chose not to drive it from this window.');
    },
    agree: async ({ question, detail, verb }) =>
      (await editor.choose(`${question} ${detail}`, [verb, 'Cancel'])) === 0,
    waitFor: (turn) =>
      void turn.catch((error: unknown) => editor.reportFailure(errorMessage(error))),
    choose: async (question, options) =>
      editor.choose(question, options, await fleet.recheck(agent)),
  };
}

async function sendUpdate(update: FleetUpdate): Promise<void> {
  let { changed } = update;
  while (changed.length > AGENTS_PER_MESSAGE) {
    await editor.update({
      ...update,
      changed: changed.slice(0, AGENTS_PER_MESSAGE),
      removed: [],
      complete: false,
      more: true,
    });
    changed = changed.slice(AGENTS_PER_MESSAGE);
    await machine.clock.sleep(PAUSE_MS);
  }
  await editor.update({ ...update, changed });
}

scheduler.refresh();
