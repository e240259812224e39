/** Replays a log to tell what each model call was sent. */

import { isDeepStrictEqual } from 'node:util';
import { asArray, asCount, asObject, asString, type JsonObject } from '../../system/json';
import { pacer } from '../../system/pace';
import type { LogFile } from '../kit/format';
import { rowsOf } from '../kit/pages';
import { eventsOf, isChunk, messageOf, textOf, type SessionEvent } from './events';
import { FORMAT } from './format';
import { requestBody } from './request-body';

export interface RequestHistory {
  snapshots: RequestSnapshot[];
  steps: RequestStep[];
}

/** The model, settings, system prompt and tools that requests carried from some moment on. */
export interface RequestSnapshot {
  reason: string;
  time: number;
  changes: string[];
  text: string;
}

export interface RequestStep {
  turn: number;
  step: number;
  /** 0 for the first attempt. */
  retry: number;
  time: number;
  explained: boolean;
}

interface SurfaceNode {
  seq: number | null;
  message: JsonObject;
}

type Attempt = Omit<RequestStep, 'explained'>;

type ReplayItem =
  | { kind: 'header'; reason: string; time: number; header: JsonObject }
  /** `surface` is the live list, and changes as the replay goes on. */
  | {
      kind: 'attempt';
      step: RequestStep;
      header: JsonObject | null;
      surface: readonly SurfaceNode[];
    };

/** Yields each header and each attempt. An attempt is yielded just before its first output, when all its messages are logged. */
function* replay(file: LogFile, keep: (message: JsonObject) => boolean): Generator<ReplayItem> {
  const surface: SurfaceNode[] = [];
  let header: JsonObject | null = null;
  let open: Attempt | null = null;
  let last: Attempt | null = null;
  let failed = null as Attempt | null;
  const attempt = (step: Attempt): ReplayItem => ({
    kind: 'attempt',
    step: { ...step, explained: header !== null },
    header,
    surface,
  });

  for (const event of eventsOf(rowsOf(file, FORMAT))) {
    const { type, data, time } = event;
    const output = isChunk(event) || type.startsWith('assistant/');
    // After an overfull context dsh compacts and tries again in the same step, with no event to say so.
    if (failed && output && !open) open = { ...failed, retry: failed.retry + 1, time };
    if (open || type.startsWith('step/')) failed = null;
    const opens = type === 'step/start' || type === 'llm/retry-started';
    if (open && (opens || output || type === 'step/end' || type === 'session/end-seed')) {
      yield attempt(open);
      [last, open] = [open, null];
    }
    if (type === 'assistant/attempt' || asObject(asObject(data.chunk).reason).kind === 'error')
      failed = last;
    if (opens)
      open = {
        turn: asCount(data.turn) ?? 0,
        step: asCount(data.step) ?? 0,
        retry: asCount(data.retry) ?? 0,
        time,
      };
    // A newly attached loop logs a header of its own, so the earlier one explains nothing after this.
    if (type === 'session/end-seed') header = null;
    if (type === 'request/header') {
      header = asObject(data.header);
      yield {
        kind: 'header',
        reason: asString(data.reason) ?? 'unknown',
        time,
        header: withSystem(header, surface),
      };
    }
    applyToSurface(surface, event, keep);
  }
  if (open) yield attempt(open);
}

/** Updates the messages that the model sees. A replacement goes by list position, since the list is not in seq order after one. */
function applyToSurface(
  nodes: SurfaceNode[],
  event: SessionEvent,
  keep: (message: JsonObject) => boolean,
): void {
  const { surface, seq } = event;
  if (!surface) return;
  const message = messageOf(event);
  const node = { seq, message: keep(message) ? message : {} };
  const [first = -1, last = -1] =
    surface === 'append'
      ? []
      : [surface.start, surface.end].map((edge) => nodes.findIndex((other) => other.seq === edge));
  if (first === -1 || last < first) nodes.push(node);
  else nodes.splice(first, last - first + 1, node);
}

function isSystem({ role }: JsonObject): boolean {
  return role === 'system';
}

/** Returns the header with its system prompt. From v3 the system prompt is a message, and no longer part of the header. */
function withSystem(header: JsonObject, surface: readonly SurfaceNode[]): JsonObject {
  const system = surface
    .filter(({ message }) => isSystem(message))
    .map(({ message }) => textOf(message));
  return { ...header, system: header.system ?? system.join('\n') };
}

export async function requestHistory(file: LogFile): Promise<RequestHistory> {
  const pace = pacer();
  const snapshots: RequestSnapshot[] = [];
  const steps: RequestStep[] = [];
  let previous: JsonObject | null = null;
  for (const item of replay(file, isSystem)) {
    await pace();
    if (item.kind === 'attempt') {
      steps.push(item.step);
      const current = item.header && withSystem(item.header, item.surface);
      if (!current || current.system === previous?.system) continue;
      snapshots.push(snapshot('system prompt', item.step.time, previous, (previous = current)));
    } else {
      snapshots.push(snapshot(item.reason, item.time, previous, (previous = item.header)));
    }
  }
  return { snapshots, steps };
}

/** Returns the body of the request at `index` among the history's steps, or null if no header explains it. */
export async function rebuildRequest(file: LogFile, index: number): Promise<string | null> {
  const pace = pacer();
  let passed = 0;
  for (const item of replay(file, () => true)) {
    await pace();
    if (item.kind !== 'attempt' || passed++ < index) continue;
    return (
      item.header &&
      JSON.stringify(
        requestBody(
          item.header,
          item.surface.map(({ message }) => message),
        ),
      )
    );
  }
  return null;
}

/** Describes a header. `adapterDefaults` is left out, since it only says where a setting came from. */
function snapshot(
  reason: string,
  time: number,
  before: JsonObject | null,
  after: JsonObject,
): RequestSnapshot {
  const { provider, model, ...settings } = asObject(after.config);
  const sections = [
    `# Model\n\n${asString(provider) ?? ''} / ${asString(model) ?? ''}`,
    `# Settings\n\n${Object.keys(settings)
      .sort()
      .map((key) => `${key}: ${JSON.stringify(settings[key])}`)
      .join('\n')}`,
    `# System prompt\n\n${asString(after.system) ?? ''}`,
    `# Tools\n\n${asArray(after.tools)
      .map((tool) => JSON.stringify(tool, null, 2))
      .join('\n')}\n`,
  ];
  return {
    reason,
    time,
    changes: before ? changesBetween(before, after) : [`model ${asString(model) ?? 'unknown'}`],
    text: sections.join('\n\n'),
  };
}

function changesBetween(before: JsonObject, after: JsonObject): string[] {
  const [was, is] = [asObject(before.config), asObject(after.config)];
  const show = (value: unknown): string =>
    asString(value) ?? (value === undefined ? 'unset' : JSON.stringify(value));
  const settings = [...new Set([...Object.keys(was), ...Object.keys(is)])]
    .filter((key) => !isDeepStrictEqual(was[key], is[key]))
    .map((key) => `${key} ${show(was[key])} → ${show(is[key])}`);
  return [
    ...settings,
    ...(before.system === after.system ? [] : ['system prompt']),
    ...toolChanges(before, after),
  ];
}

function toolChanges(before: JsonObject, after: JsonObject): string[] {
  if (isDeepStrictEqual(asArray(before.tools), asArray(after.tools))) return [];
  const byName = ({ tools }: JsonObject): Map<string, unknown> =>
    new Map(asArray(tools).map((tool) => [asString(asObject(tool).name) ?? '', tool]));
  const [was, is] = [byName(before), byName(after)];
  const changes = [...new Set([...is.keys(), ...was.keys()])].flatMap((name) => {
    if (!was.has(name)) return `+${name}`;
    if (!is.has(name)) return `−${name}`;
    return isDeepStrictEqual(was.get(name), is.get(name)) ? [] : `~${name}`;
  });
  return [`tools ${changes.length > 0 ? changes.join(' ') : 'reordered'}`];
}
