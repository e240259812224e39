import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { Refusal, type Operator } from '../../core/harness';
import { lastWords } from '../../core/quote';
import { oneLine, summariseInput } from '../../core/text';
import { errorMessage } from '../../system/errors';
import { isDirectory } from '../../system/files';
import { parentIdOf } from './observe';
import type { DshProgram } from './program';
import type { Session } from './session';

const HANDSHAKE_TIMEOUT_MS = 60_000;
const EXIT_TIMEOUT_MS = 5000;

export interface AcpTurn {
  sessionId: string;
  name: string;
  cwd: string;
  text: string;
  /** Ends the process, and with it the turn. */
  signal: AbortSignal;
}

/** Throws for a session that dsh would decline to resume over ACP. */
export function requireResumable(session: Session, { version }: DshProgram): void {
  const { header } = session.fold;
  if (header?.origin) {
    throw new Refusal(
      `dsh ${version} resumes no child or fork from outside. Send the message from dsh's own page.`,
      { parent: parentIdOf(session) ?? undefined },
    );
  }
  const cwd = header?.cwd ?? '';
  if (!isDirectory(cwd))
    throw new Refusal(`dsh resumes a session only in its own folder, and ${cwd} is gone.`);
}

/** What the person should know before a session is resumed over ACP. */
export function acpWarnings({ fold: { preset } }: Session): string[] {
  if (preset === null) return [];
  return [
    `dsh will resume it without its preset “${oneLine(preset, 80)}”, so its tools and instructions may differ.`,
  ];
}

/** Resumes a session in a process of our own and prompts it. `ended` settles when the turn does. */
export async function promptOverAcp(
  { path, env }: DshProgram,
  { sessionId, name, cwd, text, signal }: AcpTurn,
  operator: Operator,
): Promise<{ ended: Promise<void> }> {
  // Loaded only here, as it is large and few revivals take this route.
  const { client, methods, ndJsonStream, PROTOCOL_VERSION } =
    await import('@agentclientprotocol/sdk');
  const child = spawn(path, ['--profile', 'acp'], { env, cwd, signal });
  let stderr = '';
  child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-4096)));
  child.stdin.on('error', () => undefined);
  child.on('error', (error) => (stderr += `\n${error.message}`));
  const exited = once(child, 'close').catch(() => undefined);
  const explain = (error: unknown): string => `${errorMessage(error)} ${lastWords(stderr)}`.trim();
  const finish = async (): Promise<void> => {
    child.stdin.end();
    const timer = setTimeout(() => child.kill('SIGKILL'), EXIT_TIMEOUT_MS);
    await exited;
    clearTimeout(timer);
  };

  const { agent } = client({ name: 'foundling' })
    .onRequest(methods.client.session.requestPermission, ({ params }) =>
      askPermission(params, name, operator),
    )
    .onNotification(methods.client.session.update, () => undefined)
    .connect(
      ndJsonStream(
        Writable.toWeb(child.stdin),
        Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
      ),
    );

  const impatience = setTimeout(() => child.kill('SIGKILL'), HANDSHAKE_TIMEOUT_MS);
  try {
    await agent.request(methods.agent.initialize, {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    await agent.request(methods.agent.session.resume, { sessionId, cwd, mcpServers: [] });
  } catch (error) {
    await finish();
    throw new Refusal(`dsh would not resume the session: ${explain(error)}`);
  } finally {
    clearTimeout(impatience);
  }

  const turn = async (): Promise<void> => {
    try {
      await agent.request(methods.agent.session.prompt, {
        sessionId,
        prompt: [{ type: 'text', text }],
      });
      // The turn is over either way, and the process ends next.
      await agent.request(methods.agent.session.close, { sessionId }).catch(() => undefined);
    } catch (error) {
      throw new Refusal(`The turn did not finish: ${explain(error)}`, { queued: 'unknown' });
    } finally {
      await finish();
    }
  };
  return { ended: turn() };
}

/** Only the person approves. With no answer from them, the call is declined this once. */
async function askPermission(
  { toolCall, options }: RequestPermissionRequest,
  name: string,
  operator: Operator,
): Promise<RequestPermissionResponse> {
  const call = [toolCall.title ?? toolCall.toolCallId, summariseInput(toolCall.rawInput)]
    .filter(Boolean)
    .join(': ');
  const choice = await operator.choose(
    `${name} asks for permission. ${call}`,
    options.map((option) => option.name),
  );
  const option =
    choice === null ? options.find(({ kind }) => kind === 'reject_once') : options[choice];
  return {
    outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
  };
}
