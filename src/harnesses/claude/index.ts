import { basename } from 'node:path';
import type { Changes } from '../../core/model/changes';
import type { Launch, LocalHarness, Source, ToolMarker } from '../../core/model/harness';
import type { Agent } from '../../core/model/vocabulary';
import { realPath } from '../../system/files';
import type { Machine } from '../../system/machine';
import { Catalogue } from '../kit/catalogue';
import { editsInLog } from '../kit/edits';
import { locateProgram, runsProgram } from '../kit/programs';
import { createSource } from '../kit/source';
import { ClaudeActions } from './actions';
import { ClaudeCalls } from './calls';
import { takeEdits } from './edits';
import { FORMAT } from './format';
import { LaunchFlags } from './launch-flags';
import { defaultHome, findHomes, partsOf, projectsIn } from './layout';
import { ClaudeLiveness } from './liveness';
import { observe } from './observe';
import { installFolders } from './program';
import { ClaudeSender } from './sender';
import { UsageHistory, detailsOf, entriesOf } from './transcript';
import { Windows } from './windows';

/** Claude Code writes its transcript about 300 ms behind what it does. */
const LAG_MS = 350;
/** Its program as each installer names it, or the title that a helper gives itself, such as `claude bg-spare`. */
const OWN_PROGRAM = /(^|\/)claude(\.exe|\/versions\/[^/]+|-code\/cli\.js)?$|^claude /;

export class Claude implements LocalHarness {
  readonly name = 'claude';
  readonly programs = ['claude'];
  readonly ignoresSharedEnvironment = true;

  constructor(private readonly machine: Machine) {}

  defaultRoots(): string[] {
    return [defaultHome(this.machine.env)];
  }

  sourceFolders(root: string): string[] {
    return [projectsIn(root)];
  }

  findProgram(name: string, launch: Launch): string[] {
    return locateProgram(name, launch, installFolders(launch));
  }

  isOwnProcess(argv: readonly string[]): boolean {
    return runsProgram(OWN_PROGRAM, argv);
  }

  /** A subagent's tools are given the id of its root. */
  toolMarkerOf(id: string): ToolMarker {
    return { names: ['CLAUDE_CODE_SESSION_ID'], value: partsOf(id).root };
  }

  changesOf(agent: Agent): Changes {
    return editsInLog(agent, takeEdits);
  }

  sourcesIn(root: string): string[] {
    return findHomes(root, this.machine.env).map(realPath);
  }

  /** Returns none, since a project's own `.claude` holds only settings. */
  sourcesNear(): string[] {
    return [];
  }

  open(home: string, wake: (() => void) | null, since?: number): Source {
    const { machine } = this;
    const catalogue = new Catalogue({
      root: projectsIn(home),
      format: FORMAT,
      log: machine.log,
      staysOpen: wake !== null,
      since,
    });
    const launchFlags = new LaunchFlags(home, machine);
    const liveness = new ClaudeLiveness(home, machine, catalogue, launchFlags);
    const windows = new Windows(machine);
    const parts = { home, machine, catalogue, liveness, launchFlags };
    return createSource({
      label: home === realPath(defaultHome(machine.env)) ? 'Claude Code' : basename(home),
      catalogue,
      liveness,
      sideFiles: [{ refresh: () => (windows.refresh() ? [...catalogue.ids()] : []) }],
      lagMs: LAG_MS,
      observe: (session, lookup) => observe(session, { liveness, windows, lookup }),
      // A retry explains a slow answer, but not a death.
      explain: ({ id, turn }) =>
        turn.error?.message ??
        (liveness.holdersOf(partsOf(id).root).length > 0 ? turn.retry : null),
      transcript: {
        entries: entriesOf,
        details: ({ id, fold }) => detailsOf(fold, liveness.holdersOf(partsOf(id).root)),
        calls: new ClaudeCalls(home, catalogue, wake !== null),
        createUsageFold: ({ version }) =>
          new UsageHistory((model) => windows.usageOf({ model, version, tokens: null }).window),
      },
      sender: new ClaudeSender(parts),
      actions: new ClaudeActions(parts, windows),
    });
  }
}
