import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { realPath, statOf } from '../../src/system/files';
import { processIds, readProcessLink } from '../../src/system/procfs';
import { installCodex } from './install-codex';

export type Answer =
  | { text: string }
  | { tool: string; input: object; namespace?: string }
  | { status: number; error: object; headers?: Record<string, string> };

/** By a part of the newest message: the answer to it, or the answers to it and to each result after it. */
export type Script = Record<string, Answer | Answer[]>;

/** A tool call that runs until its driver dies. */
export const ENDLESS_TOOL = {
  tool: 'exec_command',
  input: {
    cmd: 'for i in $(seq 600); do echo . || exit; sleep 0.2; done',
    yield_time_ms: 120_000,
    login: false,
  },
};

/** Gives each step its scripted answer, and otherwise says that it is done. */
async function startModel(script: Script) {
  const requests: { thread: string; message: string; model: string; at: number }[] = [];
  const server = createServer(async (request, response) => {
    const { input, model } = JSON.parse(await text(request));
    const at = input.findLastIndex(
      ({ role, type }: any) => role === 'user' || type === 'agent_message',
    );
    const message = input[at].content
      .map((part: any) => part.text ?? part.encrypted_content)
      .join('');
    const step = input.slice(at).filter(({ type }: any) => type?.endsWith('_output')).length;
    const answers = Object.entries(script).find(([part]) => message.includes(part))?.[1] ?? [];
    const answer: Answer = [answers].flat()[step] ?? { text: 'Done.' };
    const thread = String(request.headers['thread-id']);
    const id = requests.push({ thread, message, model, at: Date.now() });
    if ('status' in answer) {
      response.writeHead(answer.status, answer.headers);
      return void response.end(JSON.stringify({ error: answer.error }));
    }
    const item =
      'tool' in answer
        ? {
            type: 'function_call',
            call_id: `call_${id}`,
            name: answer.tool,
            namespace: answer.namespace,
            arguments: JSON.stringify(answer.input),
          }
        : { type: 'message', role: 'assistant', content: [{ type: 'output_text', ...answer }] };
    const usage = { input_tokens: 104_990, output_tokens: 10, total_tokens: 105_000 };
    const events = [
      { type: 'response.created', response: { id: `resp_${id}` } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id: `resp_${id}`, usage } },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}

function configOf(url: string, settings: string) {
  return `check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false, shell_snapshot = false, daemon_auto_start = false }
model_provider = "scripted"
${/^model =/m.test(settings) ? '' : 'model = "gpt-5.5"'}
${settings}

[model_providers.scripted]
name = "Scripted"
base_url = "${url}"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`;
}

/** The real Codex on a scratch home, talking to a scripted model on loopback. */
export async function realCodex(folder: string, script: Script) {
  const [installed, model] = await Promise.all([installCodex(), startModel(script)]);
  const [home, bin, cwd, temporary] = ['.codex', 'codex-bin', 'project', 'tmp'].map((name) =>
    join(folder, name),
  );
  for (const path of [home, bin, cwd, temporary]) mkdirSync(path, { recursive: true });
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync(installed, join(bin, 'codex'));
  for (const tool of ['sh', 'bash', 'seq', 'sleep', 'touch'])
    symlinkSync(`/bin/${tool}`, join(bin, tool));
  // Codex makes no sandbox helpers in a home that is inside the temporary directory.
  const env = {
    PATH: bin,
    HOME: folder,
    CODEX_HOME: home,
    TMPDIR: temporary,
    SCRIPTED_API_KEY: 'scripted',
  };

  /** Rewrites config.toml, with these lines of TOML added. */
  const configure = (settings = '') =>
    writeFileSync(join(home, 'config.toml'), configOf(model.url, settings));
  configure();

  /** The processes that work in this scratch folder: those started here, by a revival, or as tools. */
  const pids = () =>
    processIds().filter((pid) => [cwd, home].includes(readProcessLink(pid, 'cwd') ?? ''));
  const killAll = () =>
    expect.poll(() => pids().filter((pid) => signal(pid, 'SIGKILL'))).toEqual([]);
  onTestFinished(killAll);

  const start = (args: string[]) => spawn(join(bin, 'codex'), args, { env, cwd });

  /** Starts `codex exec`, and returns once it has named its thread. */
  async function exec(prompt: string, ...args: string[]) {
    const child = start(['exec', '--json', '--skip-git-repo-check', ...args, '-']);
    const [errors, exited] = [text(child.stderr), once(child, 'exit')];
    child.stdin.end(prompt);
    for await (const line of createInterface(child.stdout)) {
      child.stdout.resume();
      return { id: JSON.parse(line).thread_id as string, exited };
    }
    throw new Error(`codex exec ended at once: ${await errors}`);
  }

  /** Starts an app-server on standard input and output, as an editor does. */
  async function startStdioHost() {
    const child = start(['app-server']);
    child.stderr.resume();
    const host = hostClient(cwd, (line) => child.stdin.write(`${line}\n`));
    createInterface(child.stdout).on('line', host.receive);
    return host.initialize();
  }

  /** Starts an app-server on the daemon's socket, without the daemon's copy of Codex and its updater. */
  async function startDaemon() {
    const child = start(['app-server', '--listen', 'unix://']);
    for (const pipe of [child.stdout, child.stderr]) pipe.resume();
    const link = join(home, 'app-server-control', 'app-server-control.sock');
    await expect.poll(() => statOf(link)?.isSocket()).toBe(true);
    const path = realPath(link);
    onTestFinished(() => rmSync(path, { force: true }));
    const socket = new WebSocket('ws://localhost/', {
      createConnection: () => connect(path),
      perMessageDeflate: false,
    });
    onTestFinished(() => socket.terminate());
    const host = hostClient(cwd, (line) => socket.send(line));
    await once(
      socket.on('message', (data) => host.receive(String(data))).on('error', () => undefined),
      'open',
    );
    return host.initialize();
  }

  const { requests } = model;
  return {
    home,
    bin,
    cwd,
    env,
    requests,
    configure,
    pids,
    killAll,
    exec,
    startStdioHost,
    startDaemon,
  };
}

function signal(pid: number, name: NodeJS.Signals) {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** An app-server's client, which leaves approvals and questions unanswered. */
function hostClient(cwd: string, send: (line: string) => void) {
  const pending = new Map<number, (message: any) => void>();
  const turnsEnded: string[] = [];
  function receive(line: string) {
    const message = JSON.parse(line);
    if (message.method === 'turn/completed') turnsEnded.push(message.params.threadId);
    if (!message.method) pending.get(message.id)?.(message);
  }
  async function call(method: string, params: object) {
    const id = pending.size + 1;
    const answer = new Promise<any>((resolve) => pending.set(id, resolve));
    send(JSON.stringify({ id, method, params }));
    const { result, error } = await answer;
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  const prompt = (threadId: string, text: string, settings = {}) =>
    call('turn/start', { threadId, input: [{ type: 'text', text }], ...settings });
  async function begin(text: string, settings = {}, turnSettings = {}): Promise<string> {
    const { thread } = await call('thread/start', { cwd, ...settings });
    await prompt(thread.id, text, turnSettings);
    return thread.id;
  }
  async function initialize() {
    const capabilities = { experimentalApi: true };
    await call('initialize', { clientInfo: { name: 'test', version: '1' }, capabilities });
    send(JSON.stringify({ method: 'initialized' }));
    return { call, prompt, begin, turnsEnded };
  }
  return { receive, initialize };
}

/** The `turn_context` of each turn in a rollout. */
export function turnContextsIn(path: string): any[] {
  return readFileSync(path, 'utf8')
    .split('\n')
    .filter((line) => line.includes('"type":"turn_context"'))
    .map((line) => JSON.parse(line).payload);
}
