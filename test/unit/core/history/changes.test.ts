import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readChanges } from '../../../../src/core/history/changes';
import { allHarnesses } from '../../../../src/harnesses';
import { ClaudeWorld } from '../../../support/claude';
import * as codex from '../../../support/codex';
import * as dsh from '../../../support/dsh';
import { deployed } from '../../../support/iterate';
import { answered, asked } from '../../../support/litany';
import { World } from '../../../support/world';

/** The lines of `foundling changes`, without the scratch home's path. */
async function listed(world: World, name: string, ...flags: string[]) {
  const roots = world.roots.flatMap((root) => ['--root', root]);
  const { code, out, err } = await world.cli('changes', name, ...roots, ...flags);
  expect(code, err).toBe(0);
  return out.replaceAll(`${world.home}/`, '').split('\n');
}

async function textsOf(world: World, name: string) {
  const agent = (await world.verdicts())[name];
  const { files } = await readChanges(agent, { withTexts: true }, allHarnesses(world.machine), []);
  return Object.fromEntries(
    files.map(({ path, texts }: any) => [path, [texts.before, texts.after]]),
  );
}

/** A litany child, forked from a parent that has these files. */
function forked(files: Record<string, string>) {
  const world = new World();
  const ws = world.workspace();
  const parent = answered(ws, 'oak').commit('work', files);
  const child = asked(ws, 'acorn', { parent });
  return { world, ws, child, at: (path: string) => join(child.worktree, path) };
}

test("litany: the work since the fork, without the engine's files or the parent's work", async () => {
  const { world, child } = forked({
    'a.txt': 'a\n',
    'old.txt': 'moved\n',
    'gone.txt': 'x\n',
    same: 's',
  });
  const files = { 'a.txt': 'b\n', 'src/new.txt': 'moved\n', 'src/name': 'n\n', 'é\u001b[2J': 'e' };
  child.commit('work', files, ['old.txt', 'gone.txt']).reply();
  expect(await listed(world, 'acorn')).toEqual([
    'a.txt  (modified)',
    'gone.txt  (deleted)',
    'src/name  (added)',
    'src/new.txt  (renamed from old.txt)',
    'é\\u001b[2J  (added)',
  ]);
  rmSync(child.worktree, { recursive: true });
  expect(await textsOf(world, 'acorn')).toMatchObject({
    'a.txt': ['a\n', 'b\n'],
    'gone.txt': ['x\n', null],
    'src/name': [null, 'n\n'],
    'src/new.txt': ['moved\n', 'moved\n'],
  });
});

test('litany: uncommitted work is laid over the committed', async () => {
  const { world, child, at } = forked({
    a: '1',
    b: '1',
    undone: '1',
    old: 'moved',
    '.gitignore': '*.o',
  });
  child.commit('work', { a: '2', undone: '2', brief: '1', new: 'moved' }, ['old']);
  for (const [path, text] of Object.entries({
    a: '3',
    undone: '1',
    fresh: '1',
    'x.o': '',
    'messages/z': '',
  }))
    writeFileSync(at(path), text);
  for (const path of ['b', 'brief', 'new']) rmSync(at(path));
  expect(await textsOf(world, 'acorn')).toEqual({
    a: ['1', '3'],
    b: ['1', null],
    old: ['moved', null],
    fresh: [null, '1'],
  });
  expect(await listed(world, 'acorn')).toContain('fresh  (added · uncommitted)');
});

test('litany: binary and huge files are described, and no link is followed', async () => {
  const { world, child, at } = forked({ 'dir/file': 'inside' });
  child.commit('work', { image: 'a\0b', dump: 'x'.repeat(3_000_000) });
  renameSync(at('dir'), join(world.home, 'outside'));
  symlinkSync(join(world.home, 'outside'), at('dir'));
  execFileSync('git', ['init', '-q', at('clone')], { env: world.env });
  expect(await textsOf(world, 'acorn')).toEqual({
    image: [null, expect.stringMatching(/^\[A binary file: 3 bytes/)],
    dump: [null, expect.stringMatching(/^\[Too large to show: 3,000,000 bytes/)],
    'dir/file': ['inside', null],
    dir: [null, join(world.home, 'outside')],
    clone: [null, '[A folder or a git repository]'],
  });
});

test('litany: text past 32 MB is left out, and committed files come first', async () => {
  const { world, child, at } = forked({});
  const text = 'x'.repeat(2 ** 21);
  const committed = Array.from({ length: 16 }, (_, index) => `file-${index}`);
  child.commit('work', Object.fromEntries(committed.map((path) => [path, text])));
  writeFileSync(at('a-draft'), 'y');
  const { 'a-draft': draft, ...rest } = await textsOf(world, 'acorn');
  expect(draft[1]).toMatch(/^\[Left out, since the diff is too large: 1 byte/);
  expect(committed.map((path) => rest[path][1].length)).toEqual(committed.map(() => text.length));
});

test("litany: nothing is written, and none of the repository's programs is run", async () => {
  const { world, ws, child, at } = forked({ '.gitattributes': '* filter=x diff=x', a: '1' });
  child.commit('work', { b: '1' });
  writeFileSync(at('a'), '2');
  const ran = join(world.home, 'ran');
  const trap = world.program('trap', `touch ${ran}`);
  appendFileSync(
    join(ws.path, 'repo.git/config'),
    `[filter "x"]\nclean = ${trap}\n[diff "x"]\ntextconv = ${trap}\ncommand = ${trap}\n`,
  );
  const stamps = () => execFileSync('find', [ws.path, '-printf', '%p %C@\n'], { encoding: 'utf8' });
  const before = stamps();
  expect(await textsOf(world, 'acorn')).toEqual({ a: ['1', '2'], b: [null, '1'] });
  expect([existsSync(ran), stamps()]).toEqual([false, before]);
});

test('Claude Code: each edit tool, with failed and unanswered calls marked', async () => {
  const world = new ClaudeWorld();
  const call = (id: string, name: string, input: object) => ({ id, name, input });
  const [kept, lost] = ['kept.ts', 'lost.ts'].map((name) => join(world.project, name));
  writeFileSync(kept, '');
  const session = world.session('edit').reply({
    calls: [
      call('1', 'Write', { file_path: kept }),
      call('2', 'Edit', { file_path: 'kept.ts' }),
      call('3', 'MultiEdit', { file_path: lost }),
      call('4', 'Read', { file_path: '/read' }),
      call('5', 'Edit', { file_path: '/denied' }),
      call('6', 'NotebookEdit', { notebook_path: '/cut.ipynb' }),
      call('7', 'Write', { file_path: 7 }),
    ],
  });
  for (const id of '1234') session.result(id, 'ok');
  const content = [{ type: 'tool_result', tool_use_id: '5', is_error: true, content: 'No.' }];
  session.row('user', { message: { role: 'user', content } });
  expect(await listed(world, 'edit')).toEqual([
    '/cut.ipynb  (1 call with no result · gone)',
    '/denied  (1 failed call · gone)',
    'shop/kept.ts  (2 edits)',
    'shop/lost.ts  (1 edit · gone)',
  ]);
  world.session('idle').reply({ text: 'Done.' });
  expect((await listed(world, 'idle'))[0]).toMatch(/^No edit call of idle names a file/);
});

test('Codex: a patch as a tool, in a command and in a script, each counted once', async () => {
  const world = new World();
  mkdirSync(join(world.home, 'sub'));
  const patch = (lines: string) => `*** Begin Patch\n${lines}\n*** End Patch`;
  const applied = 'Success. Updated the following files:\n';
  const changed = (id: string, changes: object) => ({
    item: { type: 'FileChange', id, changes, status: 'completed' },
  });
  const inHome = (path: string) => join(world.home, path);
  codex
    .prompted(world, 'edit')
    .item('custom_tool_call', {
      call_id: '1',
      name: 'apply_patch',
      input: patch('*** Add File: a b\n+*** Add File: quoted'),
    })
    .item('custom_tool_call_output', { call_id: '1', output: applied })
    .call('2', { cmd: `apply_patch <<'EOF'\n${patch('*** Update File: no')}\nEOF`, workdir: 'sub' })
    .result('2', 'apply_patch verification failed')
    .call('3', {
      cmd: `cd sub; apply_patch <<'EOF'\n${patch('*** Update File: x\n*** Move to: y')}\nEOF`,
    })
    .event('item_completed', changed('3', { [inHome('sub/x')]: { move_path: inHome('sub/y') } }))
    .result('3', applied)
    .item('custom_tool_call', {
      call_id: '4',
      name: 'exec',
      input: `tools.apply_patch(${JSON.stringify(patch('*** Delete File: z'))})`,
    })
    .event('item_completed', changed('inner', { [inHome('z')]: { type: 'delete' } }))
    .item('custom_tool_call_output', { call_id: '4', output: 'Script completed' })
    .call('5', { cmd: `cat <<EOF\n${patch('*** Add File: printed')}\nEOF` });
  expect(await listed(world, 'edit')).toEqual([
    'a b  (1 edit · gone)',
    'sub/no  (1 failed call · gone)',
    'sub/x  (1 edit · gone)',
    'sub/y  (1 edit · gone)',
    'z  (1 edit · gone)',
  ]);
});

test("dsh: its edit tools, called directly or from a script, but not a fork's inherited calls", async () => {
  const world = new World();
  const call = (id: string, name: string, input: object) => ({ id, name, input });
  dsh
    .prompted(world, 'origin')
    .reply({ calls: [call('0', 'write', { file_path: 'inherited' })], tokens: 1 })
    .result('0', 'ok')
    .event('session/end-seed', { inherited: true })
    .title('edit')
    .reply({
      calls: [
        call('1', 'write', { file_path: 'a' }),
        call('2', 'edit', { file_path: 'b' }),
        call('3', 'str_replace_editor', { command: 'view', path: 'seen' }),
        call('4', 'str_replace_editor', { command: 'create', path: 'c' }),
      ],
      tokens: 1,
    })
    .result('1', 'ok')
    .result('2', 'No match.', true)
    .result('4', 'ok')
    .event('tool/code-dispatch', {
      subCallId: 's',
      name: 'edit',
      arguments: { file_path: 'a' },
      isError: false,
    });
  expect(await listed(world, 'edit')).toEqual([
    'a  (2 edits · gone)',
    'b  (1 failed call · gone)',
    'c  (1 edit · gone)',
  ]);
});

test("iterate: the paths that its scripts spell out, but none from a file's content", async () => {
  const { world, server, poll } = await deployed('A');
  const agent = server.spawn('shop', 'edit');
  const code = `async (itx) => {
    await itx.workspace.writeFile("/notes.md", 'itx.workspace.writeFile("/quoted", { path: "no" })');
    await itx.workspace.writeFile("/dir/" + name, "");
    await itx.repo.commitFiles({ message: "a (note", changes: [{ path: 'worker.ts', content: "" }] });
    await itx.files.get({ path: "/read" });
  }`;
  agent.append('capability-host/script-run-requested', { executionId: 'e', code });
  agent.append('capability-host/script-run-settled', {
    executionId: 'e',
    settlement: { status: 'succeeded' },
  });
  const [{ id }] = Object.values(await poll());
  expect(await listed(world, id, '--iterate', server.address)).toEqual([
    '/notes.md  (1 edit · on the server)',
    'worker.ts  (1 edit · on the server)',
  ]);
});
