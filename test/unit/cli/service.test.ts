import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, readdirSync } from 'node:fs';
import { statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { systemd } from '../../../src/cli/service/systemd';
import { jobOf } from '../../../src/cli/service/watch-job';
import { findPrograms, searchPath } from '../../../src/system/programs';
import { bundleOf } from '../../support/bundle';
import { asked } from '../../support/litany';
import { World, scratch } from '../../support/world';

const AWKWARD = `a b'c"d %h $HOME \${HOME} \\n <&> ]]> *[é];`;

function requireTool({ skip }: TestContext, name: string) {
  const [path] = findPrograms(name, searchPath({ PATH: '/usr/bin:/bin' }));
  return path ?? skip(`${name} is not installed`);
}

/** Foundling installed in an awkward folder, and a dead agent in another. */
function installed() {
  const world = new World();
  const folder = join(world.home, AWKWARD);
  const workspace = world.workspace({}, join(AWKWARD, 'orchard'));
  asked(workspace, 'birch');
  const cli = join(folder, 'dist', 'cli.js');
  mkdirSync(dirname(cli), { recursive: true });
  copyFileSync(bundleOf('src/cli/main.ts'), cli);
  copyFileSync(bundleOf('src/worker/main.ts'), join(dirname(cli), 'worker.js'));
  const env = { ...world.env, XDG_CONFIG_HOME: join(folder, 'config'), XDG_STATE_HOME: folder };
  const service = (...args: string[]) =>
    spawnSync(process.execPath, [cli, 'service', '--json', '--root', 'orchard', ...args], {
      env,
      cwd: folder,
      encoding: 'utf8',
    });
  const secretsFile = join(folder, 'config/foundling/secrets.env');
  return { world, env, folder, workspace, service, secretsFile };
}

/** systemd's verdict on a unit. At the level `debug` it also prints what it understood. */
function verify(context: TestContext, unit: string, level = 'info') {
  const folder = scratch();
  writeFileSync(join(folder, 'foundling.service'), unit);
  const { status, stdout, stderr } = spawnSync(
    requireTool(context, 'systemd-analyze'),
    ['verify', '--user', join(folder, 'foundling.service')],
    { env: { HOME: folder, XDG_RUNTIME_DIR: folder, SYSTEMD_LOG_LEVEL: level }, encoding: 'utf8' },
  );
  return { status, stdout, stderr };
}

/** The command and the variables of a unit, as systemd itself parses them. */
function parsedBySystemd(context: TestContext, unit: string) {
  const { stdout } = verify(context, unit, 'debug');
  const fields = (name: string) =>
    [...stdout.matchAll(new RegExp(`^\\s*${name}: (.*)$`, 'gm'))].map(([, value]) => value);
  const [line] = fields('Command Line');
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${line}`], { encoding: 'utf8' });
  return {
    // Variables are expanded only as the command starts, and `$$` then gives `$`.
    command: words
      .trimEnd()
      .split('\n')
      .map((word) => word.replace(/\$\$|\$\{\w+\}/g, (match) => (match === '$$' ? '$' : ''))),
    env: Object.fromEntries(fields('Environment').map((pair) => pair.split(/=(.*)/, 2))),
    secretsPattern: fields('EnvironmentFile')[0],
  };
}

function parsePlist(context: TestContext, input: string) {
  const script =
    'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';
  const python = requireTool(context, 'python3');
  return JSON.parse(execFileSync(python, ['-c', script], { input, encoding: 'utf8' }));
}

/** Starts a command as a service manager does, and returns its first alarm. */
async function firstAlarm([program, ...args]: string[], env: Record<string, string>) {
  const child = spawn(program, args, { env, cwd: '/', stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  onTestFinished(async () => void (child.kill('SIGKILL'), await exited));
  for await (const line of createInterface(child.stdout))
    if (JSON.parse(line).event === 'alarm') return JSON.parse(line).agent;
}

test('systemd accepts the unit without a warning, and rejects a broken one', (context) => {
  const { stdout: unit, status } = installed().service('--for', 'systemd', '--revive');
  expect(status).toBe(0);
  expect(unit).toMatch(/^KillMode=process$/m);
  expect(verify(context, unit)).toMatchObject({ status: 0, stderr: '' });
  expect(verify(context, unit.replace('ExecStart="', 'ExecStart=')).status).not.toBe(0);
});

test('the command that systemd reads from the unit watches the awkward folder', async (context) => {
  const { service, workspace, env: given, secretsFile } = installed();
  const unit = service('--for', 'systemd').stdout;
  const { command, env, secretsPattern } = parsedBySystemd(context, unit);
  expect(env).toEqual(given);
  expect(secretsPattern).toBe(secretsFile.replace(/[\\*[\]{}]/g, '\\$&'));
  expect(await firstAlarm(command, env)).toMatchObject({ name: 'birch', source: workspace.path });
});

test('a unit can run a Node whose own path is awkward', (context) => {
  const node = join(scratch(), AWKWARD);
  symlinkSync(process.execPath, node);
  const unit = systemd.describe(jobOf([node, '-p', 'process.argv[1]', AWKWARD], new World().env));
  expect(verify(context, unit)).toMatchObject({ status: 0, stderr: '' });
  const [program, ...args] = parsedBySystemd(context, unit).command;
  expect(execFileSync(program, args, { encoding: 'utf8' })).toBe(`${AWKWARD}\n`);
});

test('the plist parses, and its command watches with the secrets of the file', async (context) => {
  const { service, workspace, env, secretsFile } = installed();
  const server = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const posted = once(server, 'request');
  const webhook = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook?a=$b&c`;
  mkdirSync(dirname(secretsFile), { recursive: true });
  writeFileSync(secretsFile, `FOUNDLING_WEBHOOK='${webhook}'\n`);

  const plist = parsePlist(context, service('--for', 'launchd').stdout);
  expect(plist).toMatchObject({ AbandonProcessGroup: true, KeepAlive: true, RunAtLoad: true });
  expect(plist.EnvironmentVariables).toEqual(env);
  expect(await firstAlarm(plist.ProgramArguments, env)).toMatchObject({ source: workspace.path });
  expect((await posted)[0].url).toBe('/hook?a=$b&c');
});

test.each([
  ['systemd', 'systemd/user/foundling.service', /enable foundling.service[^]*enable-linger/],
  ['launchd', '../../Library/LaunchAgents/foundling.watch.plist', /bootstrap gui\/\d+ \//],
])('the commands for %s save the same file, and a private one for secrets', (name, path, calls) => {
  const { world, service, env, secretsFile } = installed();
  for (const tool of ['systemctl', 'loginctl', 'launchctl'])
    world.program(tool, 'echo "$@" >> "$HOME/calls"');
  const files = () => readdirSync(world.home, { recursive: true });
  const before = files();
  const { stdout, stderr } = service('--for', name, '--webhook', 'http://127.0.0.1:1/hook');
  expect(files()).toEqual(before);

  execFileSync('sh', ['-ec', stderr], { env, stdio: 'pipe' });
  expect(readFileSync(join(env.XDG_CONFIG_HOME, path), 'utf8')).toBe(stdout);
  expect(statSync(secretsFile).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(world.home, 'calls'), 'utf8')).toMatch(calls);
  writeFileSync(secretsFile, 'KEPT=1\n');
  execFileSync('sh', ['-ec', stderr], { env, stdio: 'pipe' });
  expect(readFileSync(secretsFile, 'utf8')).toBe('KEPT=1\n');
});

test.each(['systemd', 'launchd'])('nothing printed for %s holds a secret', async (name) => {
  const world = new World();
  Object.assign(world.env, {
    FOUNDLING_HEARTBEAT: 'http://127.0.0.1:1/hush',
    ITERATE_BEARER_TOKEN: 'hush',
    ANTHROPIC_API_KEY: 'hush',
  });
  const { code, out, err } = await world.cli(
    ...['service', '--for', name, '--webhook', 'http://127.0.0.1:1/hush'],
    ...['--iterate', 'http://127.0.0.1:1/?token=hush'],
  );
  expect(code).toBe(0);
  expect(out + err).not.toContain('hush');
  expect(err).toMatch(/FOUNDLING_WEBHOOK=.*\n.*FOUNDLING_HEARTBEAT=.*\n.*ITERATE_BEARER_TOKEN=/);
});

test('relative paths are made absolute, or left out of PATH', async () => {
  const world = new World();
  const program = world.program('tell', 'true');
  world.workspace({}, 'a');
  Object.assign(world.env, { PATH: `.:${world.bin}`, CODEX_HOME: '~/codex' });
  const { out } = await world.cli('service', '--for=systemd', '--exec=tell', '--root=~/a');
  expect(out).toContain(`"--exec=${program}" "--root=${world.home}/a"`);
  expect(out).toContain(`"PATH=${world.bin}"`);
  expect(out).toContain(`"CODEX_HOME=${world.home}/codex"`);
});

test("under the editor's Electron, the unit and the commands run it as Node", async () => {
  process.versions.electron = '34.0.0';
  onTestFinished(() => void delete process.versions.electron);
  const { out, err } = await new World().cli('service', '--for', 'systemd');
  expect(out).toContain('Environment="ELECTRON_RUN_AS_NODE=1"');
  expect(err).toMatch(/^ELECTRON_RUN_AS_NODE=1 .* service /m);
});

test('on Windows it says that there is none', async () => {
  const [world, { platform }] = [new World(), process];
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  const { code, out, err } = await world.cli('service');
  expect([code, out]).toEqual([2, '']);
  expect(err).toContain('no service for Windows');
});

test.each([
  [['--root', '/a\nExecStartPre=/bin/false'], {}, /--root=\/a\\nExec.*line break/],
  [[], { CODEX_HOME: '/a\rb' }, /CODEX_HOME: it has a line break/],
  [['http://127.0.0.1:1/hush'], {}, /^foundling: service takes only options.\nSee/],
  [['--root', '~/nowhere'], {}, /^foundling: Not watching .*nowhere: .*not exist/],
  [['--root', '~'], {}, /^foundling: Not watching .*: no harness keeps agents/],
  [['--for', 'cron'], {}, /systemd or launchd/],
  [['--harness', 'nope'], {}, /nope/],
  [['--iterate', 'http://me:hush@127.0.0.1:1'], {}, /^foundling: --iterate: .* hold a login/],
])('%j with %j is refused', async (args, env, message) => {
  const world = new World();
  Object.assign(world.env, env);
  const { code, out, err } = await world.cli('service', ...args);
  expect([code, out]).toEqual([2, '']);
  expect(err).toMatch(message);
});
