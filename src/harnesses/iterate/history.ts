import type { History } from '../../core/model/harness';
import type {
  Entry,
  InnerPage,
  Inspection,
  LogView,
  TranscriptPage,
  UsagePoint,
} from '../../core/model/inspection';
import type { AgentCalls, CallQuery } from '../../core/model/spend';
import { cannotCount } from '../../core/wording/spend';
import type { Findings, Query, Searchables } from '../../core/model/search';
import { formatTime, oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { asCount, asObject, asString } from '../../system/json';
import { blockText, callBlock, compactionEntry, pageBefore, textBlocks } from '../kit/entries';
import { eventPage } from '../kit/log-page';
import { Needle } from '../kit/needle';
import type { Deployment } from './deployment';
import { isNoise, roleOf, type StreamEvent } from './events';
import { nameOf } from './observe';
import type { AgentStream } from './stream';

/** Reads an agent's stream a page at a time, for the log page and the inspector. */
export class DeploymentHistory implements History {
  constructor(private readonly deployment: Deployment) {}

  log(id: string): Promise<LogView> {
    return logPage(this.deployment.stream(id), id, this.deployment.nameOf(id));
  }

  inspect(id: string): Promise<Inspection> {
    return inspect(this.deployment.stream(id), id);
  }

  olderEntries(id: string, before: number): Promise<TranscriptPage> {
    return readPage(this.deployment.stream(id), before);
  }

  async entriesFrom(id: string, position: number): Promise<InnerPage> {
    const stream = this.deployment.stream(id);
    const page = Math.max(
      0,
      stream.checkpoints.findLastIndex((offset) => offset < position),
    );
    const [from = 0, to] = stream.checkpoints.slice(page);
    return {
      entries: entriesOf(await stream.read(from, to)),
      older: page === 0 ? null : page,
      newer: to === undefined ? null : to + 1,
    };
  }

  /** A server does not say when a stream last changed, so each is read through first. */
  async searchable(query: Query): Promise<Searchables> {
    const { catalogue } = this.deployment;
    await this.deployment.sync();
    if (catalogue.problem !== null) throw new Error(catalogue.problem);
    const needle = new Needle(query.text);
    const transcripts = [...catalogue.streams]
      .filter(([id, { problem }]) => id === (query.id ?? id) && problem === null)
      .filter(([, { fold, isTooLarge }]) => isTooLarge || fold.changedAt >= query.since)
      .map(([id, stream]) => ({
        changedAt: stream.fold.changedAt,
        find: (since: number) => findIn(stream, id, needle, { ...query, since }),
      }));
    return { transcripts, gap: catalogue.gap };
  }

  usage(id: string): Promise<UsagePoint[]> {
    return Promise.resolve(this.deployment.stream(id).fold.points);
  }

  *calls({ ids }: CallQuery): Generator<AgentCalls> {
    for (const id of ids) {
      const { fold, problem } = this.deployment.stream(id);
      const calls = fold.calls.map((call) => ({ ...call, id: `${id}#${call.id}` }));
      yield { id, calls, problems: problem === null ? [] : [cannotCount(id, problem)] };
    }
  }
}

/** Returns the end of a stream as a page, which stands in for driver.log. */
async function logPage(stream: AgentStream, id: string, name: string): Promise<LogView> {
  const events = (await stream.read(pageBefore(stream.checkpoints).from))
    .filter((event) => !isNoise(event))
    .map((event) => ({
      time: event.time,
      kind: `${event.offset} ${event.type}`,
      text: describe(event),
    }));
  return eventPage(name, `the stream ${id}`, events, null);
}

function describe({ type, payload }: StreamEvent): string {
  if (type === 'agents/context-added')
    return `${roleOf(payload)}: ${asString(payload.content) ?? ''}`;
  return (
    asString(payload.message) ??
    asString(payload.code) ??
    (Object.keys(payload).length > 0 ? JSON.stringify(payload) : '')
  );
}

/** Reads one page of the transcript. `before` is an index into the stream's checkpoints. */
async function readPage(stream: AgentStream, before: number): Promise<TranscriptPage> {
  const { from, to, older } = pageBefore(stream.checkpoints, before);
  return { entries: entriesOf(await stream.read(from, to)), older };
}

/** Searches a stream from its end, a page at a time. */
async function findIn(
  stream: AgentStream,
  id: string,
  needle: Needle,
  { since, limit }: Query,
): Promise<Findings> {
  const name = nameOf(stream.fold, stream.title, stream.path);
  const findings: Findings = { id, name, hits: [], problem: null };
  try {
    let to = Infinity;
    for (const from of stream.checkpoints.toReversed()) {
      const events = await stream.read(from, to);
      const recent = events.filter(({ time }) => time >= since);
      findings.hits.push(...needle.hitsIn(() => entriesOf(recent)).reverse());
      if (recent.length < events.length || findings.hits.length >= limit) break;
      to = from;
    }
  } catch (error) {
    findings.problem = `The stream ${id} cannot be read: ${errorMessage(error)}.`;
  }
  return findings;
}

function entriesOf(events: readonly StreamEvent[]): Entry[] {
  return events.flatMap((event) => entryOf(event) ?? []);
}

function entryOf({ type, payload, offset: position, time }: StreamEvent): Entry | null {
  const id = asString(payload.executionId) ?? String(asCount(payload.requestOffset) ?? position);
  if (type === 'capability-host/script-run-requested') {
    return {
      position,
      time,
      kind: 'model',
      from: 'script',
      blocks: [callBlock(id, 'script', payload.code)],
    };
  }
  if (type === 'capability-host/script-run-settled') {
    const { status, result, error } = asObject(payload.settlement);
    const text = blockText(asString(error) ?? JSON.stringify(error ?? result ?? null, null, 2));
    return {
      position,
      time,
      kind: 'result',
      from: 'script',
      blocks: [{ kind: 'result', id, failed: status === 'failed', text }],
    };
  }
  if (type !== 'agents/context-added') return null;
  const content = asString(payload.content) ?? '';
  if (payload.compaction !== undefined) return compactionEntry(position, content);
  const role = roleOf(payload);
  const actor = asString(asObject(payload.actor).type);
  const kind =
    role === 'assistant'
      ? 'model'
      : role === 'user' || (actor !== null && actor !== 'script')
        ? 'mail'
        : 'context';
  return {
    position,
    time,
    kind,
    from: oneLine(asString(payload.key) ?? actor ?? role),
    blocks: textBlocks(content),
  };
}

async function inspect(stream: AgentStream, id: string): Promise<Inspection> {
  const { pending, open, settled, mail } = stream.fold.loop;
  const page = await readPage(stream, Infinity);
  const isQueued = ({ position }: Entry): boolean => mail.has(position);
  const evidence: Inspection['evidence'] = [['Stream', id]];
  if (pending)
    evidence.push(['Pending trigger', `offset ${pending.offset}, ${formatTime(pending.time)}`]);
  if (open)
    evidence.push(['Open request', `offset ${open.offset}, expires ${formatTime(open.expiresAt)}`]);
  if (settled)
    evidence.push([
      'Last settlement',
      `offset ${settled.offset}, ${settled.reason ?? settled.status}, ${formatTime(settled.time)}`,
    ]);
  return {
    ...page,
    entries: page.entries.filter((entry) => !isQueued(entry)),
    queued: page.entries.filter(isQueued),
    streaming: null,
    evidence,
  };
}
