import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { Refusal, type Prompter } from '../../core/model/harness';
import { oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { isDirectory } from '../../system/files';
import { invocationOf } from '../../system/programs';
import { lastWords } from '../kit/quote';
import type { FamilyWatch } from './family-watch';
import type { DshSession } from './format';
import { Permissions } from './permission';
import type { DshProgram } from './program';

const HANDSHAKE_TIMEOUT_MS = 60_000;
const EXIT_TIMEOUT_MS = 5000;

export interface AcpTurn {
  sessionId: string;
  name: string;
  cwd: string;
  text: string;
  family: FamilyWatch;
  /** Ends the process, and with it the turn. */
  signal: AbortSignal;
}

/** Throws for a session that dsh would decline to resume over ACP. */
export function requireResumable(session: DshSession, { version }: DshProgram): void {
  const { header } = session.fold;
  if (session.preferredFile && session.preferredFile !== session.file) {
    throw new Refusal(
      `An older dsh has gone on with this session, and dsh ${version} would resume ${basename(session.preferredFile.path)} without that work. Revive it with the older one.`,
    );
  }
  if (header?.origin) {
    throw new Refusal(
      `dsh ${version} resumes no child or fork from outside. Send the message from dsh's own page.`,
      { parent: session.fold.parentId ?? undefined },
    );
  }
  const cwd = header?.cwd ?? '';
  if (!isDirectory(cwd))
    throw new Refusal(`dsh resumes a session only in its own folder, and ${cwd} is gone.`);
}

/** Returns what the person should know before a session is resumed over ACP. */
export function acpWarnings({ fold: { preset } }: DshSession): string[] {
  if (preset === null) return [];
  return [
    `dsh will resume it without its preset “${oneLine(preset, 80)}”, so its tools and instructions may differ.`,
  ];
}

/**
 * Resumes a session in a process of our own and prompts it. `ended` resolves only once all the work
 * is over: the turn, the children that it left in the background, and the turns that they start.
 */
export async function promptOverAcp(
  { path, env }: DshProgram,
  { sessionId, name, cwd, text, family, signal }: AcpTurn,
  prompter: Prompter,
): Promise<{ ended: Promise<void> }> {
  // The SDK is loaded only here, as it is large and few revivals take this route.
  const { client, methods, ndJsonStream, PROTOCOL_VERSION } =
    await import('@agentclientprotocol/sdk');
  const { program, args } = invocationOf(path, ['--profile', 'acp'], env);
  const child = spawn(program, args, { env, cwd, signal, windowsHide: true });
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

  const permissions = new Permissions(name, prompter);
  const connection = client({ name: 'foundling' })
    .onRequest(methods.client.session.requestPermission, ({ params }) => permissions.ask(params))
    .onNotification(methods.client.session.update, ({ params }) => permissions.note(params.update))
    .connect(
      ndJsonStream(
        Writable.toWeb(child.stdin),
        Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
      ),
    );
  const { agent } = connection;

  const handshakeTimer = setTimeout(() => child.kill('SIGKILL'), HANDSHAKE_TIMEOUT_MS);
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
    clearTimeout(handshakeTimer);
  }

  const turn = async (): Promise<void> => {
    try {
      // The prompt returns when the parent is idle, and closing then would dispose of its children.
      const { stopReason } = await agent
        .request(methods.agent.session.prompt, { sessionId, prompt: [{ type: 'text', text }] })
        .finally(() => family.untilIdle(connection.signal));
      if (stopReason === 'cancelled') throw new Error('dsh cancelled it.');
      // The work is over either way, and the process ends next.
      await agent.request(methods.agent.session.close, { sessionId }).catch(() => undefined);
    } catch (error) {
      throw new Refusal(`The turn did not finish: ${explain(error)}`, { queued: 'unknown' });
    } finally {
      await finish();
    }
  };
  return { ended: turn() };
}
