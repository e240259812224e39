import { spawn, spawnSync, type SpawnSyncReturns } from 'node:child_process';
import { readFileSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { installStandIn } from '../../../../src/demo/install';
import { endStandIns, standInProcesses } from '../../../../src/demo/litany/processes';
import { standInBundle } from '../../../support/bundle';
import { raiseBudget } from '../../../support/stand-ins/litany/budget';
import { passHeldCall, setScript } from '../../../support/stand-ins/litany/script';
import { Workspace, type Agent } from '../../../support/stand-ins/litany/workspace';
import { isMarked, lockHolder, outline } from '../observe';
import { scratch } from '../scratch';

const FOREVER = 600_000;

let home: string;
let engine: string;
let workspace: Workspace;
let agent: Agent;

function run(args: string[], env: NodeJS.ProcessEnv = {}): SpawnSyncReturns<string> {
  return spawnSync(engine, args, {
    encoding: 'utf8',
    env: { PATH: process.env.PATH, HOME: home, ...env },
  });
}

function send(text = 'Go.', to = agent): SpawnSyncReturns<string> {
  return run(['message', '--', workspace.path, to.id, text]);
}

async function jobs(): Promise<string[]> {
  return (await standInProcesses(workspace.path)).map(({ job }) => job).sort();
}

async function settlesAs(shape: string): Promise<void> {
  await expect.poll(() => outline(agent)).toBe(shape);
  await expect.poll(jobs).not.toContain('drive');
}

function entry(index: number): string {
  const { file } = agent.transcript.entries().at(index)!;
  return readFileSync(join(agent.transcript.path, file), 'utf8');
}

function log(): string {
  return readFileSync(agent.logPath, 'utf8');
}

function openFiles(pid: number): string[] {
  const folder = `/proc/${pid}/fd`;
  return readdirSync(folder).map((descriptor) => readlinkSync(join(folder, descriptor)));
}

beforeEach(() => {
  home = scratch();
  engine = installStandIn(join(home, 'bin'), standInBundle());
  workspace = Workspace.create(join(home, 'work'));
  agent = workspace.dispatch({ name: 'lint', goal: 'Fix the warnings.' });
  const { path } = workspace;
  onTestFinished(() => endStandIns(path));
});

describe('arguments', () => {
  test.each([
    [['lint', '-hello there'], 0, /^Usage/],
    [['lint', '--help'], 0, /^Usage/],
    [['lint', '- item one'], 2, /unexpected argument/],
    [['lint'], 2, /takes 3 arguments/],
    [['nobody', 'Hi.'], 1, /^litany message: no agent "nobody"/],
    [['../x', 'Hi.'], 1, /not a single path component/],
  ])('message %j exits %i and sends nothing', (args, status, words) => {
    const result = run(['message', workspace.path, ...args]);
    expect(result.status).toBe(status);
    expect(status === 0 ? result.stdout : result.stderr).toMatch(words);
    expect([agent.waitingMail(), outline(agent)]).toEqual([[], '']);
  });

  test('a plain folder, a shared name and a name given to stop are refused', () => {
    expect(run(['message', home, 'lint', 'Hi.']).stderr).toContain('not a workspace');
    expect(run(['stop', workspace.path, 'lint']).stderr).toContain('no agent');
    workspace.dispatch({ name: 'lint', goal: 'Again.' });
    expect(run(['message', workspace.path, 'lint', 'Hi.']).stderr).toContain('ambiguous');
  });

  test.each(['--help', '--', '', '梨 $HOME\r\n---\n'])('%j is sent verbatim', async (text) => {
    const result = run(['message', '--', workspace.path, 'lint', text]);
    expect(result).toMatchObject({ status: 0, stdout: '', stderr: '' });
    await settlesAs('mail model');
    expect(entry(0).replace(/^---\nfrom: user\ndeposited_at: \S+\n---\n/, '')).toBe(text);
  });

  test('the environment can name the sender', async () => {
    run(['message', workspace.path, agent.id, 'Hi.'], { LITANY_CONV_BRANCH: 'other' });
    await settlesAs('mail model');
    expect(agent.transcript.entries()[0]!.file).toBe('001-other.md');
  });

  test('the version names the engine it was installed as', () => {
    expect(run(['--version']).stdout).toMatch(/^litany 0\.0\./);
    engine = installStandIn(home, standInBundle('lernie'), 'lernie');
    expect(run(['--version']).stdout).toBe('lernie 0.0.11\n');
  });
});

describe('driving', () => {
  test('usage grows, and a second driver follows each answer', async () => {
    send();
    await settlesAs('mail model');
    await expect.poll(log).toMatch(/^(litany: notice: setpgid: .*\n){2}$/);
    const first = agent.transcript.newestUsage()!;
    send();
    await settlesAs('mail model mail model');
    expect(first.context_window).toBe(200_000);
    expect(agent.transcript.newestUsage()!.input_total_tokens).toBeGreaterThan(
      first.input_total_tokens!,
    );
  });

  test('no message in a quick series is stranded', async () => {
    setScript(agent, Array(12).fill({ kind: 'answer' }));
    for (let count = 0; count < 12; count++) send();
    await expect.poll(() => outline(agent)).toMatch(/^(mail (model )?){12}model$/);
    expect(agent.waitingMail()).toEqual([]);
  });

  test('advance drives in the foreground and writes its errors there', () => {
    setScript(agent.mail('Go.'), [{ kind: 'tool' }, { kind: 'crash', words: 'no adapter' }]);
    expect(run(['advance', workspace.path, agent.id])).toMatchObject({
      status: 1,
      stderr: 'litany advance: no adapter\n',
    });
    expect(outline(agent)).toBe('mail model tool');
  });

  test('a failed call is logged, and the next message warns and retries', async () => {
    setScript(agent, [{ kind: 'fail', error: { kind: 'auth', status: 401, message: 'bad key' } }]);
    send();
    await settlesAs('mail');
    expect(log()).toContain('litany advance: provider error (auth): bad key');
    expect(send().stderr).toContain('latest model call failed');
    await settlesAs('mail mail model');
  });

  test.each([
    ['truncate', /"length"}\n{"type":"end"}\n$/],
    ['die', /"content_stop","index":0}\n$/],
  ] as const)('a %s step commits no reply', async (kind, ending) => {
    setScript(agent, [{ kind }]);
    send();
    await settlesAs('mail');
    expect(readFileSync(join(agent.steps, '001/response.json'), 'utf8')).toMatch(ending);
  });

  test('a message does not release a hold', async () => {
    setScript(agent, [{ kind: 'tool', hold: 'too risky' }]);
    send();
    await settlesAs('mail model');
    send();
    await settlesAs('mail model');
    expect([isMarked(agent, 'held'), agent.waitingMail()]).toEqual([true, ['user-001.md']]);
  });

  test.each(['advance', 'message'])('%s asks the tool control again', async (verb) => {
    setScript(agent, [{ kind: 'tool', hold: 'too risky' }]);
    send();
    await settlesAs('mail model');
    passHeldCall(agent);
    if (verb === 'message') send();
    else run(['advance', workspace.path, agent.id]);
    await settlesAs(verb === 'message' ? 'mail model tool mail model' : 'mail model tool model');
    expect([isMarked(agent, 'held'), entry(2)]).toEqual([
      false,
      expect.stringContaining('Exit code: 0'),
    ]);
  });

  test('a 429 is tried three times in one step', async () => {
    setScript(agent, [{ kind: 'fail', error: { kind: 'provider', status: 429, message: 'slow' } }]);
    send();
    await settlesAs('mail');
    const response = readFileSync(join(agent.steps, '001/response.json'), 'utf8');
    expect(response).toMatch(/^({"type":"error".*\n{"type":"end"}\n){3}$/);
  });

  test.each([
    ['moves the mail', false, 'mail', [], 'mail model'],
    ['settles the call', true, 'model tool', ['user-001.md'], 'model tool mail model'],
  ])(
    'behind a stale index.lock the driver %s, and dies before the commit',
    async (_, inCall, stranded, waiting, recovered) => {
      if (inCall) agent.reply({ calls: [{}] });
      const tip = agent.tip();
      send('Go.', agent.leaveIndexLock());
      await expect.poll(log).toContain('index.lock');
      await settlesAs(stranded);
      expect(run(['advance', workspace.path, agent.id]).stderr).toContain('index.lock');
      expect([agent.waitingMail(), agent.tip()]).toEqual([waiting, tip]);
      rmSync(agent.indexLock);
      run(['advance', workspace.path, agent.id]);
      await settlesAs(recovered);
      for (const { file } of agent.transcript.entries())
        expect(workspace.repository.read(`${agent.branch}:messages/${file}`)).not.toBeNull();
    },
  );

  test.each([
    ['I cannot.', [{ type: 'text', text: 'I cannot.' }]],
    [undefined, []],
  ])('a refusal with the text %s is committed', async (text, content) => {
    setScript(agent, [{ kind: 'refuse', text }]);
    send();
    await settlesAs('mail model');
    expect(JSON.parse(entry(-1))).toMatchObject({ content });
    expect(readFileSync(join(agent.steps, '001/response.json'), 'utf8')).toContain('"refusal"');
  });

  test('a retry waits for Retry-After, which is recorded', async () => {
    const error = { kind: 'provider', status: 429, message: 'slow', retryAfterSeconds: 600 };
    setScript(agent, [{ kind: 'fail', error, retryMs: 0 }]);
    send();
    const response = () => readFileSync(join(agent.steps, '001/response.json'), 'utf8');
    await expect.poll(response).toContain('"retry_after_seconds":600');
    run(['stop', workspace.path, agent.id]);
    expect(response().match(/slow/g)).toHaveLength(1);
  });

  test('a spent agent takes mail, and does not answer until its budget is raised', async () => {
    setScript(agent, [{ kind: 'tool' }, { kind: 'spend-budget' }]);
    send();
    await settlesAs('mail model tool');
    send();
    await settlesAs('mail model tool mail');
    expect(workspace.repository.resolve(agent.markRef('budget-exhausted'))).toBe(agent.tip());
    raiseBudget(agent);
    send();
    await settlesAs('mail model tool mail mail model');
    expect(isMarked(agent, 'budget-exhausted')).toBe(true);
  });

  test('compaction leaves a gap, a summary and a finished child', async () => {
    const steps = [{ kind: 'tool' }, { kind: 'tool' }] as const;
    setScript(agent, [...steps, { kind: 'compact', summary: 'So far.' }]);
    send();
    await settlesAs('mail model tool model');
    expect(agent.transcript.entries().map(({ file }) => parseInt(file))).toEqual([1, 4, 5, 6]);
    expect(workspace.repository.read(`${agent.branch}:summary/001.md`)).toBe('So far.');
    expect(isMarked(workspace.agent(workspace.agentIds()[1]!), 'returned')).toBe(true);
  });
});

describe('children', () => {
  function childThatWrites(from: string): Agent {
    const child = workspace.dispatch({ name: 'aide', goal: 'Help.', parent: agent });
    setScript(child, [{ kind: 'tool', writes: { 'notes.txt': 'from the child' } }]);
    return child.mail('Help.', { from: agent.id }).deposit('Go on.', { from });
  }
  const notes = () => workspace.repository.read(`${agent.branch}:notes.txt`);

  test('an answer to the parent wakes it, and brings it the files', async () => {
    const child = childThatWrites(agent.id);
    run(['advance', workspace.path, child.id]);
    await settlesAs('mail model');
    expect(entry(0)).toContain('epitaph: final-response');
    expect([notes(), isMarked(child, 'returned')]).toEqual(['from the child', true]);
  });

  test('an answer to the person goes nowhere', async () => {
    const child = childThatWrites('user');
    run(['advance', workspace.path, child.id]);
    await settlesAs('');
    expect(outline(child)).toBe('mail mail model tool model');
    expect([agent.waitingMail(), notes(), isMarked(child, 'returned')]).toEqual([[], null, false]);
  });

  test("files that clash with the parent's are dropped, and the words arrive", async () => {
    const child = childThatWrites(agent.id);
    agent.commit('edit', { 'notes.txt': 'from the parent' });
    run(['advance', workspace.path, child.id]);
    await settlesAs('mail model');
    expect(notes()).toBe('from the parent');
    expect(workspace.repository.resolve(child.markRef('conflicted'))).toBe(child.tip());
  });
});

describe.runIf(process.platform === 'linux')('the lock', () => {
  test('its holder has response.json open during a model call', async () => {
    setScript(agent, [{ kind: 'answer', ms: FOREVER }]);
    send();
    const response = join(agent.steps, '001/response.json');
    await expect.poll(() => openFiles(lockHolder(agent)!)).toContain(response);
    send('While busy.');
    expect([await jobs(), agent.waitingMail()]).toEqual([['drive'], ['user-001.md']]);
  });

  test('a killed driver frees it while the tool runs on, and a message revives', async () => {
    setScript(agent, [{ kind: 'tool', runMs: FOREVER }]);
    send();
    await expect.poll(jobs).toEqual(['drive', 'tool']);
    const driver = (await standInProcesses(workspace.path)).find(({ job }) => job === 'drive')!;
    expect(lockHolder(agent)).toBe(driver.pid);

    process.kill(driver.pid, 'SIGKILL');
    await expect.poll(() => lockHolder(agent)).toBeNull();
    expect(await jobs()).toEqual(['tool']);

    send();
    await settlesAs('mail model tool mail model');
    expect(entry(2)).toContain('"is_error":true');
    expect(log()).toContain('litany: notice: settling a crashed tool window');
  });

  test('stop ends an agent, its tool and its descendants', async () => {
    const child = workspace.dispatch({ name: 'aide', goal: 'Help.', parent: agent });
    setScript(agent, [{ kind: 'tool', runMs: FOREVER }]);
    setScript(child, [{ kind: 'answer', ms: FOREVER }]);
    send();
    send('Go.', child);
    await expect.poll(jobs).toEqual(['drive', 'drive', 'tool']);
    await expect.poll(() => outline(child)).toBe('mail');

    expect(run(['stop', workspace.path, agent.id]).status).toBe(0);
    await expect.poll(jobs).toEqual([]);
    expect(entry(-1)).toContain('Exit code: 143');
    expect(agent.waitingMail()).toEqual([`${child.id}-001.md`]);
    for (const each of [agent, child]) {
      expect(workspace.repository.resolve(each.markRef('abandoned'))).toBe(each.tip());
      expect(isMarked(each, 'notify')).toBe(true);
    }
  });

  test("lernie's stop leaves descendants running", async () => {
    engine = installStandIn(join(home, 'bin'), standInBundle('lernie'), 'lernie');
    const child = workspace.dispatch({ name: 'aide', goal: 'Help.', parent: agent });
    for (const each of [agent, child]) {
      setScript(each, [{ kind: 'answer', ms: FOREVER }]);
      send('Go.', each);
      await expect.poll(() => outline(each)).toBe('mail');
    }
    run(['stop', workspace.path, agent.id]);
    await expect.poll(jobs).toEqual(['drive']);
    expect([isMarked(agent, 'abandoned'), isMarked(child, 'abandoned')]).toEqual([true, false]);
  });

  test('a driver lives through its retries, and SIGTERM leaves the marks of stop', async () => {
    const error = { kind: 'provider', status: 429, message: 'slow' };
    setScript(agent, [{ kind: 'fail', error, retryMs: FOREVER }]);
    send();
    const response = join(agent.steps, '001/response.json');
    await expect.poll(() => readFileSync(response, 'utf8')).toContain('slow');
    process.kill(lockHolder(agent)!, 'SIGTERM');
    await settlesAs('mail');
    expect([isMarked(agent, 'abandoned'), isMarked(agent, 'notify')]).toEqual([true, true]);
  });

  test('another holder strands mail, and stop leaves that holder alone', async () => {
    const holder = spawn('flock', ['--no-fork', agent.inbox, 'sleep', '600']);
    onTestFinished(() => void holder.kill());
    await expect.poll(() => lockHolder(agent)).toBe(holder.pid);

    expect([send().status, run(['stop', workspace.path, agent.id]).status]).toEqual([0, 0]);
    expect([lockHolder(agent), await jobs()]).toEqual([holder.pid, []]);
    expect(agent.waitingMail()).toEqual(['user-001.md']);
  });
});
