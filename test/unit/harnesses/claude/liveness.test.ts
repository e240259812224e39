import { spawn } from 'node:child_process';
import { readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { processTableFor } from '../../../../src/system/processes';
import { untilAsleep } from '../../../support/asleep';
import { BASH, ClaudeWorld } from '../../../support/claude';
import { settleFiles } from '../../../support/settle-files';
import { HOUR, idleProcess } from '../../../support/world';

const DEAD = { uncertain: false, orphan: 'tool-window', cause: 'died', attention: true };
const WORKING = { state: 'working', uncertain: false, orphan: null, attention: false };
const UNCERTAIN = { uncertain: true, orphan: null, attention: false };
const QUIET = { driver: { kind: 'gone' }, orphan: null, cause: null, attention: false };

function inATool(fields: object = {}) {
  const world = new ClaudeWorld();
  return { world, session: world.session('a', { fields }).reply({ calls: [BASH] }) };
}

test('a killed driver leaves its entry, and the session alarms until another opens it', async () => {
  const { world, session } = inATool();
  const first = await world.hold(session);
  const poll = await world.watch();
  expect((await poll(5000)).a).toMatchObject({ ...WORKING, driver: { pid: first.pid } });
  await first.kill();
  await poll(500);
  expect((await poll(600)).a).toMatchObject(DEAD);
  const second = await world.hold(session);
  expect((await poll(500)).a).toMatchObject({ ...WORKING, driver: { pid: second.pid } });
  second.update({ sessionId: 'after-clear' });
  await poll(500);
  expect((await poll(600)).a).toMatchObject(DEAD);
});

test.each<[string, object, object]>([
  ['a reused pid', { procStart: '1' }, DEAD],
  ['another PID namespace', { pidDomain: 'linux:0:pid:[1]' }, UNCERTAIN],
  ["a start time in another system's form", { procStart: 'Mon Jan  4 10:00:00 2027' }, UNCERTAIN],
  ['a spare', { spare: true }, DEAD],
  ['a parked process', { parkedJobId: 'abcd1234' }, DEAD],
  ['no status yet', { status: undefined }, WORKING],
  [
    'no procStart, of a process that is older',
    { procStart: undefined, startedAt: Date.now() + HOUR },
    WORKING,
  ],
  [
    'no procStart, of a process that is newer',
    { procStart: undefined, startedAt: Date.now() - HOUR },
    DEAD,
  ],
  ['idle', { status: 'idle' }, QUIET],
  ['a background command', { status: 'shell' }, QUIET],
  ['a menu', { status: 'waiting', waitingFor: 'dialog open' }, WORKING],
  [
    'a dialog at start-up',
    { status: 'waiting', waitingFor: 'dialog open', startedAt: Date.now() },
    QUIET,
  ],
  [
    'a permission prompt',
    { status: 'waiting', waitingFor: 'permission prompt' },
    { state: 'waiting', attention: true, wait: { kind: 'approval', call: { input: 'make test' } } },
  ],
  [
    'a question',
    { status: 'waiting', waitingFor: 'input needed' },
    { state: 'waiting', attention: true, wait: { kind: 'question' } },
  ],
])('an entry that shows %s', async (_, fields, verdict) => {
  const { world, session } = inATool();
  await world.hold(session, fields);
  expect((await world.verdicts()).a).toMatchObject(verdict);
});

test("another namespace's entry is doubted even if its pid is free here, or it is half-written", async () => {
  const { world, session } = inATool();
  const { kill, path } = await world.hold(session, { pidDomain: 'linux:0:pid:[1]' });
  await kill();
  const poll = await world.watch();
  expect((await poll(5000)).a).toMatchObject(UNCERTAIN);
  writeFileSync(path, '');
  expect((await poll(5000)).a).toMatchObject(UNCERTAIN);
});

test("a new process that takes over a killed one's entry is found before any alarm", async () => {
  const { world, session } = inATool();
  const holder = await world.hold({ id: 'killed' }, { procStart: '1' });
  const procStart = await world.machine.processes.startStampOf(holder.pid);
  session.reply({ text: 'Done.' });
  const poll = await world.watch();
  await poll(5000);
  holder.update({ sessionId: session.id, procStart });
  session.prompt('More.').reply({ calls: [BASH] });
  for (const wait of [500, 5000, 5000]) expect((await poll(wait)).a.attention).toBe(false);
  expect((await poll(500)).a).toMatchObject(WORKING);
});

test('a zombie holds nothing', async () => {
  const { world, session } = inATool();
  const parent = await idleProcess('sleep 600 & echo $! > "$1"', join(world.home, 'pid'));
  const pid = Number(readFileSync(join(world.home, 'pid'), 'utf8'));
  await world.hold(session, {}, { pid });
  expect((await world.verdicts()).a).toMatchObject(WORKING);
  process.kill(pid, 'SIGKILL');
  await expect
    .poll(() => readFileSync(`/proc/${pid}/stat`, 'utf8'))
    .toMatch(new RegExp(`\\) Z ${parent.pid} `));
  expect((await world.verdicts()).a).toMatchObject(DEAD);
});

test('with no /proc, the start time is compared as ps gives it, or else nothing is proven', async () => {
  const { world, session } = inATool();
  world.machine.processes = processTableFor('darwin', { ...world.env, TZ: 'Asia/Tokyo' });
  const holder = await world.hold(session);
  expect(Math.abs(Date.parse(`${holder.entry.procStart} UTC`) - Date.now())).toBeLessThan(HOUR);
  expect((await world.verdicts()).a).toMatchObject(WORKING);
  holder.update({ procStart: 'Mon Jan  5 10:00:00 2015' });
  expect((await world.verdicts()).a).toMatchObject(DEAD);
  world.program('ps', 'exit 1');
  expect((await world.verdicts()).a).toMatchObject(UNCERTAIN);
  await holder.kill();
  expect((await world.verdicts()).a).toMatchObject(DEAD);
});

test('a proof that failed is tried again, ever more seldom, until it finds a reused id', async () => {
  const { world, session } = inATool();
  world.machine.processes = processTableFor('darwin', world.env);
  await world.hold(session, { procStart: 'Mon Jan  5 10:00:00 2015' });
  const ps = world.program('ps', 'echo >> "$HOME/tries"; exit 1');
  await settleFiles();
  const poll = await world.watch();
  for (let second = 0; second < 30; second++) expect((await poll(1000)).a).toMatchObject(UNCERTAIN);
  expect(readFileSync(join(world.home, 'tries'), 'utf8').length).toBeLessThan(6);
  rmSync(ps);
  await poll(30_000);
  expect((await poll(5000)).a).toMatchObject(DEAD);
});

test('a session that keeps rewriting its entry does not put off the next proof', async () => {
  const { world, session } = inATool();
  world.machine.processes = processTableFor('darwin', world.env);
  const holder = await world.hold(session, { procStart: 'Mon Jan  5 10:00:00 2015' });
  const ps = world.program('ps', 'exit 1');
  const poll = await world.watch();
  for (let write = 0; write < 20; write++) {
    holder.update({ write });
    expect((await poll(1000)).a).toMatchObject(UNCERTAIN);
  }
  await settleFiles();
  await poll(0);
  rmSync(ps);
  await poll(4000);
  expect((await poll(5000)).a).toMatchObject(DEAD);
});

test('a held session streams, works or rests by its status and its turn', async () => {
  const world = new ClaudeWorld();
  await world.hold(world.session('asked'));
  await world.hold(world.session('compacting').reply({ text: 'Done.' }));
  await world.hold(world.session('menu').reply({ text: 'Done.' }), {
    status: 'waiting',
    waitingFor: 'dialog open',
  });
  await world.hold(world.session('failed').failure('server_error', '529 Overloaded'), {
    status: 'idle',
  });
  expect(await world.verdicts()).toMatchObject({
    asked: { state: 'streaming' },
    compacting: WORKING,
    menu: { ...QUIET, state: 'resting' },
    failed: { orphan: null, failure: 'outage', attention: true, revivable: true },
  });
});

test('an entry that is caught half-written changes no verdict', async () => {
  const { world, session } = inATool();
  world.session('other').reply({ calls: [BASH] });
  const holder = await world.hold(session);
  const poll = await world.watch();
  const steady = { a: WORKING, other: DEAD };
  expect(await poll(5000)).toMatchObject(steady);
  writeFileSync(holder.path, '');
  expect(await poll(5000)).toMatchObject(steady);

  const newcomer = await world.hold({ id: 'new' });
  writeFileSync(newcomer.path, '');
  setTimeout(newcomer.update, 5);
  expect(await poll(5000)).toMatchObject(steady);
});

test('an entry that stays unreadable casts doubt on what is owed, while its process lives', async () => {
  const { world, session } = inATool();
  world.session('other').reply({ calls: [BASH] });
  world.session('resting').reply({ text: 'Done.' });
  const holder = await world.hold(session);
  writeFileSync(holder.path, `{"pid":${holder.pid},"sessionId":"${session.id}","cw`);
  const poll = await world.watch();
  expect(await poll(5000)).toMatchObject({
    a: UNCERTAIN,
    other: UNCERTAIN,
    resting: { uncertain: false },
  });
  expect(poll.fleet.sources()[0].gap).toContain(`${holder.pid}.json`);
  await holder.kill();
  await poll(500);
  expect(await poll(600)).toMatchObject({ a: DEAD, other: DEAD });
});

test('a registry that cannot be listed proves nothing', async () => {
  const { world } = inATool();
  const folder = join(world.claude, 'sessions');
  rmSync(folder, { recursive: true });
  expect((await world.verdicts()).a).toMatchObject(DEAD);
  symlinkSync(folder, folder);
  expect((await world.verdicts()).a).toMatchObject(UNCERTAIN);
});

test('a release with no registry is uncertain while an unregistered claude runs', async () => {
  const { world } = inATool({ version: '2.0.77' });
  world.session('new').reply({ calls: [BASH] });
  const old = spawn('cat', { argv0: 'claude' });
  onTestFinished(() => void old.kill());
  await untilAsleep(old.pid!);
  world.visible.add(old.pid!);
  expect(await world.verdicts()).toMatchObject({ a: UNCERTAIN, new: DEAD });
  await world.hold({ id: 'unrelated' }, {}, { pid: old.pid! });
  expect(await world.verdicts()).toMatchObject({ a: DEAD, new: DEAD });
});

test('a crashed job is left to a live supervisor, and a stopped one is no death', async () => {
  const { world, session } = inATool({ sessionKind: 'bg' });
  const supervisor = await idleProcess('true');
  const procStart = await world.machine.processes.startStampOf(supervisor.pid);
  const lock = (fields: object) =>
    writeFileSync(
      join(world.claude, 'daemon.lock'),
      JSON.stringify({ pid: supervisor.pid, ...fields }),
    );
  world.job(session, { state: 'crashed' });
  lock({ procStart: '1' });
  expect((await world.verdicts()).a).toMatchObject(DEAD);
  lock({ procStart });
  const poll = await world.watch();
  expect((await poll(5000)).a).toMatchObject(UNCERTAIN);
  expect(poll.fleet.sources()[0].gap).toBeNull();
  await supervisor.kill();
  await poll(500);
  expect((await poll(600)).a).toMatchObject(DEAD);
  world.job(session, { state: 'stopped' });
  await poll(500);
  expect((await poll(600)).a).toMatchObject({ cause: 'stopped', attention: false });

  session.prompt('Go on.', { sessionKind: undefined }).row('assistant', {
    sessionKind: undefined,
    message: { content: [{ type: 'tool_use', ...BASH }] },
  });
  expect((await world.verdicts()).a).toMatchObject(DEAD);
});

test('a job is followed to the session that /clear began', async () => {
  const { world, session } = inATool({ sessionKind: 'bg' });
  const { pid } = await idleProcess('true');
  const procStart = await world.machine.processes.startStampOf(pid);
  writeFileSync(join(world.claude, 'daemon.lock'), JSON.stringify({ pid, procStart }));
  const holder = await world.hold(session);
  const poll = await world.watch();
  const job = (state: string) =>
    world.job({ id: '0badc0de' }, { state, resumeSessionId: session.id });
  job('crashed');
  await holder.kill();
  for (const wait of [500, 600, 5000]) expect((await poll(wait)).a.attention).toBe(false);
  expect((await world.verdicts()).a).toMatchObject(UNCERTAIN);
  job('stopped');
  await poll(500);
  expect((await poll(600)).a).toMatchObject({ cause: 'stopped', attention: false });
});

test('a subagent is driven by the process that started it, and by no later one', async () => {
  const world = new ClaudeWorld();
  const parent = world
    .session('parent')
    .reply({ calls: [{ id: 'spawn', name: 'Agent', input: {} }] });
  parent
    .subagent('child', 'spawn')
    .prompt('Work.')
    .reply({ calls: [BASH] });
  parent.subagent('finished', 'other').prompt('Work.').reply({ text: 'Done.' });
  const holder = await world.hold(parent, { status: 'waiting', waitingFor: 'permission prompt' });
  const poll = await world.watch();
  expect(await poll(5000)).toMatchObject({
    parent: { state: 'waiting' },
    child: WORKING,
    finished: { state: 'resting' },
  });
  holder.update({ status: 'idle' });
  await poll(500);
  expect((await poll(600)).child).toMatchObject(QUIET);
  await holder.kill();
  await world.hold(parent, { startedAt: Date.now() });
  await poll(500);
  expect(await poll(600)).toMatchObject({ parent: WORKING, child: DEAD });
});

test('a background subagent follows its process across /clear', async () => {
  const world = new ClaudeWorld();
  const old = world.session('old', { ageMs: 60_000 }).reply({ text: 'It is running.' });
  const child = old
    .subagent('child', 'spawn')
    .prompt('Work.')
    .reply({ calls: [BASH] });
  const holder = await world.hold(old);
  const poll = await world.watch();
  old.note('cost-state');
  const next = world
    .blank({ ageMs: 0 })
    .row('system', { subtype: 'local_command', commandRun: { command: 'clear' } });
  holder.update({ sessionId: next.id });
  await poll(5000);
  expect((await poll(5000)).child).toMatchObject({ ...WORKING, driver: { pid: holder.pid } });
  await holder.kill();
  await poll(500);
  expect((await poll(600)).child).toMatchObject(DEAD);

  const rest = next.subagent('rest', 'spawn').result('c1', 'ok').reply({ text: 'Done.' });
  renameSync(rest.path, join(dirname(rest.path), basename(child.path)));
  await poll(500);
  expect((await poll(600)).child).toMatchObject({ ...QUIET, state: 'resting' });
});

test('a background subagent follows a process that was seen to /resume another session', async () => {
  const world = new ClaudeWorld();
  const old = world.session('old').reply({ text: 'It is running.' });
  old
    .subagent('child', 'spawn')
    .prompt('Work.')
    .reply({ calls: [BASH] });
  const other = world.session('other').reply({ text: 'Done.' });
  await world.hold(world.session('bystander'));
  const holder = await world.hold(old);
  const poll = await world.watch();
  holder.update({ sessionId: other.id });
  await poll(5000);
  expect((await poll(5000)).child).toMatchObject({ ...WORKING, driver: { pid: holder.pid } });
  await holder.kill();
  await poll(500);
  expect((await poll(600)).child).toMatchObject(DEAD);
});

test("another process's /clear does not hide the death of a subagent", async () => {
  const world = new ClaudeWorld();
  const parent = world.session('parent').reply({ text: 'It is running.' });
  parent
    .subagent('child', 'spawn')
    .prompt('Work.')
    .reply({ calls: [BASH] });
  await (await world.hold(parent)).kill();
  const other = world.blank({ ageMs: 0 }).row('system', { commandRun: { command: 'clear' } });
  await world.hold(other, { startedAt: Date.now() - 3 * HOUR });
  expect((await world.verdicts()).child).toMatchObject(DEAD);
});
