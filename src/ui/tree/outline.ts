/** Which rows the tree has, and in what order. */

import { isActive, needyIn, type Family } from '../../core/family';
import type { FleetMirror } from '../../core/mirror';
import { bannerOf } from '../../core/sentences';
import type { Agent, SourceStatus } from '../../core/vocabulary';

/** In a list longer than this, old resting agents fold away. */
const CROWDED = 50;
const OLD_MS = 24 * 60 * 60_000;
/** The editor builds every child of an open row at once, so a long fold is paged. */
const PAGE = 200;

export type Row =
  | { kind: 'source'; id: string; source: SourceStatus; families: readonly Family[] }
  | { kind: 'agent'; id: string; agent: Agent; family: Family }
  | { kind: 'banner' | 'detail'; id: string; agent: Agent; text: string }
  | { kind: 'problem' | 'note'; id: string; source: SourceStatus; text: string }
  | {
      kind: 'fold';
      id: string;
      of: 'housekeeping' | 'older' | 'more';
      families: readonly Family[];
    };

export function sourceRows(mirror: FleetMirror): Row[] {
  const rank = ({
    source,
    families,
  }: {
    source: SourceStatus;
    families: readonly Family[];
  }): number => {
    const [first] = families;
    if (source.problem !== null || (first && needyIn(first) > 0)) return 0;
    return first && isActive(first) ? 1 : 2;
  };
  return mirror.sources
    .map((source) => ({
      kind: 'source' as const,
      id: `source:${source.location}`,
      source,
      families: mirror.families(source.location),
    }))
    .sort((a, b) => rank(a) - rank(b) || a.source.label.localeCompare(b.source.label));
}

export function childRows(row: Row, now: number): Row[] {
  switch (row.kind) {
    case 'source':
      return [...sourceNotices(row.source), ...familyRows(row.id, row.families, now)];
    case 'agent':
      return [...bannerRows(row.agent), ...familyRows(row.id, row.family.children, now)];
    case 'fold':
      return paged(row.id, row.families);
    default:
      return [];
  }
}

function sourceNotices(source: SourceStatus): Row[] {
  return (['problem', 'note'] as const).flatMap((kind) => {
    const text = source[kind];
    return text === null ? [] : [{ kind, id: `${kind}:${source.location}`, source, text }];
  });
}

function bannerRows(agent: Agent): Row[] {
  const banner = bannerOf(agent);
  if (!banner) return [];
  return [
    { kind: 'banner', id: `banner:${agent.key}`, agent, text: banner.title },
    { kind: 'detail', id: `detail:${agent.key}`, agent, text: banner.detail },
  ];
}

function familyRows(parentId: string, families: readonly Family[], now: number): Row[] {
  const shown: Family[] = [];
  const folds = { housekeeping: [] as Family[], older: [] as Family[] };
  for (const family of families) {
    const finished = needyIn(family) === 0 && !isActive(family);
    const crowdedOut =
      families.length > CROWDED && (shown.length >= CROWDED || now - family.changedAt > OLD_MS);
    if (finished && family.agent.housekeeping) folds.housekeeping.push(family);
    else if (finished && crowdedOut) folds.older.push(family);
    else shown.push(family);
  }
  const foldRows = (['housekeeping', 'older'] as const)
    .filter((of) => folds[of].length > 0)
    .map((of): Row => ({ kind: 'fold', id: `${of}:${parentId}`, of, families: folds[of] }));
  return [...paged(parentId, shown), ...foldRows];
}

function paged(parentId: string, families: readonly Family[]): Row[] {
  const rows = families.slice(0, PAGE).map((family): Row => ({
    kind: 'agent',
    id: `agent:${family.agent.key}`,
    agent: family.agent,
    family,
  }));
  const rest = families.slice(PAGE);
  return rest.length === 0
    ? rows
    : [...rows, { kind: 'fold', id: `more:${parentId}`, of: 'more', families: rest }];
}

/** The rows from the top of the tree down to an agent's own. */
export function pathTo(agent: Agent, mirror: FleetMirror, now: number): Row[] {
  const holds = ({ agent: member, children }: Family): boolean =>
    member.key === agent.key || children.some(holds);
  const leadsThere = (row: Row): boolean => {
    if (row.kind === 'source') return row.source.location === agent.source;
    return row.kind === 'agent'
      ? holds(row.family)
      : row.kind === 'fold' && row.families.some(holds);
  };
  const path: Row[] = [];
  for (
    let row = sourceRows(mirror).find(leadsThere);
    row;
    row = childRows(row, now).find(leadsThere)
  )
    path.push(row);
  return path;
}
