/** Stands in for `dsh --profile acp` of release 0.1.2 and later, on uncompressed logs. */

import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  PROTOCOL_VERSION,
  RequestError,
  agent,
  methods,
  ndJsonStream,
} from '@agentclientprotocol/sdk';
import { parseObject } from '../../system/json';
import { lock } from './lock';
import { ResumedSession } from './resumed';
import { SessionWriter } from './writer';

const HOME = process.env.DSH_HOME ?? '';

function findLog(id: string): string {
  const sessions = join(HOME, 'sessions');
  const files = readdirSync(sessions, { recursive: true, encoding: 'utf8' });
  const log = files.find((file) => file.includes(id) && file.endsWith('.jsonl'));
  if (log === undefined) throw new RequestError(-32002, `no session ${id}`);
  return join(sessions, log);
}

function serve(): void {
  let session: ResumedSession | undefined;
  const { closed } = agent({ name: 'stand-in' })
    .onRequest(methods.agent.initialize, () => ({ protocolVersion: PROTOCOL_VERSION }))
    .onRequest(methods.agent.session.resume, async ({ params: { sessionId, cwd }, client }) => {
      const path = findLog(sessionId);
      const header = parseObject(readFileSync(path, 'utf8').split('\n', 1).join());
      if (header.parentSession !== undefined || header.cwd !== cwd)
        throw RequestError.invalidParams(undefined, `${sessionId} cannot be resumed here`);
      const log = SessionWriter.resume(path);
      await lock(log.lockPath);
      if (log.turnOpen) log.end('interrupted');
      session = new ResumedSession(log.event('session/end-seed'), HOME, cwd, client);
      return {};
    })
    .onRequest(methods.agent.session.prompt, async ({ params: { prompt } }) => {
      if (!session) throw new RequestError(-32002, 'no session has been resumed');
      await session.prompt(
        prompt.map((block) => (block.type === 'text' ? block.text : '')).join(''),
      );
      return { stopReason: 'end_turn' };
    })
    .onRequest(methods.agent.session.close, () => {
      session?.close();
      return {};
    })
    .connect(
      ndJsonStream(
        Writable.toWeb(process.stdout),
        Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>,
      ),
    );
  void closed.then(() => {
    session?.close();
    process.exit(0);
  });
}

if (process.argv.includes('--version')) console.log('0.1.3 (stand-in)');
else serve();
