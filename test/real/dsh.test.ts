import { execFile } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import type { Fleet } from '../../src/core/monitor/fleet';
import { runAction } from '../../src/core/revive/actions';
import { FORMAT, type DshSession } from '../../src/harnesses/dsh/format';
import { LineReader } from '../../src/harnesses/kit/lines';
import { Session } from '../../src/harnesses/kit/session';
import { NO_LOG } from '../../src/system/log';
import { bundleOf } from '../support/bundle';
import { requestsOf } from '../support/dsh';
import { rawFrame } from '../support/frames';
import { ENDLESS_TOOL, hostAt, realDsh } from '../support/real-dsh';
import { HOUR, NO_LAUNCH, World, byName } from '../support/world';

const SCRIPT = {
  'Work.': ENDLESS_TOOL,
  'Ask.': {
    tool: 'ask_user_question',
    input: { questions: [{ id: 'q', question: 'Which one?' }] },
  },
  'Be throttled.': { status: 429 },
  'Name yourself.': {
    tool: 'bash',
    input: { command: 'echo "marker $DSH_SESSION_ID"', description: 'Name' },
  },
  'Have a child name itself.': {
    tool: 'subagent',
    input: { description: 'Namer', prompt: 'Name yourself.', run_in_background: false },
  },
  'Wait for a child.': {
    tool: 'subagent',
    input: { description: 'Worker', prompt: 'Work.', run_in_background: false },
  },
  'Delegate.': {
    tool: 'subagent',
    input: { description: 'Helper', prompt: 'Work.', run_in_background: true },
  },
};

async function setUp() {
  const world = new World().inRealTime();
  const dsh = await realDsh(world.home, SCRIPT);
  Object.assign(world.env, dsh.env);
  const fleet = world.fleet();
  return { world, dsh, fleet };
}

function seen(fleet: Fleet, which: string | ((agent: any) => boolean)) {
  return expect.poll(async () => {
    await fleet.settle();
    return fleet.agents().find(typeof which === 'string' ? ({ id }) => id === which : which);
  });
}

const RUNNING_TOOL = { state: 'working', debt: { shape: 'tool-window' }, attention: false };

test('killed mid-tool, a session is revived through a new host, which is kept for next time', async () => {
  const { world, dsh, fleet } = await setUp();
  const first = await dsh.startHost();
  const [id, other] = [await first.begin('Work.'), await first.begin('Work.')];
  for (const session of [id, other])
    await seen(fleet, session).toMatchObject({ ...RUNNING_TOOL, context: { percent: 5 } });
  await first.kill();
  await seen(fleet, id).toMatchObject({ state: 'stopped', orphan: 'tool-window', cause: 'died' });

  expect(await world.cli('revive', id)).toMatchObject({
    code: 0,
    err: '',
    out: expect.stringContaining('at http://127.0.0.1'),
  });
  await seen(fleet, id).toMatchObject({
    state: 'resting',
    attention: false,
    notes: [expect.stringContaining('Resumed 1 time')],
  });
  const started = dsh.pids();
  expect(await world.cli('revive', other)).toMatchObject({ code: 0 });
  expect(dsh.pids()).toEqual(started);
  await seen(fleet, other).toMatchObject({ state: 'resting' });

  const source = fleet.source(dsh.home);
  const { headers, steps, body } = await requestsOf(fleet, dsh.home, id);
  const reasons = (await headers()).map(({ label }: any) => label.replace(/^\d+\. /, ''));
  expect(reasons.filter((reason: string) => reason !== 'change')).toEqual(['initial', 'resume']);
  expect(steps).toHaveLength(2);
  for (const index of steps.keys())
    expect(dsh.requests).toContain(JSON.stringify(await body(index)));

  const { host } = fleet.sources()[0];
  expect(readFileSync(host!.log, 'utf8')).toContain(host!.page!.slice(0, -1));
  await source.actions!.run({ action: 'stop', agent: null }, NO_LAUNCH);
  expect(dsh.pids()).toEqual([]);
  // Node 22 has a zstd of its own, which is preferred there.
  const cli = [bundleOf('src/cli/main.ts'), 'status', '--json'];
  const { stdout } = await promisify(execFile)(join(dsh.bin, 'node'), cli, { env: world.env });
  expect(JSON.parse(stdout)).toEqual(JSON.parse((await world.cli('status', '--json')).out));
  const history = await (await dsh.startHost()).call('session.history', { sessionId: id });
  expect(JSON.stringify(history)).toContain('interrupted during a tool call');
}, 180_000);

test('with hosts alive no other is started, and the one that has the session open gets the message', async () => {
  const { world, dsh, fleet } = await setUp();
  const hosts = [await dsh.startHost(), await dsh.startHost()];
  const id = await hosts[1].begin('Hello.');
  await seen(fleet, id).toMatchObject({ state: 'resting', hidden: false });
  expect(await world.cli('revive', id, '--message', 'Ask.')).toMatchObject({ code: 0 });
  expect(dsh.pids().sort()).toEqual(hosts.map(({ pid }) => pid).sort());
  await seen(fleet, id).toMatchObject({
    state: 'waiting',
    attention: true,
    orphan: null,
    page: `${hosts[1].url}/`,
  });
  expect(fleet.sources()[0].host).toBeNull();
}, 180_000);

test('a continuable child is revived through its parent', async () => {
  const { world, dsh, fleet } = await setUp();
  const first = await dsh.startHost();
  const parent = await first.begin('Delegate.');
  const isChild = (agent: any) => agent.parent === parent;
  await seen(fleet, isChild).toMatchObject({ ...RUNNING_TOOL, name: 'Helper' });
  await seen(fleet, parent).toMatchObject({ state: 'resting' });
  await first.kill();
  await seen(fleet, isChild).toMatchObject({ orphan: 'tool-window' });
  expect(await world.cli('revive', 'Helper')).toMatchObject({ code: 0, err: '' });
  await seen(fleet, isChild).toMatchObject({ state: 'resting', attention: false });
  await expect.poll(async () => (await fleet.poll(), fleet.sources()[0].host?.page)).toBeTruthy();
  await hostAt(fleet.sources()[0].host!.page!).call('session.history', { sessionId: parent });
}, 180_000);

test('a host whose copy of the session is out of date is not written through', async () => {
  const { world, dsh, fleet } = await setUp();
  const [stale, second] = [await dsh.startHost(), await dsh.startHost()];
  const id = await stale.begin('Hello.');
  await seen(fleet, id).toMatchObject({ state: 'resting', name: 'Scripted task' });
  await second.call('session.prompt', {
    sessionId: id,
    mode: 'queue',
    content: [{ type: 'text', text: 'Work.' }],
  });
  await seen(fleet, id).toMatchObject(RUNNING_TOOL);
  await second.kill();
  expect(await world.cli('revive', id)).toMatchObject({
    code: 1,
    err: expect.stringContaining('out-of-date copy'),
  });
  await seen(fleet, id).toMatchObject({ orphan: 'tool-window', cause: 'died' });
}, 180_000);

test('a running session is stopped through its host, and takes a message meanwhile', async () => {
  const { world, dsh, fleet } = await setUp();
  const id = await (await dsh.startHost()).begin('Work.');
  await seen(fleet, id).toMatchObject({
    ...RUNNING_TOOL,
    actions: [{ id: 'stop' }, { id: 'request-history' }, { id: 'request' }],
  });
  expect(await world.cli('send', id, 'Later.')).toMatchObject({ code: 0 });
  expect(await world.cli('stop', id, '--yes')).toMatchObject({ code: 0 });
  await seen(fleet, id).toMatchObject({ cause: 'stopped', attention: false, queued: 1 });
}, 180_000);

test('a revival under a lasting 429 is reported as failed', async () => {
  const { world, dsh, fleet } = await setUp();
  const first = await dsh.startHost();
  const id = await first.begin('Work.');
  await seen(fleet, id).toMatchObject(RUNNING_TOOL);
  await first.kill();
  const { code, out, err } = await world.cli('revive', id, '--message', 'Be throttled.');
  expect([code, out.includes('Revived')]).toEqual([1, false]);
  expect(err).toContain('Rate limit reached');
  await seen(fleet, id).toMatchObject({ cause: 'provider-error', failure: 'rate-limit' });
  const { fault, changedAt } = fleet.agents()[0];
  expect(fault!.retryAt! - changedAt).toBeCloseTo(HOUR, -4);
}, 180_000);

test("a one-shot child's tools carry its own id, and its death lapses when its parent is revived", async () => {
  const { world, dsh, fleet } = await setUp();
  const first = await dsh.startHost();
  await first.begin('Have a child name itself.');
  await seen(fleet, ({ name }) => name === 'Namer').toMatchObject({ state: 'resting' });
  expect(dsh.requests.join()).toContain(`marker ${byName(fleet).Namer.id}`);

  const parent = await first.begin('Wait for a child.');
  const isWorker = ({ name }: any) => name === 'Worker';
  await seen(fleet, isWorker).toMatchObject(RUNNING_TOOL);
  await first.kill();
  await seen(fleet, isWorker).toMatchObject({ attention: true, revivable: false });
  expect(await world.cli('revive', parent)).toMatchObject({ code: 0 });
  await seen(fleet, isWorker).toMatchObject({ state: 'stopped', attention: false });
}, 180_000);

test('the logs that are said to be beyond a message are the ones that dsh cannot go on with', async () => {
  const { world, dsh, fleet } = await setUp();
  const first = await dsh.startHost();
  const ids = [await first.begin('Work.'), await first.begin('Work.'), await first.begin('Work.')];
  for (const id of ids) await seen(fleet, id).toMatchObject(RUNNING_TOOL);
  await first.kill();
  const [plugin, ignorable, inbox] = ids.map((id) => {
    const session = new Session(
      dirname(fleet.agents().find((agent) => agent.id === id)!.log!),
      FORMAT,
      NO_LOG,
    );
    session.read(Infinity);
    return session;
  });
  const append = ({ file, fold }: DshSession, event: object) => {
    const row = { data: {}, ...event, seq: fold.nextSeq, time: fold.changedAt };
    appendFileSync(file!.path, rawFrame(Buffer.from(`${JSON.stringify(row)}\n`)));
  };
  append(plugin, { type: 'notes/pinned' });
  append(ignorable, { type: 'notes/pinned', ignorable: true });
  append(inbox, {
    type: 'agent/inbox/spliced',
    data: { target: 'next-step', start: 0, inserted: ['Hi.'] },
  });
  for (const session of [plugin, ignorable, inbox]) {
    const revivable = session === ignorable;
    await seen(fleet, session.id).toMatchObject({ cause: 'died', revivable });
    expect((await world.cli('revive', session.id, '--force')).code).toBe(revivable ? 0 : 1);
  }

  // One misframed log makes dsh fail to list any session of its home.
  await fleet.source(dsh.home).actions!.run({ action: 'stop', agent: null }, NO_LAUNCH);
  const lines = [...new LineReader(plugin.file!).batches()].flat().slice(0, -1);
  writeFileSync(plugin.file!.path, rawFrame(Buffer.from(`${lines.join('\n')}\n`)));
  await seen(fleet, plugin.id).toMatchObject({
    unreachable: { remedy: expect.stringContaining('first zstd frame') },
  });
  await expect((await dsh.startHost()).call('session.list', {})).rejects.toThrow();
}, 180_000);

test('a turn that Stop Host cuts off is no death', async () => {
  const { world, dsh, fleet } = await setUp();
  const first = await dsh.startHost();
  const id = await first.begin('Work.');
  await seen(fleet, id).toMatchObject(RUNNING_TOOL);
  await first.kill();
  expect(await world.cli('revive', id, '--message', 'Work.')).toMatchObject({ code: 0 });
  await seen(fleet, id).toMatchObject(RUNNING_TOOL);
  await runAction(fleet, dsh.home, { action: 'stop', agent: null });
  await seen(fleet, id).toMatchObject({ cause: 'stopped', attention: false });
  expect((await world.cli('status')).code).toBe(0);
});
