import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASK_WINDOW, RESUME_IN_TERMINAL, STOP } from '../../src/core/model/actions';
import type { Fleet } from '../../src/core/monitor/fleet';
import { runAction } from '../../src/core/revive/actions';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import { isRunning } from '../../src/system/processes';
import { ENDLESS_TOOL, realClaude } from '../support/real-claude';
import { NO_PROMPTS, World } from '../support/world';

const bash = (command: string) => ({ tool: 'Bash', input: { command, description: 'Run' } });
const delegate = (inBackground: boolean, prompt = 'Work.') => ({
  tool: 'Agent',
  input: {
    description: 'Helper',
    prompt,
    subagent_type: 'general-purpose',
    run_in_background: inBackground,
  },
});
const options = ['A', 'B'].map((label) => ({ label, description: label }));

const SCRIPT = {
  'Work.': ENDLESS_TOOL,
  'Look.': bash('ls'),
  'Make a file.': bash('touch made'),
  'Fill in the form.': { tool: 'StructuredOutput', input: {} },
  'Be throttled.': { status: 429 },
  'Delegate.': delegate(true),
  'Delegate a wait.': delegate(true, 'Wait for a file.'),
  'Wait for a file.': bash("sh -c 'until test -e go; do sleep 0.2; done'"),
  'Wait for a child.': delegate(false),
  'Ask.': {
    tool: 'AskUserQuestion',
    input: { questions: [{ question: 'Which?', header: 'Pick', multiSelect: false, options }] },
  },
};

const IN_A_TOOL = { state: 'working', debt: { shape: 'tool-window' }, attention: false };
const DEAD = { state: 'stopped', orphan: 'tool-window', cause: 'died', attention: true };
const AT_REST = { state: 'resting', uncertain: false, attention: false };

async function setUp() {
  const world = new World().inRealTime();
  const claude = await realClaude(world.home, SCRIPT);
  Object.assign(world.env, claude.env);
  const fleet = world.fleet({ graceSeconds: 0 });
  const settings = (values: object) =>
    writeFileSync(join(claude.home, 'settings.json'), JSON.stringify(values));
  const act = (action: { id: string }, agent: string) =>
    runAction(fleet, claude.home, { action: action.id, agent });
  const send = async (id: string, text: string) => {
    const { sender } = fleet.source(claude.home);
    await (await sender.route(id, fleet.launchFor(claude.home))).send(text, NO_PROMPTS);
  };
  /** Starts a session, and kills it in the middle of a tool. */
  async function killed(...flags: string[]) {
    const run = claude.start('Work.', ['--allowedTools', 'Bash', ...flags]);
    await seen(fleet, run.id).toMatchObject({
      ...IN_A_TOOL,
      driver: { pid: run.pid },
      context: { tokens: 50_000 },
    });
    await run.kill();
    await seen(fleet, run.id).toMatchObject(DEAD);
    return run.id;
  }
  return { world, claude, fleet, settings, act, send, killed };
}

function seen(fleet: Fleet, which: string | ((agent: any) => boolean)) {
  return expect.poll(async () => {
    await fleet.settle();
    return fleet.agents().find(typeof which === 'string' ? ({ id }) => id === which : which);
  });
}

const toolsOf = (request: any) => request.tools.map(({ name }: any) => name);

test('killed in a tool, a session is revived in the background and finishes its turn', async () => {
  const { world, claude, fleet, killed } = await setUp();
  const id = await killed('--name', 'Nightly');
  expect(await world.cli('revive', id)).toMatchObject({ code: 0 });
  await seen(fleet, id).toMatchObject({ ...AT_REST, name: 'Nightly' });
  expect(claude.rowsOf(id).at(-1)).toMatchObject({
    sessionKind: 'bg',
    message: { content: [{ text: 'Done.' }] },
  });
  expect(claude.sessionIds()).toEqual([id]);
});

test('wide-open settings do not widen a revived run, which waits for approval and can be stopped', async () => {
  const { claude, fleet, settings, act, send, killed } = await setUp();
  const id = await killed('--permission-mode', 'default', '--disallowedTools', 'Read', 'Write');
  expect(toolsOf(claude.requests[0])).toContain('Edit');
  settings({ permissions: { defaultMode: 'acceptEdits' } });

  await send(id, 'Make a file.');
  const waiting = { state: 'waiting', attention: true };
  await seen(fleet, id).toMatchObject({
    ...waiting,
    wait: { kind: 'approval', call: { input: 'touch made' } },
  });
  expect(await act(RESUME_IN_TERMINAL, id)).toMatchObject({
    command: { args: ['attach', id.slice(0, 8)] },
  });
  await act(STOP, id);
  await seen(fleet, id).toMatchObject({ state: 'stopped', cause: 'stopped', attention: false });

  // It now has a job, which is woken with its saved flags.
  await send(id, '/clear and then Ask.');
  await seen(fleet, id).toMatchObject({ ...waiting, wait: { kind: 'question' } });
  expect(claude.sessionIds()).toEqual([id]);
  expect(existsSync(join(claude.cwd, 'made'))).toBe(false);
  expect(new Set(claude.rowsOf(id).flatMap((row) => row.permissionMode ?? []))).toEqual(
    new Set(['default']),
  );
  expect(claude.requests).toHaveLength(3);
  for (const name of ['Read', 'Write'])
    expect(claude.requests.flatMap(toolsOf)).not.toContain(name);
});

test('in a folder that was never trusted it is revived in print mode, with its pins', async () => {
  const { world, claude, fleet, settings, killed } = await setUp();
  claude.trust(false);
  const id = await killed('--permission-mode', 'default', '--tools', 'Bash', 'Read');
  settings({ permissions: { defaultMode: 'acceptEdits' } });
  expect(await world.cli('revive', id, '--message', 'Make a file.')).toMatchObject({ code: 0 });
  await seen(fleet, id).toMatchObject(AT_REST);
  const result = claude.rowsOf(id).findLast(({ type }) => type === 'user');
  expect(result).toMatchObject({ message: { content: [{ is_error: true }] } });
  expect(result.sessionKind).toBeUndefined();
  expect(existsSync(join(claude.cwd, 'made'))).toBe(false);
  expect(toolsOf(claude.requests.at(-1))).toEqual(toolsOf(claude.requests[0]));
});

test('an agent that was defined on the command line keeps its few tools', async () => {
  const { world, claude, killed } = await setUp();
  const agents = { narrow: { description: 'Narrow', prompt: 'Be brief.', tools: ['Bash'] } };
  const id = await killed('--agents', JSON.stringify(agents), '--agent', 'narrow');
  expect(await world.cli('revive', id)).toMatchObject({ code: 0 });
  expect(claude.requests).toHaveLength(2);
  expect(claude.requests.flatMap(toolsOf)).not.toContain('Write');
});

test('a limit on turns is repeated, and ends the revived run as a spent budget', async () => {
  const { world, fleet, killed } = await setUp();
  const id = await killed('--max-turns', '1');
  await world.cli('revive', id, '--message', 'Look.');
  await seen(fleet, id).toMatchObject({ orphan: 'reply', cause: 'budget' });
});

test('a job that saved no mode is not woken into the wider one of the settings', async () => {
  const { world, claude, fleet, settings } = await setUp();
  const allow = ['Bash(sh:*)'];
  settings({ permissions: { defaultMode: 'default', allow } });
  execFileSync(claude.program, ['--bg'], {
    env: claude.env,
    cwd: claude.cwd,
    input: 'Work.',
    stdio: 'pipe',
  });
  await seen(fleet, () => true).toMatchObject({ ...IN_A_TOOL, context: { tokens: 50_000 } });
  const [id] = claude.sessionIds();
  await claude.killAll();
  await seen(fleet, id).toMatchObject(DEAD);
  settings({ permissions: { defaultMode: 'acceptEdits', allow } });
  expect(await world.cli('revive', id, '--message', 'Make a file.')).toMatchObject({ code: 0 });
  await seen(fleet, id).toMatchObject(AT_REST);
  expect(existsSync(join(claude.cwd, 'made'))).toBe(false);
});

test('a crashed job raises no alarm while its supervisor restarts it, and is revived once both are dead', async () => {
  const { world, claude, fleet, send } = await setUp();
  const flags = ['--bg', '--permission-mode', 'default', '--allowedTools', 'Bash'];
  execFileSync(claude.program, flags, {
    env: claude.env,
    cwd: claude.cwd,
    input: 'Work.',
    stdio: 'pipe',
  });
  await seen(fleet, () => true).toMatchObject({ ...IN_A_TOOL, context: { tokens: 50_000 } });
  const [{ id, driver }] = fleet.agents() as any[];
  process.kill(driver.pid, 'SIGKILL');
  await seen(fleet, id).toMatchObject({ uncertain: true, attention: false });
  expect(await world.cli('revive', id)).toMatchObject({
    err: expect.stringContaining('about to restart'),
  });
  await seen(fleet, id).toMatchObject(AT_REST);

  await send(id, 'Work.');
  await seen(fleet, id).toMatchObject(IN_A_TOOL);
  await claude.killAll();
  await seen(fleet, id).toMatchObject(DEAD);
  expect(await world.cli('revive', id)).toMatchObject({ code: 0 });
  await seen(fleet, id).toMatchObject(AT_REST);
  expect(claude.rowsOf(id).at(-1).sessionKind).toBe('bg');
  expect(claude.sessionIds()).toEqual([id]);
});

test('a live driver gets no second writer, and a print run can be stopped', async () => {
  const { world, claude, fleet } = await setUp();
  const { id, pid } = claude.start('Work.');
  await seen(fleet, id).toMatchObject({ ...IN_A_TOOL, context: { tokens: 50_000 } });
  const rows = claude.rowsOf(id);
  const { out, err } = await world.cli('revive', id, '--force');
  expect(out + err).toContain('driver');
  expect([claude.rowsOf(id), claude.registered()]).toEqual([rows, [pid]]);

  expect(await world.cli('stop', id, '--yes')).toMatchObject({ code: 0 });
  expect(isRunning(pid)).toBe(false);
  await seen(fleet, id).toMatchObject({ state: 'stopped', cause: 'stopped', attention: false });
});

test('50 healthy turns raise no alarm', { timeout: 180_000 }, async () => {
  const { claude, fleet } = await setUp();
  const run = claude.start(null);
  const states = new Set<string>();
  let isOver = false;
  const watching = (async () => {
    fleet.discover();
    while (!isOver) {
      await fleet.poll();
      for (const { state, attention, uncertain } of fleet.agents())
        states.add(attention ? 'alarm' : uncertain ? 'uncertain' : state);
      await fleet.machine.clock.sleep(20);
    }
  })();
  for (let turn = 0; turn < 45; turn++) await run.say(turn % 2 ? 'Look.' : 'Say something.');
  // A process that exits as its turn ends is where a false alarm is likeliest.
  for (let turn = 0; turn < 5; turn++) await claude.start('Look.').exited;
  await fleet.machine.clock.sleep(1500);
  isOver = true;
  await watching;
  expect(fleet.agents()).toMatchObject(Array(6).fill(AT_REST));
  expect([...states]).toContain('working');
  expect([...states].filter((state) => ['alarm', 'uncertain'].includes(state))).toEqual([]);
  const points = await fleet.source(claude.home).history.usage(run.id);
  expect(points.map(({ tokens, marks }) => [tokens, marks])).toEqual(
    Array(45 + 22).fill([50_000, []]),
  );
});

test('a run that ends in structured output, or at the word of a hook, raises no alarm', async () => {
  const { claude, fleet } = await setUp();
  const hooks = [{ type: 'command', command: `echo '{"continue":false}'` }];
  const settings = JSON.stringify({ hooks: { PostToolUse: [{ hooks }] } });
  const form = claude.start('Fill in the form.', ['--json-schema', '{"type":"object"}']);
  const hooked = claude.start('Look.', ['--settings', settings]);
  await Promise.all([form.exited, hooked.exited]);
  await seen(fleet, form.id).toMatchObject(AT_REST);
  await seen(fleet, hooked.id).toMatchObject({ cause: 'stopped', attention: false });
  expect(claude.rowsOf(form.id).at(-1).type).toBe('user');
});

test('a live session that is idle after an error shows its cause, and is reached through its socket', async () => {
  const { world, claude, fleet } = await setUp();
  const run = claude.start(null);
  await run.say('Be throttled.');
  await seen(fleet, run.id).toMatchObject({ orphan: null, failure: 'rate-limit', attention: true });
  expect(await world.cli('revive', run.id, '--message', 'Look.')).toMatchObject({ code: 0 });
  await seen(fleet, run.id).toMatchObject(AT_REST);
  expect(claude.rowsOf(run.id)).toContainEqual(
    expect.objectContaining({ origin: expect.objectContaining({ kind: 'peer' }) }),
  );
  expect(claude.registered()).toEqual([run.pid]);
});

test.for(['Delegate.', 'Wait for a child.'])(
  'a dead subagent is revived through its root: %s',
  async (prompt) => {
    const { world, claude, fleet } = await setUp();
    const run = claude.start(null);
    void run.say(prompt);
    const isChild = ({ parent }: any) => parent === run.id;
    await seen(fleet, isChild).toMatchObject({ ...IN_A_TOOL, name: 'Helper' });
    // The parent's rows can trail its child's.
    await seen(fleet, run.id).toMatchObject({
      context: { tokens: 50_000 },
      endedCleanly: prompt === 'Delegate.',
    });
    await run.kill();
    await seen(fleet, isChild).toMatchObject(DEAD);
    const child = fleet.agents().find(isChild)!;
    expect(await world.cli('revive', child.id)).toMatchObject({ code: 0 });
    // A background job restarts a background subagent, and reports any other as lost.
    const outcome = prompt === 'Delegate.' ? AT_REST : { cause: 'stopped', orphan: null };
    await seen(fleet, child.id).toMatchObject({ ...outcome, attention: false });
    await seen(fleet, run.id).toMatchObject(AT_REST);
    await expect
      .poll(() => JSON.stringify(claude.requests.at(-1).messages))
      .toContain(child.relay!.reference);
  },
);

test('a background subagent that outlives /clear raises no alarm', async () => {
  const { claude, fleet } = await setUp();
  const run = claude.start(null);
  await run.say('Delegate a wait.');
  await seen(fleet, ({ parent }) => parent === run.id).toMatchObject(IN_A_TOOL);
  const child = fleet.agents().find(({ parent }) => parent === run.id)!;
  await run.say('/clear');
  await expect.poll(claude.sessionIds).toHaveLength(2);
  await seen(fleet, run.id).toMatchObject(AT_REST);
  await seen(fleet, child.id).toMatchObject({ ...IN_A_TOOL, driver: { pid: run.pid } });
  writeFileSync(join(claude.cwd, 'go'), '');
  await seen(fleet, child.id).toMatchObject(AT_REST);
});

test('the context window is asked for once, with no model call and none of the hooks', async () => {
  const { world, claude, fleet, settings, act } = await setUp();
  const models = ['claude-sonnet-4-5[1m]', 'claude-sonnet-4-5', 'a-model-of-our-own'];
  const runs = models.map((model) => claude.start('Say something.', ['--model', model]));
  for (const { exited } of runs) await exited;
  const [long, short, unknown] = runs.map(({ id }) => id);
  await seen(fleet, long).toMatchObject({ context: { tokens: 50_000, window: null } });
  const hooked = join(world.home, 'hooked');
  settings({
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${hooked}` }] }] },
  });

  for (const id of [long, short]) await act(ASK_WINDOW, id);
  const retired = ClaudeWriter.create(claude.home, {
    cwd: claude.cwd,
    model: 'claude-opus-4-1-20250805',
  });
  await seen(fleet, retired.prompt('Hello.').reply({ text: 'Hi.' }).id).toMatchObject(AT_REST);
  for (const id of [unknown, retired.id])
    await expect(act(ASK_WINDOW, id)).rejects.toThrow('could only guess');
  const later = world.fleet();
  await seen(later, long).toMatchObject({
    context: { window: 1_000_000, percent: 5, compactAt: 96, due: false },
  });
  await seen(fleet, short).toMatchObject({
    context: { window: 200_000, percent: 25, compactAt: 83 },
  });
  await seen(fleet, unknown).toMatchObject({ context: { window: null } });
  expect([claude.requests.length, claude.sessionIds().length, existsSync(hooked)]).toEqual([
    3,
    4,
    false,
  ]);
  await claude.start('Say something.').exited;
  expect(existsSync(hooked)).toBe(true);
});
