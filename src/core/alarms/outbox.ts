import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryClaim, type Claim } from '../../system/claim';
import { errorMessage, systemReason } from '../../system/errors';
import { ifReadable, listNames } from '../../system/files';
import { asString, parseObject } from '../../system/json';
import { readText } from '../../system/read';
import { makePrivateFolder, replaceFile } from '../../system/write';
import { DAY_MS } from '../model/settings';
import { serialise } from '../wording/json';
import { lateText } from '../wording/messages';
import { countOf } from '../wording/text';

export const MOST_MESSAGES = 100;
const OLDEST_MS = 3 * DAY_MS;
const FIRST_RETRY_MS = 2000;
/** It is also how often an idle process looks for messages that another has left behind. */
const LAST_RETRY_MS = 5 * 60_000;
/** A message older than this says when it was written. */
const LATE_MS = 2 * 60_000;

/** A way out of Foundling, such as a webhook. */
export interface Channel {
  /** What it is called in a sentence. It holds no secret. */
  label: string;
  /** The same for all processes that tell it. It may be a secret, and is stored only as a hash. */
  identity: string;
  /** Rejects, with a reason that holds no secret, unless the message was taken. */
  deliver(json: string): Promise<void>;
}

/** A channel turned down this one message, and may still take others. */
export class Rejection extends Error {}

/**
 * Keeps each message in a file until a channel has taken it, and retries with back-off. Processes
 * that share the folder take turns to deliver. A message that cannot be saved is kept in memory.
 */
export class Outbox {
  /** By file name. */
  private readonly unsaved = new Map<string, string>();
  /** The names of messages that are done with, but whose files cannot be removed. */
  private readonly undeletable = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private retryMs = FIRST_RETRY_MS;
  private lastWrittenAt = 0;
  private lastFailure: string | null = null;
  private state: 'idle' | 'busy' | 'disposed' = 'idle';

  constructor(
    private readonly folder: string,
    private readonly channel: Channel,
    private readonly reportProblem: (problem: string) => void,
  ) {
    this.flushIn(0);
  }

  add(message: { text: string; events: object[] }): void {
    const id = randomUUID();
    // The names sort in the order of writing, even within a millisecond.
    this.lastWrittenAt = Math.max(Date.now(), this.lastWrittenAt + 1);
    const name = `${this.lastWrittenAt}-${id}.json`;
    const [path, json] = [join(this.folder, name), serialise({ id, ...message })];
    try {
      makePrivateFolder(this.folder);
      writeFileSync(`${path}.tmp`, json, { mode: 0o600, flush: true });
      replaceFile(`${path}.tmp`, path);
    } catch (error) {
      this.unsaved.set(name, json);
      this.reportProblem(`A message cannot be saved in ${this.folder}: ${systemReason(error)}.`);
    }
    this.flushIn(0);
  }

  dispose(): void {
    this.state = 'disposed';
    clearTimeout(this.timer);
  }

  /** While a flush is under way this does nothing, since a flush takes in what is added meanwhile. */
  private flushIn(milliseconds: number): void {
    if (this.state !== 'idle') return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.flush(), milliseconds);
  }

  private async flush(): Promise<void> {
    this.state = 'busy';
    const tried = new Set<string>();
    const untried = (): string | undefined => this.waiting().find((name) => !tried.has(name));
    this.dropExcess();
    for (let name = untried(); name !== undefined; name = untried()) {
      tried.add(name);
      if (!(await this.deliver(name)) || this.isDisposed()) break;
    }
    if (this.isDisposed()) return;
    this.state = 'idle';
    const isEmpty = this.waiting().length === 0;
    if (isEmpty) this.lastFailure = null;
    this.flushIn(isEmpty ? LAST_RETRY_MS : this.retryMs);
    this.retryMs = isEmpty ? FIRST_RETRY_MS : Math.min(2 * this.retryMs, LAST_RETRY_MS);
  }

  /** Tries one message, and returns whether the next is worth trying. */
  private async deliver(name: string): Promise<boolean> {
    const turn = this.takeTurn();
    if (!turn) return false;
    try {
      const json = this.read(name);
      if (json !== null) await this.channel.deliver(json);
      this.remove(name);
      return true;
    } catch (error) {
      const failure = `${this.channel.label} was not told: ${errorMessage(error)}. Foundling will keep trying.`;
      if (failure !== this.lastFailure) this.reportProblem(failure);
      this.lastFailure = failure;
      return error instanceof Rejection;
    } finally {
      ifReadable(() => turn.release());
    }
  }

  /** Returns null while another process is delivering. */
  private takeTurn(): Claim | null {
    try {
      return tryClaim(this.folder, 'delivery');
    } catch {
      // On a full disk no claim can be made, and it is better to tell twice than never.
      return { release: () => undefined };
    }
  }

  /** Returns null if another process has delivered it, or if its file is damaged. */
  private read(name: string): string | null {
    const path = join(this.folder, name);
    const json = this.unsaved.get(name) ?? readText(path)?.text;
    if (json === undefined) return null;
    const message = parseObject(json);
    const [text, writtenAt] = [asString(message.text), parseInt(name)];
    if (text === null) this.reportProblem(`${path} is damaged, and was dropped.`);
    if (text === null) return null;
    if (Date.now() - writtenAt < LATE_MS) return json;
    return serialise({ ...message, text: lateText(text, writtenAt) });
  }

  /** The names of the undelivered messages, oldest first. */
  private waiting(): string[] {
    const saved = (ifReadable(() => listNames(this.folder)) ?? []).filter(
      (name) => /^\d+-.*\.json$/.test(name) && !this.undeletable.has(name),
    );
    return [...saved, ...this.unsaved.keys()].sort();
  }

  private dropExcess(): void {
    const names = this.waiting();
    const excess = names.filter(
      (name, index) =>
        index < names.length - MOST_MESSAGES || Date.now() - parseInt(name) > OLDEST_MS,
    );
    for (const name of excess) this.remove(name);
    if (excess.length === 0) return;
    this.reportProblem(
      `${this.channel.label} has been failing for too long, and will never get ${countOf(excess.length, 'old message')}.`,
    );
  }

  private remove(name: string): void {
    try {
      if (!this.unsaved.delete(name)) rmSync(join(this.folder, name), { force: true });
    } catch {
      this.undeletable.add(name);
    }
  }

  private isDisposed(): boolean {
    return this.state === 'disposed';
  }
}
