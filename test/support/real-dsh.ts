import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { installDsh } from './install-dsh';

type Answer = { text: string } | { tool: string; input: object } | { status: number };

/** Gives each step the answer scripted for the newest prompt, and otherwise says that it is done. */
async function startModel(script: Record<string, Answer>) {
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const { messages, max_tokens } = JSON.parse(body);
    const prompts = messages.slice(messages.findLastIndex(({ role }: any) => role !== 'user') + 1);
    const scripted = prompts.map(({ content }: any) => script[content]).findLast(Boolean);
    const isTitle = max_tokens === 64;
    const answer: Answer = isTitle ? { text: 'Scripted task' } : (scripted ?? { text: 'Done.' });
    if (!isTitle) requests.push(body);
    if ('status' in answer) {
      response.writeHead(answer.status, { 'retry-after': '3600' });
      return void response.end('{"error":{"message":"Rate limit reached"}}');
    }
    const call = 'tool' in answer && {
      index: 0,
      id: `call_${requests.length}`,
      type: 'function',
      function: { name: answer.tool, arguments: JSON.stringify(answer.input) },
    };
    const chunks = [
      {
        choices: [
          { index: 0, delta: call ? { tool_calls: [call] } : { content: (answer as any).text } },
        ],
      },
      {
        choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }],
        usage: { prompt_tokens: 50_000, completion_tokens: 10 },
      },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(
      [...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]']
        .map((data) => `data: ${data}\n\n`)
        .join(''),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** The real dsh on a scratch home, talking to a scripted model on loopback. */
export async function realDsh(folder: string, script: Record<string, Answer>) {
  const [installed, model] = await Promise.all([installDsh(), startModel(script)]);
  const [home, bin, cwd] = ['.dsh', 'dsh-bin', 'project'].map((name) => join(folder, name));
  for (const path of [home, bin, cwd]) mkdirSync(path, { recursive: true });
  symlinkSync(installed.node, join(bin, 'node'));
  symlinkSync(installed.dsh, join(bin, 'dsh'));
  // Web search has an endpoint of its own.
  writeFileSync(join(home, 'cordis.patch.yml'), '[{id: web-search-deepseek, disabled: true}]');
  const env = {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: folder,
    DSH_HOME: home,
    DSH_TELEMETRY_DISABLED: '1',
    DEEPSEEK_API_KEY: 'scripted',
    DEEPSEEK_BASE_URL: model.url,
  };

  /** The processes that run this scratch copy of dsh, whoever started them. */
  const pids = () =>
    readdirSync('/proc')
      .filter((pid) => {
        try {
          return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(`${bin}/dsh\0web`);
        } catch {
          return false;
        }
      })
      .map(Number)
      .filter(Boolean);
  onTestFinished(async () => {
    for (const pid of pids()) process.kill(pid, 'SIGKILL');
    await expect.poll(pids).toEqual([]);
  });

  async function startHost() {
    const child = spawn(join(bin, 'dsh'), ['web', '--no-open', '--port', '0'], {
      env,
      cwd,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const kill = async () => {
      child.kill('SIGKILL');
      await once(child, 'exit');
    };
    for await (const line of createInterface(child.stdout)) {
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
      if (url) return { pid: child.pid!, url, kill, ...hostAt(url, cwd) };
    }
    throw new Error('The dsh host ended before it printed its address.');
  }
  return { home, bin, cwd, env, pids, startHost, requests: model.requests };
}

export function hostAt(url: string, cwd = '') {
  async function call(method: string, payload: object) {
    const body = JSON.stringify({ type: 'client-request', rpcId: 'test', method, payload });
    const response = await fetch(new URL(`/api/${method}`, url), {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    const { result } = (await response.json()) as any;
    if (!result.ok) throw new Error(JSON.stringify(result.error));
    return result.value;
  }
  async function begin(prompt: string): Promise<string> {
    const { sessionId } = await call('session.create', { cwd });
    await call('session.prompt', {
      sessionId,
      mode: 'queue',
      content: [{ type: 'text', text: prompt }],
    });
    return sessionId;
  }
  return { call, begin };
}

/** A tool call that runs until its host dies. */
export const ENDLESS_TOOL = {
  tool: 'bash',
  input: {
    command: 'for i in $(seq 600); do echo . || exit; sleep 0.2; done',
    description: 'Wait',
  },
};
