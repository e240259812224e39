import { spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { ifReadable, pathsIn } from '../../src/system/files';
import { isWithin } from '../../src/system/paths';
import { isRunning } from '../../src/system/processes';
import { processIds, readProcessLink } from '../../src/system/procfs';
import { startClaudeModel, type Script } from './claude-model';
import { installClaude } from './install-claude';

const KEY = 'sk-ant-scripted-00000000000000000000';

/** The real Claude Code on a scratch home in `folder`, talking to a scripted model on loopback. */
export async function realClaude(folder: string, script: Script) {
  const [installed, model] = await Promise.all([installClaude(), startClaudeModel(script)]);
  const [home, bin, cwd, temporary] = ['.claude', 'claude-bin', 'project', 'tmp'].map((name) =>
    join(folder, name),
  );
  for (const path of [join(home, 'projects'), bin, cwd, temporary])
    mkdirSync(path, { recursive: true });
  const program = join(bin, 'claude');
  symlinkSync(installed, program);
  const env = {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: folder,
    TMPDIR: temporary,
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: model.url,
    DISABLE_TELEMETRY: '1',
    DISABLE_ERROR_REPORTING: '1',
    DISABLE_AUTOUPDATER: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };

  /** Background sessions start only in a folder that has been trusted. */
  function trust(hasTrustDialogAccepted: boolean) {
    const state = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)] },
      projects: { [cwd]: { hasTrustDialogAccepted } },
    };
    writeFileSync(join(folder, '.claude.json'), JSON.stringify(state));
  }
  trust(true);

  // The supervisor keeps its sockets and its spare workers here, whatever the temporary folder is.
  const digest = createHash('sha256').update(home).digest('hex').slice(0, 8);
  const supervisorFolder = `/tmp/cc-daemon-${process.getuid!()}/${digest}`;

  /** The processes of this scratch copy and of its tools, whoever started them. */
  const pids = () =>
    processIds().filter((pid) => {
      const isClaude = readProcessLink(pid, 'exe') === realpathSync(installed);
      const places = isClaude ? [folder, supervisorFolder] : [cwd];
      const place = readProcessLink(pid, 'cwd') ?? '';
      return places.some((one) => isWithin(place, one)) && isRunning(pid);
    });

  /** Kills them all, as a power cut would. They are frozen first, so that none sees another die. */
  async function killAll() {
    const kill = () => {
      const found = pids();
      for (const signal of ['SIGSTOP', 'SIGKILL'])
        for (const pid of found) ifReadable(() => process.kill(pid, signal));
      return found;
    };
    await expect.poll(kill).toEqual([]);
  }
  onTestFinished(async () => {
    await killAll();
    rmSync(supervisorFolder, { recursive: true, force: true });
    model.close();
  });

  /** Starts a session in print mode. Without a prompt it stays open, and `say` gives it one. */
  function start(prompt: string | null, flags = ['--allowedTools', 'Bash']) {
    const id = randomUUID();
    const streams = ['--input-format=stream-json', '--output-format=stream-json', '--verbose'];
    const args = ['-p', '--session-id', id, ...(prompt === null ? streams : []), ...flags];
    const child = spawn(program, args, { env, cwd, stdio: ['pipe', 'pipe', 'ignore'] });
    const exited = once(child, 'exit');
    const results = new EventEmitter();
    createInterface(child.stdout).on('line', (line) => {
      if (line.includes('"type":"result"')) results.emit('result');
    });
    if (prompt !== null) child.stdin.end(prompt);
    return {
      id,
      pid: child.pid!,
      exited,
      /** Resolves once the turn has ended. */
      say(content: string) {
        child.stdin.write(
          `${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`,
        );
        return once(results, 'result');
      },
      async kill() {
        child.kill('SIGKILL');
        await exited;
      },
    };
  }

  /** The pids that have an entry in the registry. */
  const registered = () =>
    pathsIn(join(home, 'sessions'))
      .filter((path) => path.endsWith('.json'))
      .map((path) => parseInt(basename(path)));

  /** The ids of the sessions that have a transcript. */
  const sessionIds = () => transcripts().map((path) => basename(path, '.jsonl'));
  const transcripts = () =>
    pathsIn(join(home, 'projects'))
      .flatMap(pathsIn)
      .filter((path) => path.endsWith('.jsonl'));

  /** The `user` and `assistant` rows of a session. */
  const rowsOf = (id: string): any[] =>
    readFileSync(
      transcripts().find((path) => path.includes(id))!,
      'utf8',
    )
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter(({ type }) => type === 'user' || type === 'assistant');

  const { requests } = model;
  return {
    home,
    bin,
    cwd,
    env,
    program,
    requests,
    trust,
    pids,
    registered,
    killAll,
    start,
    sessionIds,
    rowsOf,
  };
}

/** A tool call that runs for two minutes, unless it is killed. */
export const ENDLESS_TOOL = {
  tool: 'Bash',
  input: { command: "sh -c 'sleep 120; echo finished'", description: 'Wait' },
};
