/** Windows is imitated: `process.platform` says so, and shell scripts stand in for its programs. */

import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { powerShellLine } from '../../../src/cli/powershell';
import { LIVENESS_UNKNOWN_HERE } from '../../../src/core/wording/platforms';
import { LaunchFlags } from '../../../src/harnesses/claude/launch-flags';
import { requireProgram, startDetached } from '../../../src/harnesses/kit/programs';
import { lockProbeFor } from '../../../src/system/locks';
import { homeOf, withUsualNames } from '../../../src/system/paths';
import { processTableFor } from '../../../src/system/processes';
import { invocationOf, run } from '../../../src/system/programs';
import { splitCommandLine } from '../../../src/system/tables/windows';
import { BASH, ClaudeWorld } from '../../support/claude';
import { calling } from '../../support/dsh';
import { inToolCall } from '../../support/litany';
import { World } from '../../support/world';

function onWindows<W extends World>(world: W) {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  Object.assign(world.env, { USERPROFILE: world.home, SYSTEMROOT: world.home });
  world.machine.processes = processTableFor('win32', world.env);
  world.machine.locks = lockProbeFor('win32', world.env, world.clock);
  return world;
}

const HEAD =
  '@ECHO off\nGOTO start\n:find_dp0\nSET dp0=%~dp0\nEXIT /b\n:start\nSETLOCAL\nCALL :find_dp0\n';
const NPM_SHIM = String.raw`${HEAD}
IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\tool\cli.js" %*
`;
const OLD_SHIM = String.raw`@IF EXIST "%~dp0\node.exe" (
  "%~dp0\node.exe"  "%~dp0\node_modules\tool\cli.js" %*
) ELSE (
  node  "%~dp0\node_modules\tool\cli.js" %*
)
`;
const EXE_SHIM = String.raw`${HEAD}"%dp0%\node_modules\tool\tool.exe"   %*
`;
const YARN_SHIM = '@"%~dp0\\node_modules\\.bin\\tool.cmd"   %*\n';
const MESSAGE = '"a" & calc | %PATH% ^ \\"\nsecond line';

function installed(shim: string) {
  const world = onWindows(new World());
  const folder = join(world.bin, 'node_modules', 'tool');
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, 'cli.js'),
    `const input = require('fs').readFileSync(0, 'utf8');
     console.log(JSON.stringify([...process.argv.slice(2), input, process.env.ELECTRON_RUN_AS_NODE]));
     process.exitCode = 3;`,
  );
  world.program('bin/node_modules/tool/tool.exe', `exec ${process.execPath} ${folder}/cli.js "$@"`);
  world.program('bin/node_modules/.bin/tool.cmd', OLD_SHIM.replaceAll('node_modules', '..'));
  symlinkSync(process.execPath, join(world.bin, 'node.exe'));
  // npm also leaves a script for Git Bash, which Windows cannot start.
  world.program('tool', 'exit 1');
  writeFileSync(join(world.bin, 'tool.cmd'), shim.replaceAll('\n', '\r\n'), { mode: 0o755 });
  const env = withUsualNames({ Path: world.bin, PathExt: '.COM;.EXE;.BAT;.CMD;.VBS;.JS' });
  return { world, env, path: requireProgram('tool', { executables: {}, env }, []) };
}

test.each([NPM_SHIM, OLD_SHIM, EXE_SHIM, YARN_SHIM])(
  'a message passes shim %# whole, with no shell',
  async (shim) => {
    const { env, path } = installed(shim);
    expect(path).toMatch(/tool\.cmd$/);
    const { stdout } = await run(path, [MESSAGE], { env, timeoutMs: 30_000 });
    expect(JSON.parse(stdout)).toEqual([MESSAGE, '', null]);
  },
);

test("Node gets the flags that a shim has from its script's first line", () => {
  const { env, path } = installed(NPM_SHIM.replace('"%_prog%"  ', '"%_prog%" --no-warnings '));
  expect(invocationOf(path, ['a'], env).args).toEqual([
    '--no-warnings',
    expect.stringMatching(/cli\.js$/),
    'a',
  ]);
});

test.each(['@echo off\ncall other.cmd %*\n', '@sandbox.exe --no-network "%~dp0\\claude.exe" %*\n'])(
  'the batch file %j is refused',
  async (text) => {
    const { env, path } = installed(text);
    await expect(run(path, [], { env, timeoutMs: 30_000 })).rejects.toThrow('only a shell can run');
  },
);

test('a detached program gets its arguments and input, and gives its output and exit code', async () => {
  const { world, env, path } = installed(NPM_SHIM);
  const log = join(world.home, 'log');
  const child = await startDetached(path, ['-e', MESSAGE], {
    env,
    cwd: world.home,
    log,
    input: 'hi',
  });
  child.ref();
  expect(await once(child, 'exit')).toEqual([3, null]);
  expect(JSON.parse(readFileSync(log, 'utf8'))).toEqual(['-e', MESSAGE, 'hi', null]);
});

test('a command to paste is quoted for PowerShell', () => {
  const command = { program: 'C:\\c.exe', args: ["it's $x"], cwd: 'C:\\a b', env: { A: null } };
  expect(powerShellLine(command, {})).toBe(
    "Set-Location -ErrorAction Stop -LiteralPath 'C:\\a b'; $env:A = $null; & 'C:\\c.exe' 'it''s $x'",
  );
});

test('arguments that Windows PowerShell would damage are pasted as one command line', () => {
  const args = ['-c', 'roots=["C:\\\\a b"]', '', "it's C:\\", 'a\\"b'];
  const line = powerShellLine({ program: 'C:\\c.exe', args, cwd: 'C:\\', env: {} }, {});
  const [, passed] = /; Start-Process .* -FilePath 'C:\\c.exe' -ArgumentList '(.*)'$/.exec(line)!;
  expect(splitCommandLine(passed.replaceAll("''", "'"))).toEqual(args);
});

test('a variable that is not ours keeps its spelling, and the later of two spellings wins', () => {
  onWindows(new World());
  expect(
    withUsualNames({ Path: 'a', codex_home: 'b', TF_VAR_zone: 'c', KEY: 'd', Key: 'e' }),
  ).toEqual({ PATH: 'a', CODEX_HOME: 'b', TF_VAR_zone: 'c', Key: 'e' });
});

test("the home is the profile, whatever Git Bash's HOME says", () => {
  onWindows(new World());
  expect(homeOf({ HOME: '/c/other', USERPROFILE: 'C:\\Users\\me' })).toBe('C:\\Users\\me');
});

test.each([
  ['"a b c" d e', ['a b c', 'd', 'e']],
  [String.raw`"ab\"c" "\\" d`, ['ab"c', '\\', 'd']],
  [String.raw`a\\\b d"e f"g h`, [String.raw`a\\\b`, 'de fg', 'h']],
  [String.raw`a\\\"b c d`, [String.raw`a\"b`, 'c', 'd']],
  [String.raw`a\\\\"b c" d e`, [String.raw`a\\b c`, 'd', 'e']],
  ['a"b"" c d', ['ab" c d']],
  ['a "" C:\\ ', ['a', '', 'C:\\']],
])('the command line %s is split as the C runtime does', (line, words) => {
  expect(splitCommandLine(line)).toEqual(words);
});

const START = '134116992001234567';

async function heldOnWindows() {
  const world = onWindows(new ClaudeWorld());
  const session = world.session('a').reply({ calls: [BASH] });
  const holder = await world.hold(session, {
    pidDomain: `win32:${hostname().toLowerCase()}`,
    procStart: undefined,
    procStartFt: START,
  });
  const answer = (start: string | null) => {
    const command = '"C:\\Program Files\\claude.exe" --disallowedTools "Bash(git push)"';
    const rows = JSON.stringify([{ pid: holder.pid, start, command }]);
    const body = start === null ? 'exit 1' : `printf '%s\\r\\n' '${rows}'`;
    world.program('System32/WindowsPowerShell/v1.0/powershell.exe', body);
    world.machine.processes = processTableFor('win32', world.env);
  };
  return { world, session, holder, answer };
}

test("Claude Code's registry proves life, a reused id and death", async () => {
  const { world, holder, answer } = await heldOnWindows();
  const verdict = async (start: string | null) => {
    answer(start);
    return (await world.verdicts()).a;
  };
  expect(await verdict(START)).toMatchObject({ state: 'working' });
  expect(await verdict('134116992001234560')).toMatchObject({ state: 'working' });
  expect(await verdict('134116999991234567')).toMatchObject({ orphan: 'tool-window' });
  expect(await verdict(null)).toMatchObject({ uncertain: true, attention: false });
  // A reading from just before it started shows the previous owner of its id.
  expect(await verdict('134116991991234567')).toMatchObject({ uncertain: true, attention: false });
  // A start that is recorded in another unit is no proof of death.
  holder.update({
    procStartFt: undefined,
    procStart: '639028224001234560',
    startedAt: Date.UTC(2026, 0, 1, 0, 0, 1),
  });
  expect(await verdict(START)).toMatchObject({ state: 'working' });
  await holder.kill();
  expect(await verdict(null)).toMatchObject({ orphan: 'tool-window' });
});

test.each(['darwin', 'win32:another-pc'])(
  'a process id from %s means nothing here',
  async (pidDomain) => {
    const { world, holder } = await heldOnWindows();
    holder.update({ pidDomain });
    await holder.kill();
    expect((await world.verdicts()).a).toMatchObject({ uncertain: true, attention: false });
  },
);

test('sessions that are looked at together share a PowerShell that fails', async () => {
  const world = onWindows(new World());
  world.program('System32/WindowsPowerShell/v1.0/powershell.exe', 'echo >> "$HOME/tries"');
  vi.spyOn(performance, 'now').mockReturnValue(0);
  for (const pid of [4, 8, 12]) expect(await world.machine.processes.startStampOf(pid)).toBeNull();
  expect(readFileSync(join(world.home, 'tries'), 'utf8')).toBe('\n');
});

test("Claude Code's launch flags are seen exactly", async () => {
  const { world, session, answer } = await heldOnWindows();
  answer(START);
  await world.verdicts();
  expect(new LaunchFlags(world.claude, world.machine).recall(session.id)?.flags).toEqual([
    '--disallowedTools=Bash(git push)',
  ]);
});

test('what cannot be proven is said once for each source, and is no alarm', async () => {
  const world = new World();
  const workspace = world.workspace();
  for (const name of ['ash', 'birch']) inToolCall(workspace, name);
  calling(world, 'cedar');
  world.program('git.exe', 'exec git "$@"');
  onWindows(world);
  const { code, out, err } = await world.cli(
    'status',
    '--root',
    workspace.path,
    '--root',
    join(world.home, '.dsh'),
  );
  expect({ code, err }).toEqual({ code: 0, err: '' });
  expect(out.split(LIVENESS_UNKNOWN_HERE)).toHaveLength(3);
  expect(out).not.toContain('holds a lock');
  expect(Object.values(await world.verdicts()).map(({ uncertain }) => uncertain)).toEqual([
    true,
    true,
    true,
  ]);
  expect(await world.cli('end-tool', 'ash')).toMatchObject({
    code: 2,
    err: expect.stringContaining('Task Manager'),
  });
});
