import type { History } from '../../core/model/harness';
import type {
  Entry,
  Inspection,
  LogView,
  TranscriptPage,
  UsagePoint,
} from '../../core/model/inspection';
import { formatTime, oneLine } from '../../core/wording/text';
import { asCount, asObject, asString } from '../../system/json';
import { blockText, callBlock, compactionEntry, pageBefore, textBlocks } from '../kit/entries';
import { eventPage } from '../kit/log-page';
import type { Deployment } from './deployment';
import { isNoise, roleOf, type StreamEvent } from './events';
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

  usage(id: string): Promise<UsagePoint[]> {
    return Promise.resolve(this.deployment.stream(id).fold.points);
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
  const events = await stream.read(from, to);
  return {
    entries: events.flatMap((event) => entryOf(event) ?? []),
    older,
  };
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
