/** Gives each model call in a home to the agent that made it. */

import { basename, dirname } from 'node:path';
import type { AgentCalls, CallQuery } from '../../core/model/spend';
import { ifReadable, pathsIn, statOf } from '../../system/files';
import { asString, parseObject, type JsonObject } from '../../system/json';
import { CallReader, callsIn, type LogCalls } from '../kit/calls';
import type { Catalogue } from '../kit/catalogue';
import { linesFromStart } from '../kit/lines';
import { MultiMap } from '../kit/maps';
import { shareBills, type Bill } from './bills';
import { CALL_FORMAT, type TranscriptCalls } from './call-fold';
import type { ClaudeSession, SessionFold } from './fold';
import { isSubagentFile, partsOf, projectsIn } from './layout';
import { timeOf } from './rows';

export class ClaudeCalls {
  private readonly reader: CallReader<TranscriptCalls>;
  /** The session that each unlisted transcript names. */
  private readonly owners = new Map<string, string | null>();

  constructor(
    private readonly home: string,
    private readonly catalogue: Catalogue<SessionFold>,
    follows: boolean,
  ) {
    this.reader = new CallReader(CALL_FORMAT, follows);
  }

  /** Reads whole families, since a session's bill covers its subagents. */
  async *of({ ids, since, strays }: CallQuery): AsyncGenerator<AgentCalls> {
    this.reader.begin();
    const families = new MultiMap<string, ClaudeSession>();
    for (const session of this.catalogue.sessions())
      if (isRecent(session, since)) families.add(partsOf(session.id).root, session);
    const roots = this.withOrigins(new Set(ids.map((id) => partsOf(id).root)), since);
    const folders = strays
      ? pathsIn(projectsIn(this.home))
      : roots.flatMap((id) => this.catalogue.get(id)?.path ?? []).map(dirname);
    const unlisted = this.unlistedIn(new Set(folders), since);
    const billed = new MultiMap<number | null, Bill>();
    for (const root of roots) {
      const members = [...families.get(root)].sort((a, b) => a.id.length - b.id.length);
      const others = [...unlisted.get(root)].map((path) => ({ id: root, path }));
      yield* await this.readFamily(root, [...members, ...others], billed);
    }
    if (!strays) return;
    const read = new Set<string | null>(roots);
    for (const [path, owner] of this.owners)
      if (!read.has(owner))
        yield callsIn(null, [await this.reader.read({ path, compressed: false }, since)]);
  }

  /** Returns one item for each member, the root first. `billed` has the earlier families' bills, by their start. */
  private async readFamily(
    root: string,
    files: readonly { id: string; path: string }[],
    billed: MultiMap<number | null, Bill>,
  ): Promise<AgentCalls[]> {
    const logs = new Map<string, LogCalls<TranscriptCalls>[]>([[root, []]]);
    for (const { id, path } of files) {
      const log = await this.reader.read({ path, compressed: false }, 0);
      logs.set(id, [...(logs.get(id) ?? []), log]);
    }
    const members = [...logs].map(([id, own]) => callsIn(id, own));
    const bills = logs.get(root)?.flatMap(({ fold }) => fold.bills) ?? [];
    const [first] = bills;
    if (!first) return members;
    const carried = [...billed.get(first.startedAt)].findLast(({ time }) => time <= first.time);
    for (const bill of bills) if (bill.startedAt !== null) billed.add(bill.startedAt, bill);
    const all = [...logs.values()].flat().flatMap(({ fold }) => fold.calls);
    const distinct = [...new Map(all.map((call) => [call.id, call])).values()];
    const { costs, rest } = shareBills(
      bills,
      distinct.sort((a, b) => a.time - b.time),
      carried,
    );
    return members.map(({ id, calls, problems }) => ({
      id,
      calls: calls
        .map((call) => ({ ...call, cost: costs.get(call.id) ?? call.cost }))
        .concat(id === root ? rest : []),
      problems,
    }));
  }

  /**
   * Adds the sessions that these may be forks of, and puts each origin before its forks. A fork names
   * no origin, but copies its rows with their ids and times, from the first or from a compaction.
   */
  private withOrigins(roots: ReadonlySet<string>, since: number): string[] {
    const asked = [...roots]
      .flatMap((id) => this.catalogue.get(id) ?? [])
      .filter((one) => isRecent(one, since));
    const starts = new Map(asked.map((session) => [session.id, startOf(session)]));
    const openings = new Set(asked.flatMap(({ fold }) => fold.firstRow?.uuid ?? []));
    const compactions = [...starts.values()].flatMap(({ compactedAt }) => compactedAt ?? []);
    for (const other of this.catalogue.sessions()) {
      const { firstRow, parentId, changedAt } = other.fold;
      if (!firstRow || parentId !== null || starts.has(other.id) || !isRecent(other, since))
        continue;
      const spans = (time: number): boolean => firstRow.at <= time && time <= changedAt;
      if (openings.has(firstRow.uuid) || compactions.some(spans))
        starts.set(other.id, startOf(other));
    }
    const ordered = [...starts].sort(([, a], [, b]) => a.at - b.at || a.bornAt - b.bornAt);
    return [...new Set([...ordered.map(([id]) => id), ...roots])];
  }

  /** The transcripts of warm-ups and subagents that old releases leave beside the sessions, by session. */
  private unlistedIn(folders: Iterable<string>, since: number): MultiMap<string | null, string> {
    const bySession = new MultiMap<string | null, string>();
    for (const path of [...folders].flatMap(pathsIn)) {
      if (!isSubagentFile(basename(path)) || (statOf(path)?.mtimeMs ?? Infinity) < since) continue;
      const owner = this.owners.get(path) ?? asString(headOf(path).at(-1)?.sessionId);
      this.owners.set(path, owner);
      bySession.add(owner, path);
    }
    return bySession;
  }
}

/** A transcript with no date is read, which will say what is wrong with it. */
function isRecent({ modifiedAt }: ClaudeSession, since: number): boolean {
  return modifiedAt === 0 || modifiedAt >= since;
}

interface Start {
  /** The first time in the file. A fork's is no earlier than its origin's. */
  at: number;
  bornAt: number;
  /** The time of the compaction that it begins with. */
  compactedAt: number | null;
}

function startOf({ path, modifiedAt }: ClaudeSession): Start {
  const head = headOf(path);
  const first = head.at(-1) ?? {};
  return {
    at: head.map(timeOf).find((time) => time !== null) ?? 0,
    bornAt: (statOf(path)?.birthtimeMs ?? 0) || modifiedAt,
    compactedAt:
      first.subtype === 'compact_boundary' || first.isCompactSummary ? timeOf(first) : null,
  };
}

/** The rows up to the first that has an id. */
function headOf(path: string): JsonObject[] {
  const rows: JsonObject[] = [];
  ifReadable(() => {
    for (const { text } of linesFromStart(path)) {
      rows.push(parseObject(text));
      if (rows.at(-1)?.uuid !== undefined) break;
    }
  });
  return rows;
}
