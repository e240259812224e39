/** Stands in for `dsh --profile acp` of release 0.1.2 and later, on uncompressed logs. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  PROTOCOL_VERSION,
  RequestError,
  agent,
  methods,
  ndJsonStream,
} from '@agentclientprotocol/sdk';
import { SessionWriter } from './writer';

const THINKING_MS = 1200;

function findLog(id: string): string {
  const sessions = join(process.env.DSH_HOME ?? '', 'sessions');
  const files = readdirSync(sessions, { recursive: true, encoding: 'utf8' });
  const log = files.find((file) => file.includes(id) && file.endsWith('.jsonl'));
  if (log === undefined) throw new RequestError(-32002, `no session ${id}`);
  return join(sessions, log);
}

/** Node cannot lock a file, so a child holds the lock for as long as its input stays open. */
async function lock(path: string): Promise<void> {
  const script =
    'open(my $f, "<", $ARGV[0]) or exit 1; flock($f, 6) or exit 1; $| = 1; print "held"; <STDIN>';
  const holder = spawn('perl', ['-e', script, path], { stdio: ['pipe', 'pipe', 'inherit'] });
  const held = await Promise.race([
    once(holder.stdout, 'data').then(() => true),
    once(holder, 'exit').then(() => false),
  ]);
  if (!held) throw new RequestError(-32000, 'SessionAlreadyOwnedError');
}

function serve(): void {
  let log: SessionWriter | undefined;
  const { closed } = agent({ name: 'stand-in' })
    .onRequest(methods.agent.initialize, () => ({ protocolVersion: PROTOCOL_VERSION }))
    .onRequest(methods.agent.session.resume, async ({ params }) => {
      const found = SessionWriter.resume(findLog(params.sessionId));
      await lock(found.lockPath);
      log = found.end('interrupted').event('session/end-seed');
      return {};
    })
    .onRequest(methods.agent.session.prompt, async ({ params: { sessionId, prompt }, client }) => {
      if (!log) throw new RequestError(-32002, 'no session has been resumed');
      const call = {
        id: `call-${log.seq}`,
        name: 'bash',
        input: { command: 'git status --short' },
      };
      log
        .prompt(prompt.map((block) => (block.type === 'text' ? block.text : '')).join(''))
        .header('resume');
      await sleep(THINKING_MS);
      log
        .reply({ text: 'First I will see how far I got.', calls: [call], tokens: 23_000 })
        .event('approval/asked', { id: call.id, callId: call.id });
      const { outcome } = await client.request(methods.client.session.requestPermission, {
        sessionId,
        toolCall: { toolCallId: call.id, title: call.name, rawInput: call.input },
        options: [
          { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
          { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
        ],
      });
      const allowed = outcome.outcome === 'selected' && outcome.optionId === 'allow';
      log
        .event('approval/decided', { id: call.id })
        .result(call.id, allowed ? 'Nothing to commit.' : 'Declined.', !allowed)
        .nextStep();
      await sleep(THINKING_MS);
      log
        .reply({
          text: allowed ? 'It had all gone through. Done.' : 'Then I will stop here.',
          tokens: 24_100,
        })
        .end();
      return { stopReason: 'end_turn' };
    })
    .onRequest(methods.agent.session.close, () => ({}))
    .connect(
      ndJsonStream(
        Writable.toWeb(process.stdout),
        Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>,
      ),
    );
  void closed.then(() => process.exit(0));
}

if (process.argv.includes('--version')) console.log('0.1.3 (stand-in)');
else serve();
