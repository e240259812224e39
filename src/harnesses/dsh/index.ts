import { basename, join } from 'node:path';
import type { Changes } from '../../core/model/changes';
import type { Launch, LocalHarness, Source, ToolMarker } from '../../core/model/harness';
import type { Agent } from '../../core/model/vocabulary';
import { realPath } from '../../system/files';
import { asArray, asObject, parseObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { Catalogue } from '../kit/catalogue';
import { editsInLog } from '../kit/edits';
import { FoldCache } from '../kit/fold-cache';
import { locateProgram, userBins } from '../kit/programs';
import { SideFile } from '../kit/side-file';
import { createSource } from '../kit/source';
import { DshActions } from './actions';
import { DshAnswerer } from './answerer';
import { DshCalls } from './calls';
import { createEditReader } from './edits';
import { explain } from './faults';
import { FORMAT } from './format';
import { isDsh } from './hosts';
import { defaultHome, findSources, layoutAt } from './layout';
import { DshLiveness } from './liveness';
import { logEvents } from './log-page';
import { observe } from './observe';
import { OwnHost } from './own-host';
import { DshSender } from './sender';
import { detailsOf, entriesOf } from './transcript';
import { UsageHistory } from './usage-history';

/** dsh writes its log about 200 ms behind what it does. */
const LAG_MS = 500;

export class Dsh implements LocalHarness {
  readonly name = 'dsh';
  readonly programs = ['dsh'];

  constructor(private readonly machine: Machine) {}

  defaultRoots(): string[] {
    return [defaultHome(this.machine.env)];
  }

  sourceFolders(root: string): string[] {
    return [join(root, 'sessions')];
  }

  findProgram(name: string, launch: Launch): string[] {
    return locateProgram(name, launch, userBins(launch.env));
  }

  isOwnProcess(argv: readonly string[]): boolean {
    return isDsh(argv);
  }

  toolMarkerOf(id: string): ToolMarker {
    return { names: ['DSH_SESSION_ID'], value: id, always: true };
  }

  changesOf(agent: Agent): Changes {
    return editsInLog(agent, createEditReader());
  }

  sourcesIn(root: string): string[] {
    return findSources(root, this.machine.env).map(realPath);
  }

  /** Returns none, since its sessions live in its home, not in the projects they work on. */
  sourcesNear(): string[] {
    return [];
  }

  open(location: string, wake: (() => void) | null, since?: number): Source {
    const { machine } = this;
    const { log } = machine;
    const layout = layoutAt(location, machine.env);
    const catalogue = new Catalogue({
      root: layout.sessions,
      format: FORMAT,
      log,
      staysOpen: wake !== null,
      since,
      cache: new FoldCache(machine, location),
    });
    const archive = new SideFile(join(location, 'storages', 'workspace.json'), archivedIds, log);
    const ownHost = new OwnHost(layout, machine);
    const liveness = new DshLiveness(layout, machine, catalogue, ownHost);
    return createSource({
      label: basename(location),
      catalogue,
      liveness,
      sideFiles: [archive],
      lagMs: LAG_MS,
      observe: (session, lookup) =>
        observe(session, {
          liveness,
          lookup,
          parent: catalogue.parentOf(session.id),
          hasHome: layout.home !== null,
          // Archiving a session takes its subagents with it.
          archived: catalogue.descendsFrom(session.id, archive.values),
        }),
      explain,
      transcript: {
        entries: entriesOf,
        logEvents,
        details: (session) => detailsOf(session.fold, liveness.evidenceFor(session)),
        calls: new DshCalls(catalogue, wake !== null),
        createUsageFold: () => new UsageHistory(),
      },
      sender: new DshSender(layout, machine, catalogue, liveness, ownHost),
      actions: new DshActions(catalogue, liveness, ownHost),
      answerer: new DshAnswerer(catalogue, liveness),
    });
  }
}

function archivedIds(text: string): Map<string, true> {
  const ids = asArray(asObject(parseObject(text).global).archivedSessionIds);
  return new Map(ids.filter((id) => typeof id === 'string').map((id) => [id, true]));
}
