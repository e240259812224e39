/** What is quoted for an alarm, and what opens on a click. */

import { join } from 'node:path';
import type { LogView } from '../../core/harness';
import { fileView, nothingToOpen } from '../../core/log-view';
import { quoteEnd, quoteStart, unreadable } from '../../core/quote';
import { NO_WORDS } from '../../core/sentences';
import { nonBlankLines } from '../../core/text';
import type { Quote } from '../../core/vocabulary';
import { readTail, statOf, type FileText } from '../../system/files';
import { damageOf, type AgentRecord } from './record';
import { isCurrent } from './step';

const QUOTE_BYTES = 4096;
/** A log last written this long before the newest entry is an earlier driver's. */
const STALE_LOG_MS = 60_000;

/** Every detached driver begins by printing this. */
const DRIVER_START = /^(litany|lernie):( notice:)? setpgid\b/;
const OLD_NOTICE =
  /^(lernie|litany): .*(; the branch continues|\(accepted crash class|settling a crashed tool window|; stopping \(arch )/i;

function isHarmless(line: string): boolean {
  return DRIVER_START.test(line) || line.startsWith('litany: notice:') || OLD_NOTICE.test(line);
}

export function wordsOf(record: AgentRecord): Quote | null {
  return damageOf(record) ?? stepWords(record) ?? driverWords(record);
}

function stepWords({ step, tail }: AgentRecord): Quote | null {
  if (!step || !isCurrent(step, tail.mail)) return null;
  const error = step.ending.kind === 'failed' ? step.ending.call.message : '';
  return (
    quoteStart(error, join(step.folder, 'response.json')) ??
    quoteLog(join(step.folder, 'stderr.log'), ({ text }) => nonBlankLines(text))
  );
}

function driverWords({ paths, tail }: AgentRecord): Quote | null {
  return quoteLog(paths.driverLog, ({ text, modifiedAt }) => {
    if (modifiedAt < tail.newestAt - STALE_LOG_MS) return [];
    const lines = nonBlankLines(text);
    const lastDriver = lines.slice(lines.findLastIndex((line) => DRIVER_START.test(line)) + 1);
    return lastDriver.filter((line) => !isHarmless(line));
  });
}

/** A log that cannot be read may well say why, so it must not pass for one that says nothing. */
function quoteLog(path: string, linesOf: (log: FileText) => string[]): Quote | null {
  try {
    const log = readTail(path, QUOTE_BYTES);
    return log && quoteEnd(linesOf(log), path);
  } catch (error) {
    return unreadable(path, error);
  }
}

export function logOf(record: AgentRecord): LogView {
  const { paths, step } = record;
  const driverLog = fileView(paths.driverLog, (line) => !isHarmless(line));
  if (driverLog) return driverLog;
  const words = wordsOf(record);
  const evidence = words && fileView(words.file, (line) => !/^\{"type": ?"end"\}$/.test(line));
  if (evidence) return evidence;
  const inStep = step ? ['stderr.log', 'response.json'].map((name) => join(step.folder, name)) : [];
  return nothingToOpen(
    record.name,
    [
      'It has no driver.log that can be read. Only a driver that the engine launches by itself',
      'writes one; prompt and advance, run by hand, print to their own terminal.',
      '',
      words?.text ?? NO_WORDS,
    ],
    [paths.driverLog, ...inStep].map(
      (path) => `${path} (${statOf(path) ? 'nothing to quote' : 'no such file'})`,
    ),
  );
}
