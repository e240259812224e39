/** Chooses the quote for an alarm, and the file that Open Driver Log shows. */

import { join } from 'node:path';
import { fileView } from '../../core/history/log-file';
import type { LogView } from '../../core/model/inspection';
import type { Quote } from '../../core/model/vocabulary';
import { NO_EVIDENCE } from '../../core/wording/sentences';
import { nonBlankLines } from '../../core/wording/text';
import { ifReadable, statOf } from '../../system/files';
import { readTail, type FileText } from '../../system/read';
import { nothingToOpen } from '../kit/log-page';
import { quoteEnd, quoteStart, unreadable } from '../kit/quote';
import { firstUnreadable, type AgentRecord } from './record';
import { MTIME_SLACK_MS, isCurrent } from './step';

const QUOTE_BYTES = 4096;
/** How much of a log's end is searched for a line to open it at. */
const SEARCHED_BYTES = 256 * 1024;
const NOTICES_SHOWN = 20;
/** A log last written this long before the newest entry is an earlier driver's. */
const STALE_LOG_MS = 60_000;

/** Every detached driver begins by printing this. */
const DRIVER_START = /^(litany|lernie):( notice:)? setpgid\b/;
const OLD_NOTICE =
  /^(lernie|litany): .*(; the branch continues|\(accepted crash class|settling a crashed tool window|; stopping \(arch )/i;

/**
 * The engine prints this as a routine notice, but it is the only record of the spend and the limit.
 */
const BUDGET_NOTICE = /^(litany|lernie):( notice:)? budget \S+ exhausted \(/;

function isHarmless(line: string): boolean {
  return DRIVER_START.test(line) || line.startsWith('litany: notice:') || OLD_NOTICE.test(line);
}

function isInformative(line: string): boolean {
  return BUDGET_NOTICE.test(line) || !isHarmless(line);
}

/**
 * Returns the quote that best explains an alarm: an unreadable file, the failed call, or the
 * driver's log.
 */
export function evidenceOf(record: AgentRecord): Quote | null {
  const log = newestLogOf(record);
  const whyUnreadable = firstUnreadable(record);
  if (whyUnreadable) return whyUnreadable;
  const ofDriver = (record.marks.budgetSpent && budgetQuote(log)) ?? driverQuote(log, record);
  // A log that is newer than the step is from a later driver, which died before its first step.
  const isNewer = (statOf(log)?.mtimeMs ?? 0) > (record.step?.writtenAt ?? 0) + MTIME_SLACK_MS;
  return isNewer ? (ofDriver ?? stepQuote(record)) : (stepQuote(record) ?? ofDriver);
}

/** The log of whichever driver wrote last: one that the engine launched, or one that we did. */
function newestLogOf({ paths: { driverLog, resumeLog } }: AgentRecord): string {
  const resumedAt = statOf(resumeLog)?.mtimeMs ?? 0;
  return resumedAt > (statOf(driverLog)?.mtimeMs ?? 0) ? resumeLog : driverLog;
}

function stepQuote({ step, tail }: AgentRecord): Quote | null {
  if (!step || !isCurrent(step, tail.mail)) return null;
  const error = step.ending.kind === 'failed' ? step.ending.call.message : step.cutShort?.message;
  return (
    quoteStart(error ?? '', join(step.folder, 'response.json')) ??
    quoteLog(join(step.folder, 'stderr.log'), ({ text }) => nonBlankLines(text))
  );
}

function budgetQuote(log: string): Quote | null {
  return quoteLog(log, ({ text }) =>
    nonBlankLines(text)
      .filter((line) => BUDGET_NOTICE.test(line))
      .slice(-1),
  );
}

function driverQuote(log: string, { tail }: AgentRecord): Quote | null {
  return quoteLog(log, ({ text, modifiedAt }) => {
    if (modifiedAt < tail.newestAt - STALE_LOG_MS) return [];
    const lines = nonBlankLines(text);
    const lastDriver = lines.slice(lines.findLastIndex((line) => DRIVER_START.test(line)) + 1);
    return lastDriver.filter((line) => !isHarmless(line));
  });
}

/** Quotes the end of a log. An unreadable log is reported as such, since it may hold the reason. */
function quoteLog(path: string, linesOf: (log: FileText) => string[]): Quote | null {
  try {
    const log = readTail(path, QUOTE_BYTES);
    return log && quoteEnd(linesOf(log), path);
  } catch (error) {
    return unreadable(path, error);
  }
}

/**
 * Returns the newest log if it has an informative line, else the quoted file, else a page that says
 * there is nothing.
 */
export function logOf(record: AgentRecord): LogView {
  const { paths, step } = record;
  const log = newestLogOf(record);
  const end = ifReadable(() => readTail(log, SEARCHED_BYTES));
  const lines = end && nonBlankLines(end.text);
  const informative = lines?.some(isInformative) && fileView(log, isInformative);
  if (informative) return informative;
  const quote = evidenceOf(record);
  const quotedFile = quote && fileView(quote.file, (line) => !/^\{"type": ?"end"\}$/.test(line));
  if (quotedFile) return quotedFile;
  const inStep = step ? ['stderr.log', 'response.json'].map((name) => join(step.folder, name)) : [];
  return nothingToOpen(
    record.name,
    [quote?.text ?? NO_EVIDENCE, '', ...describeSilentLog(lines)],
    [...new Set([log, paths.driverLog, ...inStep])].map(
      (path) => `${path} (${statOf(path) ? 'nothing to quote' : 'no such file'})`,
    ),
  );
}

function describeSilentLog(lines: readonly string[] | null): string[] {
  if (lines === null) {
    return [
      'It has no driver.log that can be read. Only a driver that the engine launches by itself',
      'writes one; prompt and advance, run by hand, print to their own terminal.',
    ];
  }
  if (lines.length === 0) return ["Its driver's log is empty."];
  return [
    "Its driver's log has only routine notices, which healthy drivers print too. The last of them:",
    '',
    ...lines.slice(-NOTICES_SHOWN).map((line) => `  ${line}`),
  ];
}
