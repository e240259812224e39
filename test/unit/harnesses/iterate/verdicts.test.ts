import { describe, expect, test } from 'vitest';
import { whyMessageWontHelp } from '../../../../src/core/revive/eligibility';
import { summaryOf } from '../../../../src/core/wording/sentences';
import { deployed } from '../../../support/iterate';
import type { SimulatedAgent } from '../../../support/stand-ins/iterate/agent';
import { NO_LAUNCH } from '../../../support/world';

const QUIET = { orphan: null, cause: null, attention: false };
const noting = (text: string) => expect.arrayContaining([expect.stringContaining(text)]);

function dead(agent: SimulatedAgent) {
  agent.alive = false;
  return agent;
}

function configure(agent: SimulatedAgent, config: object) {
  agent.append('agent/configured', { config });
  return agent;
}

/** Takes a turn by hand up to its open request. */
function requested(agent: SimulatedAgent) {
  dead(agent).message('Go.');
  agent.request();
  return agent;
}

describe('the birth debounce', () => {
  test('a healthy worker releases at once, a slow one holds with a countdown, and neither alarms', async () => {
    const { world, server, pass, poll } = await deployed('A');
    server.spawn('shop', 'healthy', { workerMs: 500, modelMs: 20_000 }).message('Go.');
    server.spawn('shop', 'slow', { workerMs: 40_000 }).message('Go.');
    pass(18);
    const { healthy, slow } = await poll();
    expect(healthy).toMatchObject({ ...QUIET, id: 'shop/agents/healthy', state: 'streaming' });
    expect(slow).toMatchObject({ ...QUIET, state: 'waiting', actions: [{ id: 'release' }] });
    expect(summaryOf(slow, { now: world.clock.now(), quietMinutes: 30 })).toBe(
      'waiting · 42 s left',
    );
    pass(30);
    expect((await poll()).slow).toMatchObject({
      ...QUIET,
      state: 'resting',
      notes: noting('released after 40 s; first request after 40 s'),
    });
    expect((await poll()).slow.notes.join()).not.toContain('platform defaults');
  });

  test('a dead worker is the cause from 90 s, with attention only while a message waits', async () => {
    const { server, fleet, pass, poll } = await deployed('A');
    const first = server.spawn('shop', 'first', { workerMs: Infinity });
    server.spawn('shop', 'second', { workerMs: Infinity }).message('Go.');
    server.spawn('other', 'lone', { workerMs: Infinity });
    pass(89);
    expect(await poll()).toMatchObject({
      first: QUIET,
      second: { ...QUIET, notes: noting('No overrides have healed it yet') },
    });
    expect(fleet.sources()[0].banners).toEqual([]);
    pass(1);
    expect((await poll()).first).toMatchObject({
      cause: 'unreleased',
      attention: false,
      orphan: null,
    });
    expect(fleet.sources()[0].banners).toMatchObject([
      { project: 'shop', detail: expect.stringContaining('config worker') },
    ]);
    first.message('Hello?');
    const waiting = (await poll()).first;
    expect(waiting).toMatchObject({ state: 'waiting', cause: 'unreleased', attention: true });
    expect(whyMessageWontHelp(waiting)).toContain('Release Agent');

    await fleet
      .source(server.address)
      .actions!.run({ action: 'release', agent: 'shop/agents/first' }, NO_LAUNCH);
    pass(2);
    expect((await poll()).first).toMatchObject({ ...QUIET, state: 'resting' });
    expect(fleet.sources()[0].banners).toEqual([]);
  });

  test("an outdated worker's patch is skipped whole, and a later one heals the defaults", async () => {
    const { server, pass, poll } = await deployed('A');
    const agent = server.spawn('shop', 'a', { workerMs: 200_000 });
    configure(agent, { driver: 'agent-headless', llmRequestDebounceMs: 250 }).message('Go.');
    pass(100);
    expect((await poll()).a).toMatchObject({
      cause: 'unreleased',
      words: { text: expect.stringContaining('config.driver is not a known key') },
    });
    pass(101);
    expect((await poll()).a).toMatchObject({
      ...QUIET,
      notes: noting('Later overrides healed it, and replaced its system prompt'),
    });
  });

  test('a first reply that further messages put off says for how long, and how many', async () => {
    const { server, pass, poll } = await deployed('A');
    const agent = server.spawn('shop', 'a', { workerMs: Infinity });
    for (const text of ['One.', 'Two.', 'Three.']) {
      agent.message(text);
      expect((await poll()).a.notes.join()).not.toContain('put off');
      pass(42);
    }
    expect((await poll()).a).toMatchObject({
      state: 'waiting',
      notes: noting('put off for 2 min, since the first of 3 messages. Send no more'),
    });
  });
});

describe.each(['A', 'B'] as const)('generation %s', (generation) => {
  const runScript = (agent: SimulatedAgent) => {
    const executionId = `agent-output:${agent.answer('```js```')}`;
    const { offset } = agent.append('capability-host/script-run-requested', {
      code: 'deploy()',
      executionId,
    });
    return generation === 'A' ? { executionId } : { requestOffset: offset };
  };

  test('a trigger, a request and a script are healthy until they are late', async () => {
    const { server, pass, poll } = await deployed(generation);
    dead(server.spawn('shop', 'trigger')).message('Go.');
    requested(server.spawn('shop', 'request'));
    runScript(requested(server.spawn('shop', 'script')));
    const unreported = requested(server.spawn('shop', 'unreported'));
    unreported.append('capability-host/script-run-settled', {
      ...runScript(unreported),
      settlement: { status: 'succeeded', result: 1 },
    });
    const finished = requested(server.spawn('shop', 'finished'));
    finished.append('capability-host/script-run-settled', {
      ...runScript(finished),
      settlement: { status: 'succeeded' },
    });
    pass(29);
    expect(await poll()).toMatchObject({
      trigger: QUIET,
      request: { ...QUIET, state: 'streaming' },
      script: { state: 'working' },
      unreported: QUIET,
    });
    pass(2);
    expect(await poll()).toMatchObject({
      trigger: { orphan: 'mail', cause: 'died' },
      unreported: { orphan: 'reply' },
      request: QUIET,
      script: QUIET,
    });
    pass(600);
    expect(await poll()).toMatchObject({
      request: { state: 'stopped', orphan: 'mail', cause: 'died' },
      script: { orphan: 'tool-window', debt: { calls: [{ input: 'deploy()' }] } },
      finished: { ...QUIET, state: 'resting' },
    });
  });

  test('retries are healthy, and a dropped turn has its cause', async () => {
    const { server, pass, poll } = await deployed(generation);
    const fail = (agent: SimulatedAgent, errorMessage: string, attempts: number) => {
      for (let attempt = 1; attempt <= attempts; attempt++) {
        const failed = agent.events.findLast(({ type }) =>
          type.endsWith('llm-request-requested'),
        )!.offset;
        agent.settle({ status: 'failed', errorMessage });
        if (attempt < attempts) agent.request(failed);
      }
      if (generation === 'B' && attempts === 3)
        agent.append('agent/paused', { reason: 'failures' });
    };
    fail(requested(server.spawn('shop', 'retrying')), 'overloaded', 2);
    fail(requested(server.spawn('shop', 'refused')), 'HTTP 401', 3);
    requested(server.spawn('shop', 'expired')).settle({ status: 'cancelled', reason: 'expired' });
    pass(31);
    expect(await poll()).toMatchObject({
      retrying: { ...QUIET, state: 'working' },
      refused: { state: 'stopped', orphan: 'mail', cause: 'refused', words: { text: 'HTTP 401' } },
      expired: { orphan: 'mail', cause: 'died' },
    });
    pass(20);
    expect((await poll()).retrying).toMatchObject({ orphan: 'mail', cause: 'provider-error' });
  });

  test('the newest reply outlasts a failure, and each trigger and request is a new run', async () => {
    const { server, poll } = await deployed(generation);
    const agent = requested(server.spawn('shop', 'a'));
    expect((await poll()).a.newestReply).toBeNull();
    const seen = [];
    for (const step of [
      () => agent.answer('One.'),
      () => agent.message('More.'),
      () => agent.request(),
      () => agent.settle({ status: 'failed', errorMessage: 'overloaded' }),
      () => agent.request(agent.message('Again.').offset),
      () => agent.answer('Two.'),
    ]) {
      step();
      seen.push((await poll()).a);
    }
    const first = seen[0].newestReply;
    expect(first).not.toBeNull();
    expect(seen.slice(0, 5).map(({ newestReply }) => newestReply)).toEqual(Array(5).fill(first));
    expect([null, first]).not.toContain(seen[5].newestReply);
    expect(new Set([0, 1, 2, 4].map((step) => seen[step].newestRun)).size).toBe(4);
  });

  test('the time to come back counts from the failure, by our own clock', async () => {
    const { world, server, pass, poll } = await deployed(generation, -3_600_000);
    const agent = requested(server.spawn('shop', 'a'));
    const failedAt = world.clock.now();
    agent.settle({ status: 'failed', errorMessage: '429 Rate limit reached. Try again in 5m.' });
    pass(10);
    agent.append('agent/summary-updated', { activity: 'waiting' });
    pass(60);
    const { fault } = (await poll()).a;
    expect(fault).toMatchObject({ failure: 'rate-limit' });
    // The server's clock is known to a second.
    expect(Math.abs(fault!.retryAt! - failedAt - 300_000)).toBeLessThan(1000);
  });

  test('duplicate requests, silent items and the leftover headless subscription change nothing', async () => {
    const { server, pass, poll } = await deployed(generation);
    const agent = requested(server.spawn('shop', 'a'));
    agent.append('agent/llm-request-requested', { expiresAt: 1 });
    agent.answer('Done.', 31_000);
    agent.append('agent/llm-request-requested', { expiresAt: 1 });
    agent.append('agents/context-added', {
      role: 'developer',
      content: 'FYI',
      llmRequestPolicy: { behaviour: 'dont-trigger-request' },
    });
    const late = dead(server.spawn('shop', 'late'));
    late.message('Go.');
    for (const stream of [agent, late]) {
      stream.append('stream/error-occurred', { message: 'processor agent-headless is not known' });
      stream.append('stream/subscription-delivery-halted', {
        name: 'agent-headless',
        reason: 'failed',
      });
    }
    pass(700);
    expect(await poll()).toMatchObject({
      a: {
        ...QUIET,
        state: 'resting',
        context: { tokens: 31_000, window: 128_000, percent: 25, compactAt: 50, due: false },
      },
      late: { orphan: 'mail', words: null },
    });
  });

  test('a report of no tokens leaves the last figure standing', async () => {
    const { server, poll } = await deployed(generation);
    const agent = server.spawn('shop', 'a');
    for (const inputTokens of [64_000, 0])
      agent.append('agent/token-usage-reported', { inputTokens, maxContextTokens: 128_000 });
    expect((await poll()).a.context).toMatchObject({ tokens: 64_000, percent: 50 });
  });

  test("the loop's own pause waits on a person, and a message that it ignores is late", async () => {
    const { server, pass, poll } = await deployed(generation);
    const agent = requested(server.spawn('shop', 'a'));
    agent.answer('Next.');
    const { offset } = agent.append('agents/context-added', {
      role: 'developer',
      content: '1',
      actor: { type: 'script' },
    });
    agent.append('agent/paused', { triggerOffset: offset, reason: 'autonomous turn limit' });
    pass(100);
    const paused = (await poll()).a;
    expect(paused).toMatchObject({ state: 'waiting', orphan: null, attention: true });
    expect(whyMessageWontHelp(paused)).toBeNull();
    agent.message('Go on.');
    pass(31);
    expect((await poll()).a.orphan).toBe('mail');
  });

  test('a child nests under the nearest listed agent above it', async () => {
    const { server, poll } = await deployed(generation);
    server.spawn('shop', 'lead', { title: 'Lead' });
    server.spawn('shop', 'lead/jobs/one');
    expect((await poll())['lead/jobs/one'].parent).toBe('shop/agents/lead');
  });
});

test('with parsing off, a reply that nobody takes is uninterpreted', async () => {
  const { server, pass, poll } = await deployed('A');
  const unparsed = (name: string) =>
    configure(server.spawn('shop', name), { interpretResponses: false });
  unparsed('taken').message('Go.');
  requested(unparsed('dropped')).answer('<run/>');
  const keyed = requested(unparsed('keyed'));
  keyed.append('agents/context-added', { role: 'system', key: `note@${keyed.answer('<run/>')}` });
  pass(29);
  expect((await poll()).dropped).toMatchObject(QUIET);
  pass(5);
  expect(await poll()).toMatchObject({
    taken: QUIET,
    keyed: QUIET,
    dropped: { cause: 'uninterpreted', orphan: null, attention: true },
  });
});

test('an agent that is probably compacting is not late until the expiry', async () => {
  const { server, pass, poll } = await deployed('A');
  const agent = configure(server.spawn('shop', 'a'), {
    compactionTriggerFraction: 0.75,
    llmRequestRetryPolicy: { maxAttempts: 5 },
  });
  configure(agent, { llmRequestRetryPolicy: { backoffBaseMs: 1 } });
  requested(agent).answer('Done.', 95_000);
  agent.message('More.');
  pass(590);
  const { a } = await poll();
  expect(a).toMatchObject({
    ...QUIET,
    state: 'working',
    notes: noting('probably compacting'),
    context: { compactAt: 75, due: true },
  });
  expect(a.notes).toEqual(noting('5 attempts'));
  pass(20);
  expect((await poll()).a.orphan).toBe('mail');
});

test('B drops an unknown config key alone, and opens only the request for the newest trigger', async () => {
  const { server, pass, poll } = await deployed('B');
  const agent = dead(configure(server.spawn('shop', 'a'), { driver: 'x', maxAutonomousTurns: 7 }));
  const { offset } = agent.message('One.');
  agent.message('Two.');
  agent.request(offset);
  pass(31);
  expect((await poll()).a).toMatchObject({ orphan: 'mail', notes: noting('7 autonomous turns') });
});

test("lateness goes by the server's clock", async () => {
  const { server, pass, poll } = await deployed('A', -3_600_000);
  dead(server.spawn('shop', 'a')).message('Go.');
  pass(20);
  expect((await poll()).a).toMatchObject(QUIET);
  pass(15);
  expect((await poll()).a.orphan).toBe('mail');
});

test('a release gives the processor its full grace', async () => {
  const { server, pass, poll } = await deployed('A');
  dead(server.spawn('shop', 'a', { workerMs: 47_000 })).message('Go.');
  pass(75);
  expect((await poll()).a).toMatchObject(QUIET);
  pass(5);
  expect((await poll()).a.orphan).toBe('mail');
});

test("a parent's message waits like any other, and a halted subscription outranks other advice", async () => {
  const { server, pass, poll } = await deployed('A');
  const child = dead(server.spawn('shop', 'a', { workerMs: Infinity }));
  pass(100);
  child.append('agents/context-added', {
    role: 'developer',
    content: 'Go.',
    actor: { type: 'agent' },
  });
  expect((await poll()).a).toMatchObject({ cause: 'unreleased', attention: true });
  pass(100);
  expect(whyMessageWontHelp((await poll()).a)).toBeNull();
  child.append('stream/subscription-delivery-halted', { name: 'agent', reason: 'failed' });
  expect(whyMessageWontHelp((await poll()).a)).toContain('resumeSubscription');
});

test("in B a person's own script is not the agent's debt", async () => {
  const { server, pass, poll } = await deployed('B');
  const agent = requested(server.spawn('shop', 'a'));
  agent.answer('Done.');
  pass(60);
  const { offset } = agent.append('itx/run-requested', { code: '1 + 1' });
  agent.append('itx/run-settled', {
    requestOffset: offset,
    settlement: { status: 'succeeded', result: 2 },
  });
  pass(60);
  expect((await poll()).a).toMatchObject(QUIET);
});

test('a jump of our own clock makes nothing late', async () => {
  const { world, server, fleet, poll } = await deployed('A');
  requested(server.spawn('shop', 'a'));
  await poll();
  world.clock.jump(5 * 3_600_000);
  await fleet.settle();
  expect(fleet.agents()).toMatchObject([{ ...QUIET, state: 'streaming' }]);
});

describe("B's gate on another agent's messages", () => {
  const gate = (content: string) => content.startsWith('Now');
  const decline = (agent: SimulatedAgent, { offset }: { offset: number }) =>
    agent.append('agent/input-gated', { inputOffset: offset, wake: false });

  test('a declined message is owed nothing, and the decision arrives live', async () => {
    const { server, fleet, pass, poll } = await deployed('B');
    const agent = server.spawn('shop', 'a', { gate });
    agent.message('Go.');
    pass(5);
    agent.message('For later.', '/agents/chief');
    agent.message('This too.', '/agents/chief');
    expect((await poll()).a.queued).toBe(2);
    pass(1);
    await expect.poll(async () => (await fleet.poll(), fleet.agents()[0].queued)).toBe(0);
    pass(700);
    expect((await poll()).a).toMatchObject({ ...QUIET, state: 'resting' });
    agent.message('Now, please.', '/agents/chief');
    pass(0.5);
    expect((await poll()).a.state).toBe('streaming');
  });

  test('it hides nothing else that is owed', async () => {
    const { server, pass, poll } = await deployed('B');
    const [person, undecided, woken] = ['person', 'undecided', 'woken'].map((name) =>
      dead(server.spawn('shop', name)),
    );
    person.message('Go.');
    undecided.message('First.', '/agents/chief');
    const { offset } = woken.message('Now.', '/agents/chief');
    woken.append('agent/input-gated', { inputOffset: offset, wake: true });
    const [expired, retrying] = ['expired', 'retrying'].map((name) =>
      requested(server.spawn('shop', name)),
    );
    expired.settle({ status: 'cancelled', reason: 'expired' });
    retrying.settle({ status: 'failed', errorMessage: 'overloaded' });
    for (const agent of [person, undecided, woken, expired, retrying])
      decline(agent, agent.message('For later.', '/agents/chief'));
    pass(60);
    const orphan = { orphan: 'mail' };
    expect(await poll()).toMatchObject({
      person: orphan,
      undecided: orphan,
      woken: orphan,
      expired: orphan,
      retrying: orphan,
    });
  });
});

test("in B a script shows as the model's own code, without its wrapper", async () => {
  const { server, fleet, pass, poll } = await deployed('B');
  const agent = requested(server.spawn('shop', 'a'));
  const code = 'async (itx) => itx.deploy()';
  agent.answer('Deploying.');
  agent.runWrapped(code);
  pass(700);
  expect((await poll()).a.debt).toMatchObject({ calls: [{ input: code }] });
  const source = fleet.source(server.address);
  for (const view of [
    await source.history.inspect('shop/agents/a'),
    await source.history.log('shop/agents/a'),
  ]) {
    expect(JSON.stringify(view)).toContain(code);
    expect(JSON.stringify(view)).not.toContain('results');
  }
});
