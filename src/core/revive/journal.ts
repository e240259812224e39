/** What Foundling has done to each agent, on disk, where every window and command can read it. */

import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileNameFor } from '../../system/claim';
import { errorMessage } from '../../system/errors';
import { ifReadable, listNames, pathsIn, statOf } from '../../system/files';
import { parseObject } from '../../system/json';
import { NO_LOG, warnOnce, type Log } from '../../system/log';
import { stateDirectory, type Environment } from '../../system/paths';
import { readTail, readText } from '../../system/read';
import { makePrivateFolder } from '../../system/write';
import type { Reason } from '../model/outcome';
import type { PastAttempt } from '../model/revival';
import { DAY_MS } from '../model/settings';
import type { LeftoverProcess } from '../model/vocabulary';
import type { OwnActions, OwnAttempt, OwnStop } from '../monitor/own-actions';
import { oneLine } from '../wording/text';

const FORMAT_VERSION = 1;
const KEPT_MS = 30 * DAY_MS;
/**
 * How much of the end of a file is read. That is several hundred attempts, and only the newest
 * matter.
 */
const READ_BYTES = 256 * 1024;

/** One message, or one start of a driver without a message. */
export interface Attempt extends OwnAttempt, Pick<PastAttempt, 'death' | 'endedAt'> {
  id: string;
  /** The `digestOf` its text. Null if it had none. */
  digest: string | null;
  /** The agent's newest reply beforehand. */
  reply: string | null;
  /** Its newest entry beforehand. */
  entry?: string | null;
  /** Keep Alive made it, and not a person. */
  unattended?: boolean;
  leftovers: LeftoverProcess[];
  /** Missing if the attempt was cut short before anyone was told what came of it. */
  reason?: Reason;
}

/** The journal cannot be read or written, so nothing may be sent. */
export class JournalError extends Error {}

/**
 * A hash that recognises a message without storing it. It covers as much as every harness shows.
 */
export function digestOf(text: string): string {
  return createHash('sha256').update(oneLine(text, 1000)).digest('hex').slice(0, 32);
}

/**
 * Each agent has a file of JSON lines. An attempt is one line, and each thing learned about it later
 * is another with the same id, so writers only ever append.
 */
export class Journal implements OwnActions {
  readonly directory: string;

  constructor(
    env: Environment,
    private readonly log: Log = NO_LOG,
  ) {
    this.directory = join(stateDirectory(env), 'revivals');
  }

  /** Oldest first. */
  attempts(key: string): Attempt[] {
    return this.guard('read', () => attemptsIn(this.path(key, 'jsonl')));
  }

  /** The attempts on every agent that has had one since then, each agent's oldest first. */
  attemptsSince(since: number): PastAttempt[] {
    return this.guard('read', () =>
      (listNames(this.directory) ?? [])
        .map((name) => join(this.directory, name))
        .filter((path) => path.endsWith('.jsonl') && (statOf(path)?.mtimeMs ?? since) >= since)
        .flatMap(attemptsIn),
    );
  }

  lastAttempt(key: string): Attempt | null {
    return this.readableAttempts(key).at(-1) ?? null;
  }

  /** Like `attempts`, but returns none if they cannot be read. An agent with none costs one `stat`. */
  readableAttempts(key: string): Attempt[] {
    if (!statOf(this.path(key, 'jsonl'))) return [];
    return this.tryTo(`read the attempts on ${key}`, () => this.attempts(key)) ?? [];
  }

  /** Returns `readableAttempts` for a look at every agent, in which one listing does for their `stat`s. */
  lookUpMany(): (key: string) => Attempt[] {
    const names = new Set(ifReadable(() => listNames(this.directory)));
    return (key) =>
      names.size > 0 && names.has(`${fileNameFor(key)}.jsonl`) ? this.readableAttempts(key) : [];
  }

  /** Returns the new attempt's id once it is on the disk, and throws if it is not. */
  begin(key: string, attempt: Omit<Attempt, 'id'>): string {
    const id = randomUUID();
    this.guard('written', () => this.append(key, { id, key, ...attempt }));
    this.tryTo('drop old attempts', () => this.prune(attempt.at));
    return id;
  }

  /**
   * Adds facts to an attempt. If that fails the attempt stays unfinished, which errs towards not
   * sending.
   */
  amend(key: string, id: string, facts: Partial<Attempt>): void {
    this.tryTo(`add to attempt ${id}`, () => this.append(key, { id, ...facts }));
  }

  /** When release 0.1.0 last sent the agent a message. That is all it stored. */
  receipt(key: string): number | null {
    const file = this.tryTo(`read the receipt of ${key}`, () => readText(this.path(key, 'sent')));
    return parseInt(file?.text ?? '', 10) || null;
  }

  ownStop(key: string): OwnStop | null {
    const path = this.path(key, 'stop');
    // Most agents have none, and a failed open costs far more than a `stat`.
    const file = statOf(path) && this.tryTo(`read the stop of ${key}`, () => readText(path));
    const stop = parseObject(file?.text ?? '');
    return typeof stop.at === 'number' ? (stop as unknown as OwnStop) : null;
  }

  /**
   * Records a stop, or with null deletes it. An error is only logged, since it must not prevent
   * the stop.
   */
  setOwnStop(key: string, stop: OwnStop | null): void {
    const path = this.path(key, 'stop');
    this.tryTo(`record the stop of ${key}`, () => {
      makePrivateFolder(this.directory);
      if (stop === null) rmSync(path, { force: true });
      else writeFileSync(path, JSON.stringify({ version: FORMAT_VERSION, key, ...stop }));
    });
  }

  /** Runs `act`, and names the journal in any error. */
  guard<T>(verb: 'read' | 'written', act: () => T): T {
    try {
      return act();
    } catch (error) {
      throw new JournalError(
        `The journal in ${this.directory} cannot be ${verb}: ${errorMessage(error)}`,
      );
    }
  }

  /** Runs `act`. If it throws, logs that once and returns null. */
  private tryTo<T>(task: string, act: () => T): T | null {
    try {
      return act();
    } catch (error) {
      warnOnce(this.log, `Could not ${task}: ${errorMessage(error)}.`);
      return null;
    }
  }

  private path(key: string, extension: string): string {
    return join(this.directory, `${fileNameFor(key)}.${extension}`);
  }

  /**
   * Appends a line. The line break comes first, so that a line torn by a full disk spoils no other.
   */
  private append(key: string, line: object): void {
    makePrivateFolder(this.directory);
    appendFileSync(
      this.path(key, 'jsonl'),
      `\n${JSON.stringify({ version: FORMAT_VERSION, ...line })}`,
      { mode: 0o600, flush: true },
    );
  }

  /** Drops old attempts, once a day. Stops are kept, since a forgotten one would read as a death. */
  private prune(now: number): void {
    const marker = join(this.directory, 'pruned');
    const ageOf = (path: string): number => now - (statOf(path)?.mtimeMs ?? 0);
    if (ageOf(marker) < DAY_MS) return;
    writeFileSync(marker, '');
    for (const path of pathsIn(this.directory))
      if (/\.(jsonl|sent)$/.test(path) && ageOf(path) > KEPT_MS) rmSync(path, { force: true });
  }
}

function attemptsIn(path: string): (Attempt & { key: string })[] {
  const attempts = new Map<unknown, object>();
  for (const line of (readTail(path, READ_BYTES)?.text ?? '').split('\n').map(parseObject)) {
    const earlier = attempts.get(line.id);
    if (earlier || 'at' in line) attempts.set(line.id, { ...earlier, ...line });
  }
  return [...attempts.values()] as (Attempt & { key: string })[];
}
