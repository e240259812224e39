import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shouldBeTold } from '../../src/core/alarms/urgency';
import type { Failure, Observation } from '../../src/core/model/vocabulary';
import { MINUTE, Night, SECOND, STEPS, type Message } from '../support/night';
import { fraction } from '../support/properties';
import { HOUR } from '../support/world';

const DAY = 24 * HOUR;
const DAILY_CAP = 35;
const PROVIDERS = ['alpha', 'beta'];
const ROOTS = Array.from({ length: 16 }, (_, index) => `agent ${index}`);

/** Seven days of faults, with an account of them that is kept apart from Foundling's. */
class Week {
  readonly night = new Night();
  /** The agents that the policy must leave alone just now. */
  readonly spared = new Set<string>();
  readonly outages = new Map<string, number>();
  /** How many more revivals of an agent end in its death. */
  readonly crashes = new Map<string, number>();
  /** When each agent was last given a clean slate, after being given up on. */
  readonly forgivenAt = new Map<string, number[]>();
  readonly wrongs: string[] = [];
  readonly reached = new Set<string>();
  private readonly numbers: Iterator<number>;

  constructor(seed: number) {
    this.numbers = fc.sample(fraction, { seed, numRuns: 200_000 })[Symbol.iterator]();
    const { night } = this;
    ROOTS.forEach((id, index) => {
      const model = `${PROVIDERS[index % 2]}-1`;
      const usage = { model, tokens: 1, window: 2, compactAt: null };
      night.put(id, { usage });
      night.put(`${id} sub`, { usage, parent: id, relay: { root: id, reference: 'sub' } });
    });
    night.model = (id) => this.model(id);
    const receive = night.receive.bind(night);
    night.receive = (id, text) => {
      if (this.spared.has(id)) this.wrongs.push(`${id} was spared, and was written to`);
      receive(id, text);
    };
  }

  random(): number {
    return this.numbers.next().value * 0.999;
  }

  pick<T>(choices: readonly T[]) {
    return choices[Math.floor(this.random() * choices.length)];
  }

  async startMonitor(isWatcher: boolean) {
    const watcher = isWatcher ? { revivesAll: false, dryRun: false } : null;
    const monitor = await this.night.start({ watcher });
    monitor.mirror.onChange(() => {
      for (const decision of monitor.mirror.keepAlive.decisions.values())
        if (decision.kind !== 'send') this.reached.add(`${decision.kind} ${decision.reason}`);
    });
    monitor.diesAt = (step) => {
      if (this.random() >= (step === 'poll' ? 0.002 : 0.04)) return false;
      this.reached.add(`killed at ${step}`);
      this.night.after(this.random() * 5 * MINUTE, () => this.startMonitor(isWatcher));
      return true;
    };
    return monitor;
  }

  /** Plays one fault on a family that is at rest. */
  strike() {
    const { night } = this;
    const id = this.pick(ROOTS);
    if (![id, `${id} sub`].every((member) => this.agent(member).endedCleanly)) return;
    const now = night.clock.now();
    const spare = (facts: Partial<Observation>) => (this.spared.add(id), night.kill(id, facts));
    const failure = (kind: Failure) => ({
      fault: { cause: 'provider-error', failure: kind } as const,
    });
    this.pick([
      () => night.kill(id),
      () => night.kill(id),
      () => night.killInCall(id, 'make'),
      () => (night.kill(id), night.kill(`${id} sub`)),
      () => (this.crashes.set(id, 1 + Math.floor(this.random() * 5)), night.kill(id)),
      () => night.fail(id, 'rate-limit', now + this.random() * MINUTE),
      () => night.fail(id, 'usage-limit', now + this.random() * 5 * HOUR),
      () => this.beginOutage(id),
      () =>
        spare(this.pick([{ fault: { cause: 'stopped' } }, failure('credit'), { hidden: true }])),
      () => (night.cautions.set(id, [this.pick(['superseded', 'maybe-closed'])]), spare({})),
    ])();
  }

  /** The person looks in, and finishes by hand what is not being handled. That must have been told. */
  visit() {
    const { night } = this;
    const [monitor] = night.monitors;
    for (const [id, { endedCleanly, driver, changedAt }] of monitor ? night.agents : []) {
      if (endedCleanly || driver.kind === 'alive' || night.clock.now() - changedAt < HOUR) continue;
      const decision = monitor.decision(id);
      if (decision?.kind === 'wait' || decision?.kind === 'send') continue;
      const isQuietByRight = this.agent(id).hidden || this.agent(id).fault?.cause === 'stopped';
      if (!isQuietByRight && !shouldBeTold(monitor.agent(id)))
        this.wrongs.push(`${id} lies untold`);
      if (decision?.kind === 'gave-up')
        this.forgivenAt.set(id, [...(this.forgivenAt.get(id) ?? []), night.clock.now()]);
      for (const notes of [this.spared, this.crashes, night.cautions]) notes.delete(id);
      night.put(id, { hidden: false });
      night.finish(id);
    }
  }

  agent(id: string) {
    return this.night.agents.get(id)!;
  }

  private providerOf(id: string) {
    return this.agent(id).usage.model!;
  }

  beginOutage(first: string, hours = this.random() / 2) {
    const isDown = (this.outages.get(this.providerOf(first)) ?? 0) > this.night.clock.now();
    if (!isDown) this.outages.set(this.providerOf(first), this.night.clock.now() + hours * HOUR);
    for (const id of ROOTS.filter((one) => this.providerOf(one) === this.providerOf(first)))
      if (id === first || (this.agent(id).endedCleanly && this.random() < 0.25))
        this.night.fail(id, 'outage');
  }

  private model(id: string) {
    const { night } = this;
    const crashes = this.crashes.get(id) ?? 0;
    if ((this.outages.get(this.providerOf(id)) ?? 0) > night.clock.now())
      return night.fail(id, 'outage');
    night.answer(id);
    this.crashes.set(id, Math.max(0, crashes - 1));
    night.after((2 + this.random() * 20) * SECOND, () => {
      if (crashes > 0) return night.killInCall(id, `step ${crashes % 3}`);
      if (!this.agent(`${id} sub`).endedCleanly && this.random() < 0.7) night.finish(`${id} sub`);
      night.finish(id);
    });
  }
}

/** The most messages that fall within any span of this length. */
function peak(messages: readonly Message[], spanMs: number) {
  const within = (from: number) => messages.filter(({ at }) => at >= from && at < from + spanMs);
  return Math.max(0, ...messages.map(({ at }) => within(at).length));
}

test('a week of faults, with watchers killed at every step, does no harm and leaves nobody untold', async () => {
  const week = new Week(Number(process.env.FOUNDLING_SEED ?? 1));
  const { night } = week;
  const { keeper } = await week.startMonitor(false);
  await keeper.keepAlive(night.scope(), true);
  await keeper.setDailyCap(DAILY_CAP);
  await week.startMonitor(false);
  await week.startMonitor(true);
  week.beginOutage(ROOTS[0], 14);
  for (let hour = 0; hour < 7 * 24; hour++) {
    for (let faults = week.pick([0, 0, 0, 1, 1, 2, 6]); faults > 0; faults--) week.strike();
    await night.pass(HOUR);
    if (hour % 8 === 7) week.visit();
  }
  for (const monitor of night.monitors) monitor.diesAt = () => false;
  for (let day = 0; day < 2; day++) {
    await night.pass(DAY);
    week.visit();
  }

  const { messages } = night;
  expect(messages.length).toBeGreaterThan(80);
  expect(week.wrongs).toEqual([]);
  expect([...night.agents.values()].filter(({ endedCleanly }) => !endedCleanly)).toEqual([]);
  // Each message found its agent dead, and in a state that no other message had found.
  expect(messages.filter(({ before }) => before.driver.kind !== 'gone')).toEqual([]);
  expect(new Set(messages.map(({ before }) => before)).size).toBe(messages.length);
  expect(messages.filter(({ at, before }) => at < (before.fault?.retryAt ?? 0))).toEqual([]);
  expect(peak(messages, DAY)).toBeLessThanOrEqual(DAILY_CAP);
  expect(peak(messages, SECOND)).toBeLessThanOrEqual(3);
  for (const id of ROOTS) {
    const counted = messages.filter(
      (one) => one.id === id && !one.before.endedCleanly && one.before.fault?.failure !== 'outage',
    );
    [0, ...(week.forgivenAt.get(id) ?? [])].forEach((from, index, starts) => {
      const run = counted.filter(({ at }) => at >= from && at < (starts[index + 1] ?? Infinity));
      expect(peak(run, HOUR)).toBeLessThanOrEqual(3);
      expect(peak(run, DAY)).toBeLessThanOrEqual(6);
    });
  }
  expect([...week.reached]).toEqual(
    expect.arrayContaining([
      'skip daily-cap',
      'wait provider',
      'wait slot',
      ...STEPS.map((step) => `killed at ${step}`),
      ...['hourly-limit', 'long-outage', 'left-by-root', 'withheld'].map((why) => `gave-up ${why}`),
    ]),
  );
}, 600_000);
