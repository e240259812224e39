import { existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Repository } from '../../../../src/demo/litany/repository';
import { LooseRepository } from '../../../support/stand-ins/litany/repository';
import {
  Workspace,
  compactingAt,
  usageOf,
  type Agent,
} from '../../../support/stand-ins/litany/workspace';
import { scratch } from '../scratch';

const HOUR = 3_600_000;

function history(agent: Agent, format = '%s'): string[] {
  const log = ['log', '--reverse', `--format=${format}`, agent.branch];
  return agent.workspace.repository.git(log).trim().split('\n');
}

function newAgent(): Agent {
  return Workspace.create(scratch()).dispatch({ name: 'lint', goal: 'Fix the warnings.' });
}

test('every entry is a commit, and the worktree mirrors the branch', () => {
  const agent = newAgent().mail('Gö 🚀\r\n---\n');
  const [call] = agent.reply({ calls: [{}], usage: usageOf(1000), model: 'big-4.5' });
  agent.startTool(call!).finishTool(call!, 'ok\n');

  expect(agent.id).toMatch(/^\d{8}T\d{6}Z-[0-9a-f]{8}$/);
  expect(history(agent)).toEqual([
    'config: init [config/default]',
    `step 001: dispatch [${agent.id}]`,
    `transcript 001: user [${agent.id}]`,
    `transcript 002: big-4.5 [${agent.id}]`,
    `transcript 003: tool [${agent.id}]`,
  ]);
  for (const file of ['001-user.md', '002-big-4.5.json', '003-tool.json']) {
    expect(agent.workspace.repository.read(`${agent.branch}:messages/${file}`)).toBe(
      readFileSync(join(agent.transcript.path, file), 'utf8'),
    );
  }
  expect(readdirSync(agent.worktree)).toEqual(['goal.md', 'messages', 'name', 'soul.md']);
  expect(readdirSync(join(agent.steps, '001/tools', call!))).toEqual(['input.json', 'output.json']);
});

test('a child starts empty, and a housekeeping child inherits the transcript', () => {
  const parent = newAgent().mail('Go.');
  const { workspace } = parent;
  const child = workspace.dispatch({ name: 'a', goal: 'Help.', parent });
  const housekeeping = { role: 'titler', procedure: 'user_message' };
  const titler = workspace.dispatch({ name: 'b', goal: 'Title.', parent, ...housekeeping });

  expect(child.parent()?.id).toBe(parent.id);
  expect(child.transcript.entries()).toEqual([]);
  expect(history(child).at(-1)).toBe(`dispatch: worker [${child.id}]`);
  expect(titler.transcript.entries()).toHaveLength(1);
  expect(history(titler, '%(trailers)').at(-1)).toBe('Procedure: user_message');
});

test('steps are framed as complete, failed, killed or cut off', () => {
  const agent = newAgent();
  const steps = [
    agent.step().stream().finish(),
    agent.step().fail({ kind: 'auth', message: 'no' }),
    agent.step({ text: 'Half' }).stream(),
    agent.step().stream().finish('length'),
    agent.step(),
  ];
  expect(steps.map((step) => readFileSync(step.responsePath, 'utf8'))).toEqual([
    expect.stringMatching(/"reason":"stop"}\n{"type":"end"}\n$/),
    '{"type":"error","kind":"auth","message":"no"}\n{"type":"end"}\n',
    expect.stringMatching(/"content_stop","index":0}\n$/),
    expect.stringMatching(/"reason":"length"}\n{"type":"end"}\n$/),
    '',
  ]);
  const returned = steps.filter((step) => existsSync(join(step.path, 'meta.json')));
  expect(returned).toEqual([steps[0], steps[3]]);
});

test('entries are numbered past 999', () => {
  const agent = newAgent().commit('skip ahead', { 'messages/999-user.md': 'Old.' });
  const entries = agent.mail('One.').mail('Two.').transcript.entries();
  expect(entries.map(({ file }) => file)).toEqual(['999-user.md', '1000-user.md', '1001-user.md']);
});

test('marks use the namespace, which survives reopening', () => {
  const { path } = Workspace.create(scratch(), { namespace: 'lernie' });
  const workspace = Workspace.open(path);
  const agent = workspace.dispatch({ name: 'a', goal: 'Go.' });
  agent.mark('notify').hold({ tool_use_id: 't1', tool: 'bash' });

  expect(workspace.repository.resolve(`refs/lernie/notify/${agent.id}`)).toBe(agent.tip());
  expect(workspace.repository.read(`refs/lernie/held/${agent.id}`)).toContain('"t1"');
});

test('a root forks the config it names', () => {
  const workspace = Workspace.create(scratch());
  workspace.config('tight', compactingAt(50));
  const agent = workspace.dispatch({ name: 'a', goal: 'Go.', config: 'tight' });
  workspace.config('tight', compactingAt(40));

  expect(history(agent)[1]).toBe('config: fork config/default [config/tight]');
  expect(workspace.repository.read('config/tight:workflow.yaml')).toBe(compactingAt(40));
});

test('an age applies to the id, the commits, the files and their folders', () => {
  const workspace = Workspace.create(scratch());
  const agent = workspace.dispatch({ name: 'a', goal: 'Go.', ageMs: 2 * HOUR }).mail('Go.');
  agent.log('A line.').reply();

  const paths = [agent.worktree, agent.inbox, agent.steps].flatMap((folder) => [
    folder,
    ...readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
  ]);
  const times = [
    Date.parse(agent.id.replace(/^(....)(..)(..T..)(..)(..Z).*/, '$1-$2-$3:$4:$5')),
    Number(history(agent, '%ct').at(-1)) * 1000,
    ...paths.map((path) => statSync(path).mtimeMs),
  ];
  expect(new Set(times.map((time) => Math.round((Date.now() - time) / HOUR)))).toEqual(
    new Set([2]),
  );
});

test('delivery brings back a worktree that was removed', () => {
  const agent = newAgent().mail('One.');
  rmSync(agent.worktree, { recursive: true });
  expect(agent.mail('Two.').transcript.entries()).toHaveLength(2);
});

test("the person's git settings have no effect", () => {
  const home = scratch();
  writeFileSync(join(home, '.gitconfig'), '[not a config');
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('HOME', home);
  vi.stubEnv('GIT_OBJECT_DIRECTORY', join(home, 'missing'));
  expect(history(newAgent(), '%cn')).toEqual(['Stand-in', 'Stand-in']);
});

test("the tests' own writer makes the very commits that git makes", () => {
  const [byGit, byUs] = [Repository, LooseRepository].map((Writer) => {
    const repository = new Writer(join(scratch(), 'repo.git'));
    const commit = {
      branch: 'a',
      parent: 'refs/heads/a',
      message: 'Gö\n\nOn.',
      date: new Date(1e12),
    };
    repository.init();
    const files = { 'a/b/c': '1', 'a.md': '雪', a0: '', 'd/e': '2', 'f "g"': '3' };
    repository.commit({ ...commit, parent: null, files });
    repository.commit({ ...commit, remove: ['d/e', 'a/b', 'absent'], files: { 'a/z': '4' } });
    repository.git(['gc', '--quiet']);
    repository.commit({ ...commit, files: { packed: '5' } });
    repository.git(['fsck', '--strict']);
    return repository.resolve('refs/heads/a');
  });
  expect(byGit).toMatch(/^\w{40}$/);
  expect(byUs).toBe(byGit);
});
