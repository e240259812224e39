/** Writes and holds a session of Claude Code or of Codex, with the same calls for both. */

import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import { RolloutWriter } from '../../src/demo/codex-writer';
import { ownPidDomain } from '../../src/harnesses/claude/proof';
import { lockHolder } from './lock-holder';

const OUTPUT = 'src/search/terms.ts: within the limits, so go on\n'.repeat(80);

interface Log {
  id: string;
  path: string;
  prompt(): void;
  call(id: string): void;
  result(id: string): void;
  answer(): void;
  /** Starts a process that holds the session as a driver does. */
  hold(): Promise<ChildProcess>;
}

function claudeLog(home: string, cwd: string, ageMs: number): Log {
  const log = ClaudeWriter.create(home, { cwd, ageMs, model: 'claude-sonnet-4-5' });
  return {
    id: log.id,
    path: log.path,
    prompt: () => log.prompt('Go on with the search.').title('Search'),
    call: (id) => log.reply({ calls: [{ id, name: 'Bash', input: { command: 'make' } }] }),
    result: (id) => log.result(id, OUTPUT),
    answer: () => log.reply({ text: 'Done.' }),
    async hold() {
      const holder = spawn('cat');
      await once(holder, 'spawn');
      const { pid } = holder;
      const procStart = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[21];
      const entry = { pid, procStart, sessionId: log.id, startedAt: Date.now(), status: 'busy' };
      mkdirSync(join(home, 'sessions'), { recursive: true });
      const text = JSON.stringify({ ...entry, pidDomain: ownPidDomain() });
      writeFileSync(join(home, 'sessions', `${pid}.json`), text);
      return holder;
    },
  };
}

function codexLog(home: string, cwd: string, ageMs: number): Log {
  const header = { base_instructions: { text: 'Be careful. '.repeat(1800) } };
  const log = new RolloutWriter(home, { cwd, ageMs, header });
  return {
    id: log.id,
    path: log.path,
    prompt: () => log.prompt('Go on with the search.'),
    call: (id) => log.call(id, { cmd: 'make' }).record(12_000),
    result: (id) => log.result(id, OUTPUT).count(12_000),
    answer: () => log.answer('Done.', 12_000).end(),
    async hold() {
      mkdirSync(join(home, 'thread-writer-locks'), { recursive: true });
      const holder = await lockHolder(join(home, 'thread-writer-locks', `${log.id}.lock`));
      log.time = Date.now();
      return holder;
    },
  };
}

export const SESSION_LOGS = { claude: claudeLog, codex: codexLog };
export type LogFormat = keyof typeof SESSION_LOGS;
