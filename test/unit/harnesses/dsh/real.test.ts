import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import type { Fleet } from '../../../../src/core/fleet';
import { revive } from '../../../../src/core/revive/send';
import { ENDLESS_TOOL, hostAt, realDsh } from '../../../support/real-dsh';
import { bundleOf } from '../../../support/bundle';
import { NO_OPERATOR, World } from '../../../support/world';

const SCRIPT = {
  'Work.': ENDLESS_TOOL,
  'Ask.': {
    tool: 'ask_user_question',
    input: { questions: [{ id: 'q', question: 'Which one?' }] },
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
  const { snapshots, steps } = await source.requestHistory!(id);
  expect(snapshots.map(({ reason }) => reason).filter((reason) => reason !== 'change')).toEqual([
    'initial',
    'resume',
  ]);
  expect(steps).toHaveLength(2);
  for (const index of steps.keys())
    expect(dsh.requests).toContain(await source.request!(id, index));

  const { host } = fleet.sources()[0];
  expect(readFileSync(host!.log, 'utf8')).toContain(host!.page!.slice(0, -1));
  await source.stopHost!();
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
  await expect.poll(async () => (await fleet.look(), fleet.sources()[0].host?.page)).toBeTruthy();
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
  const { dsh, fleet } = await setUp();
  const id = await (await dsh.startHost()).begin('Work.');
  await seen(fleet, id).toMatchObject({ ...RUNNING_TOOL, abilities: ['requests', 'stop'] });
  const request = { source: dsh.home, id, text: 'Later.', startedAt: Date.now(), ordinary: true };
  expect(await revive(fleet, request, NO_OPERATOR)).toMatchObject({ kind: 'sent' });
  await fleet.source(dsh.home).stop!(id, fleet.launchFor(dsh.home));
  await seen(fleet, id).toMatchObject({ cause: 'stopped', attention: false, queued: 1 });
}, 180_000);
