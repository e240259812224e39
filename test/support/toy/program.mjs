/** The toy's agent program. `toy <log>` runs one turn on the message in its standard input. */

import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import process from 'node:process';
import { setTimeout as sleep } from 'node:timers/promises';

const log = process.argv[2];
const pidFile = join(process.env.TOY_HOME, 'drivers', basename(log, '.jsonl'));
const write = (row) => appendFileSync(log, `${JSON.stringify({ ...row, at: Date.now() })}\n`);

mkdirSync(dirname(pidFile), { recursive: true });
writeFileSync(pidFile, String(process.pid));
const text = readFileSync(0, 'utf8');
write({ type: 'prompt', text });
if (text.startsWith('$')) {
  write({ type: 'call', text: text.slice(1) });
  await sleep(60_000);
}
write({ type: 'reply', text: 'Done.', tokens: 1000 + text.length });
rmSync(pidFile);
