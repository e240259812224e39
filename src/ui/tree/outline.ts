/** Which rows the tree has, and in what order. */

import { isOldAlarm } from '../../core/alarms/urgency';
import type { Decision } from '../../core/model/decision';
import { isActive, alarmsIn, type Family } from '../../core/model/family';
import { agentScope, type Scope } from '../../core/model/keep-alive';
import type { Agent, ProjectBanner, SourceStatus } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { bannerOf, type TimeContext } from '../../core/wording/sentences';
import { blindSpotOf } from '../../core/wording/sources';
import { isWithin } from '../../system/paths';
import { alarmingIn, outagesAmong } from './outages';

/** In a list longer than this, old resting agents fold away. Those whose alarms lapse do in any list. */
const LONG_LIST = 50;
const OLD_MS = 24 * 60 * 60_000;
/** The most agents under one row. The editor builds all of a row's children at once. */
const PAGE_SIZE = 200;

const FOLDS = ['alarms', 'housekeeping', 'older'] as const;
/** A collapsed row that gathers agents of little present interest. */
type Fold = (typeof FOLDS)[number];

export interface ViewOptions extends TimeContext {
  /** The folders open in the editor. */
  folders: readonly string[];
  /** Leave out whatever does not need attention. */
  onlyAlarms?: boolean;
}

export type Row =
  | { kind: 'source'; id: string; source: SourceStatus; families: readonly Family[] }
  | ProjectRow
  | { kind: 'old-projects'; id: string; projects: ProjectRow[]; families: readonly Family[] }
  | { kind: 'agent'; id: string; agent: Agent; family: Family }
  | { kind: 'banner' | 'detail'; id: string; agent: Agent; family: Family; text: string }
  | { kind: 'decision'; id: string; agent: Agent; family: Family; decision: Decision }
  | { kind: 'problem' | 'gap' | 'note' | 'host'; id: string; source: SourceStatus; text: string }
  | { kind: 'project-banner' | 'project-detail'; id: string; text: string; tooltip: string }
  | { kind: 'outage'; id: string; families: readonly Family[]; agents: Agent[] }
  | { kind: 'fold'; id: string; of: Fold | 'more'; families: readonly Family[] };

interface ProjectRow {
  kind: 'project';
  id: string;
  /** The location of its source. */
  location: string;
  path: string;
  families: readonly Family[];
  banner: ProjectBanner | undefined;
  /** Its old agents fold away. */
  foldsOld: boolean;
  /** It is, or is inside, a folder that is open in the editor. */
  isOpenFolder: boolean;
  /** Some of its agents are outside every fold. */
  hasUnfolded: boolean;
}

type SourceRow = Extract<Row, { kind: 'source' }>;

/** What Keep Alive would be turned on for from this row, if anything. */
export function scopeOfRow(row: Row): Scope | undefined {
  if ('agent' in row) return agentScope(row.agent);
  if (row.kind === 'source') return { kind: 'source', source: row.source.location };
  if (row.kind !== 'project' || row.path === '') return undefined;
  return { kind: 'project', source: row.location, project: row.path };
}

export function sourceRows(mirror: FleetMirror, { onlyAlarms }: ViewOptions): Row[] {
  const rank = (row: SourceRow): number => {
    if (needsAttention(row)) return 0;
    return row.families[0] && isActive(row.families[0]) ? 1 : 2;
  };
  // One that is still being read is not yet known to be healthy.
  const passesFilter = (row: SourceRow): boolean =>
    !onlyAlarms || needsAttention(row) || row.source.reading;
  return mirror.sources
    .map((source): SourceRow => ({
      kind: 'source',
      id: `source:${source.location}`,
      source,
      families: mirror.families(source.location),
    }))
    .filter(passesFilter)
    .sort((a, b) => rank(a) - rank(b) || a.source.label.localeCompare(b.source.label));
}

function needsAttention({ source, families: [first] }: SourceRow): boolean {
  return blindSpotOf(source) !== null || (first !== undefined && alarmsIn(first) > 0);
}

export function childRows(row: Row, options: ViewOptions): Row[] {
  switch (row.kind) {
    case 'source':
      return [
        ...sourceStatusRows(row.source),
        ...withOutages(row.id, row.families, options, (rest) => topRows(row, rest, options)),
      ];
    case 'project':
      return [
        ...projectBannerRows(row.id, row.banner),
        ...familyRows(row.id, row.families, row.foldsOld, options),
      ];
    case 'old-projects':
      return row.projects;
    case 'agent': {
      const { children } = row.family;
      return [
        ...bannerRows(row.family),
        ...withOutages(row.id, children, options, (rest) =>
          familyRows(row.id, rest, children.length > LONG_LIST, options),
        ),
      ];
    }
    case 'outage':
    case 'fold':
      return paged(row.id, row.families);
    default:
      return [];
  }
}

function sourceStatusRows(source: SourceStatus): Row[] {
  const texts = {
    problem: source.problem,
    gap: source.gap,
    note: source.note,
    host: source.host && 'Host started by Foundling',
  };
  return (['problem', 'gap', 'note', 'host'] as const).flatMap((kind) => {
    const text = texts[kind];
    return text === null ? [] : [{ kind, id: `${kind}:${source.location}`, source, text }];
  });
}

/** Returns a row for each outage, whatever projects it spans, and then the rows of the other families. */
function withOutages(
  parentId: string,
  families: readonly Family[],
  options: ViewOptions,
  rowsOf: (rest: readonly Family[]) => Row[],
): Row[] {
  const outages = outagesAmong(families, options);
  if (outages.length === 0) return rowsOf(families);
  const grouped = new Set(outages.flatMap(([, members]) => members));
  return [
    ...outages.map(([trouble, members]): Row => ({
      kind: 'outage',
      id: `outage:${trouble}:${parentId}`,
      families: members,
      agents: alarmingIn(members),
    })),
    ...rowsOf(families.filter((family) => !grouped.has(family))),
  ];
}

/** Returns a source's agents, or its projects if it has any. Projects with nothing recent share one row. */
function topRows(row: SourceRow, families: readonly Family[], options: ViewOptions): Row[] {
  const { id } = row;
  const foldsOld = row.families.length > LONG_LIST || families[0]?.agent.lapses === true;
  if (families[0]?.agent.project == null) return familyRows(id, families, foldsOld, options);
  const projects = projectRows({ ...row, families }, foldsOld, options);
  const isOld = ({ families: [newest], isOpenFolder, banner }: ProjectRow): boolean =>
    !isOpenFolder && !banner && !!newest && foldOf(newest, foldsOld, options) === 'older';
  // The person has to open one fold to reach these, so their agents need no second one.
  const old = projects.filter(isOld).map((project) => ({ ...project, foldsOld: false }));
  if (old.length === 0) return projects;
  return [
    ...projects.filter((project) => !isOld(project)),
    {
      kind: 'old-projects',
      id: `old-projects:${id}`,
      projects: old,
      families: old.flatMap((project) => project.families),
    },
  ];
}

/** Returns the open project first, and then the others by their agents' order. */
function projectRows(
  { id: sourceId, source, families }: SourceRow,
  foldsOld: boolean,
  options: ViewOptions,
): ProjectRow[] {
  const projects = new Map<string, Family[]>();
  for (const family of filtered(families, options)) {
    const path = family.agent.project ?? '';
    if (!projects.has(path)) projects.set(path, []);
    projects.get(path)?.push(family);
  }
  return [...projects]
    .map(([path, members]): ProjectRow => ({
      kind: 'project',
      id: `project:${sourceId}:${path}`,
      location: source.location,
      path,
      families: members,
      banner: source.banners.find(({ project }) => project === path),
      foldsOld,
      isOpenFolder: options.folders.some((folder) => isWithin(path, folder)),
      hasUnfolded: members.some((family) => foldOf(family, foldsOld, options) === null),
    }))
    .sort(
      (a, b) =>
        Number(b.isOpenFolder) - Number(a.isOpenFolder) ||
        Number(b.hasUnfolded) - Number(a.hasUnfolded),
    );
}

function projectBannerRows(projectId: string, banner: ProjectBanner | undefined): Row[] {
  if (!banner) return [];
  return [
    {
      kind: 'project-banner',
      id: `banner:${projectId}`,
      text: banner.title,
      tooltip: banner.detail,
    },
    {
      kind: 'project-detail',
      id: `detail:${projectId}`,
      text: banner.detail,
      tooltip: banner.detail,
    },
  ];
}

function bannerRows(family: Family): Row[] {
  const { agent } = family;
  const banner = bannerOf(agent);
  if (!banner) return [];
  const { decision } = agent;
  const rows: Row[] = [
    { kind: 'banner', id: `banner:${agent.key}`, agent, family, text: banner.title },
  ];
  if (banner.detail !== '')
    rows.push({ kind: 'detail', id: `detail:${agent.key}`, agent, family, text: banner.detail });
  if (decision)
    rows.push({ kind: 'decision', id: `decision:${agent.key}`, agent, family, decision });
  return rows;
}

function filtered(families: readonly Family[], { onlyAlarms }: ViewOptions): readonly Family[] {
  return onlyAlarms ? families.filter((family) => alarmsIn(family) > 0) : families;
}

/** The fold that a family belongs in, if any. */
function foldOf(family: Family, foldsOld: boolean, options: ViewOptions): Fold | null {
  if (isActive(family)) return null;
  if (alarmsIn(family) > 0) return foldsOld && isOldAlarm(family, options) ? 'alarms' : null;
  if (family.agent.housekeeping) return 'housekeeping';
  return foldsOld && options.now - family.changedAt > OLD_MS ? 'older' : null;
}

function familyRows(
  parentId: string,
  families: readonly Family[],
  foldsOld: boolean,
  options: ViewOptions,
): Row[] {
  const candidates = filtered(families, options);
  const shown: Family[] = [];
  const folds: Record<Fold, Family[]> = { alarms: [], housekeeping: [], older: [] };
  for (const [index, family] of candidates.entries()) {
    const overflows = shown.length >= LONG_LIST && alarmsIn(family) === 0 && !isActive(family);
    const fold = overflows ? 'older' : foldOf(family, foldsOld, options);
    // They are in order, so all the rest are older still, and need not be examined.
    if (fold === 'older') {
      folds.older = candidates.slice(index);
      break;
    }
    (fold ? folds[fold] : shown).push(family);
  }
  const foldRows = FOLDS.filter((of) => folds[of].length > 0).map((of): Row => ({
    kind: 'fold',
    id: `${of}:${parentId}`,
    of,
    families: folds[of],
  }));
  return [...paged(parentId, shown), ...foldRows];
}

function paged(parentId: string, families: readonly Family[]): Row[] {
  const rows = families.slice(0, PAGE_SIZE).map((family): Row => ({
    kind: 'agent',
    id: `agent:${family.agent.key}`,
    agent: family.agent,
    family,
  }));
  const rest = families.slice(PAGE_SIZE);
  return rest.length === 0
    ? rows
    : [...rows, { kind: 'fold', id: `more:${parentId}`, of: 'more', families: rest }];
}
