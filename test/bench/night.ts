/** A night's faults in a quarter of an hour, under two real watchers that are themselves killed. */

import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { StoredChoices } from '../../src/core/revive/unattended/choices';
import { report, spread, until } from './measure';
import { NightAgent, TASK, type FaultKind } from './night-agent';
import { installCodex, type Message } from './night-codex';
import { startWatch } from './watch-command';

const SEED = Number(process.env.NIGHT_SEED ?? 1);
const AGENTS = 200;
const PROJECTS = 40;
/** How many times each kind of fault strikes, and how many agents at once. They come to 500 faults. */
const BLOWS: [kind: FaultKind, times: number, agents: number][] = [
  ['kill', 420, 1],
  ['rate limit', 25, 1],
  ['outage', 3, 10],
  ['usage limit', 4, 5],
  ['crash loop', 5, 1],
];
/** Eight hours go by in this time. Any faster, and revivals queue for their three slots. */
const NIGHT_MS = 15 * 60_000;
/** The longest wait for the last revivals. */
const DAWN_MS = 90_000;
const WATCHER_KILL_MS = 60_000;
const LAST_TURNS_MS = 10_000;
const WATCHER_DOWN_MS = 2000;

interface WatchEvent {
  time: string;
  event: string;
  reason?: string;
  agent?: { id: string };
}

export async function night(home: string) {
  await new StoredChoices({ HOME: home }).setDailyCap(1000);
  const agents = Array.from(
    { length: AGENTS },
    (_, index) =>
      new NightAgent(home, join(home, `project-${index % PROJECTS}`), (id) => codex.run(id, TASK)),
  );
  const codex = installCodex(home, ({ id, text }, pid) => {
    void agents.find((agent) => agent.id === id)!.drive(pid, text);
  });
  const events: WatchEvent[] = [];
  const start = () =>
    startWatch(home, ['--revive', '--json'], (line) => events.push(JSON.parse(line)));
  const watchers: ReturnType<typeof start>[] = [];
  try {
    for (const { id } of agents) codex.run(id, TASK);
    await until(() => agents.every(({ isAtWork }) => isAtWork));
    watchers.push(start(), start());
    await until(() => events.filter(({ event }) => event === 'ready').length === 2);
    await Promise.all([strike(agents), killInTurn(watchers, start)]);
    const dawn = Date.now() + DAWN_MS;
    const isSettled = (agent: NightAgent) => agent.isAtWork || toldOf(agent, events, ['gave-up']);
    await until(() => agents.every(isSettled) || Date.now() > dawn);
    tally(agents, codex.messages(), events);
  } finally {
    await Promise.all(watchers.map((watcher) => watcher.kill('SIGTERM')));
    // Turns that are under way still write to their logs.
    await sleep(LAST_TURNS_MS);
    codex.close();
  }
}

function shuffled<T>(items: T[]) {
  const order = fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: items.length });
  return [...items.keys()].sort((a, b) => order[a] - order[b]).map((index) => items[index]);
}

/** Deals the blows at an even pace, to the agents at work in turn. */
async function strike(agents: NightAgent[]) {
  const blows = shuffled(
    BLOWS.flatMap(([kind, times, size]) => Array.from({ length: times }, () => ({ kind, size }))),
  );
  const queue = shuffled(agents);
  for (const { kind, size } of blows) {
    for (let struck = 0; struck < size; struck++) {
      await until(() => queue.some(({ isAtWork }) => isAtWork));
      const next = queue.findIndex(({ isAtWork }) => isAtWork);
      queue[next].strike(kind);
      queue.push(...queue.splice(next, 1));
    }
    await sleep(NIGHT_MS / blows.length);
  }
}

async function killInTurn<Watcher extends ReturnType<typeof startWatch>>(
  watchers: Watcher[],
  start: () => Watcher,
) {
  for (let kill = 1; kill < NIGHT_MS / WATCHER_KILL_MS; kill++) {
    await sleep(WATCHER_KILL_MS - WATCHER_DOWN_MS);
    await watchers.shift()!.kill('SIGKILL');
    await sleep(WATCHER_DOWN_MS);
    watchers.push(start());
  }
}

/** Whether a watcher printed one of these events for the agent since its open fault began. */
function toldOf({ id, openFault }: NightAgent, events: WatchEvent[], names: string[]) {
  return events.some(
    ({ time, event, agent }) =>
      agent?.id === id && names.includes(event) && Date.parse(time) >= (openFault?.at ?? Infinity),
  );
}

function tally(agents: NightAgent[], messages: Message[], events: WatchEvent[]) {
  const faults = agents.flatMap((agent) => agent.faults);
  const delays = (kind?: FaultKind) =>
    faults
      .filter((fault) => fault.runningAt !== undefined && (kind ?? fault.kind) === fault.kind)
      .map(({ at, runningAt }) => runningAt! - at);
  report(`Faults, with seed ${SEED}`, String(faults.length));
  report('Load average of the last five minutes', loadavg()[1].toFixed(1));
  report('Death to running again (ms)', spread(delays()));
  for (const [kind] of BLOWS)
    if (kind !== 'crash loop') report(`  after each ${kind}`, spread(delays(kind)));

  const revivals = messages.filter(({ text }) => text !== TASK);
  let [doubled, early] = [0, 0];
  for (const { id, deaths, faults } of agents) {
    const times = revivals.filter((message) => message.id === id).map(({ at }) => at);
    const answered = new Set(times.flatMap((at) => deaths.findLast((died) => died < at) ?? []));
    doubled += times.length - answered.size;
    const limits = faults.filter(({ kind }) => kind === 'usage limit');
    early += times.filter((time) => limits.some((it) => it.at < time && time < it.clearsAt)).length;
  }
  report('Messages from the watchers', String(revivals.length));
  report('  doubled, or sent to an agent that had not died', String(doubled));
  report("  sent before a usage limit's reset", String(early));

  const dead = agents.filter(({ openFault }) => openFault);
  const kindsOf = (some: NightAgent[]) =>
    `${some.length} (${some.map(({ openFault }) => openFault!.kind).join(', ') || 'none'})`;
  report('Agents left dead', kindsOf(dead));
  const reasons = events.flatMap(({ event, reason }) => (event === 'gave-up' ? [reason] : []));
  report('  reasons for giving up', [...new Set(reasons)].join(', '));
  const untold = (names: string[]) => dead.filter((agent) => !toldOf(agent, events, names));
  report('  with no gave-up event', kindsOf(untold(['gave-up'])));
  report('  unreported', kindsOf(untold(['alarm', 'revive-failed', 'gave-up'])));
}
