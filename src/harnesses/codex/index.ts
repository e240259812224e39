import { basename, join } from 'node:path';
import type { Changes } from '../../core/model/changes';
import type { Launch, LocalHarness, Source, ToolMarker } from '../../core/model/harness';
import type { Agent } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { realPath } from '../../system/files';
import { parseObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { Catalogue } from '../kit/catalogue';
import { editsInLog } from '../kit/edits';
import { FoldCache } from '../kit/fold-cache';
import { locateProgram, runsProgram, userBins } from '../kit/programs';
import { SideFile } from '../kit/side-file';
import { createSource } from '../kit/source';
import { CodexActions } from './actions';
import { Bases } from './bases';
import { CodexCalls } from './calls';
import { Daemon } from './daemon';
import { createEditReader } from './edits';
import { explain } from './faults';
import { FORMAT } from './format';
import type { Home } from './home';
import { THREAD_FOLDERS, TITLES, defaultHome, findHomes } from './layout';
import { CodexLiveness } from './liveness';
import { observe } from './observe';
import { CodexSender } from './sender';
import { UsageHistory, detailsOf, entriesOf } from './transcript';
import { WidenedTurns } from './widened-turns';

/** The native program, or npm's launcher of it. Its sandbox helper runs a tool, and so is left out. */
const OWN_PROGRAM = /(^|\/)codex(\.js)?$/;

export class Codex implements LocalHarness {
  readonly name = 'codex';
  readonly programs = ['codex'];
  readonly ignoresSharedEnvironment = true;

  constructor(private readonly machine: Machine) {}

  defaultRoots(): string[] {
    return [defaultHome(this.machine.env)];
  }

  sourceFolders(root: string): string[] {
    return THREAD_FOLDERS.map((name) => join(root, name));
  }

  findProgram(name: string, launch: Launch): string[] {
    return locateProgram(name, launch, userBins(launch.env));
  }

  isOwnProcess(argv: readonly string[]): boolean {
    return runsProgram(OWN_PROGRAM, argv);
  }

  toolMarkerOf(id: string): ToolMarker {
    return { names: ['CODEX_THREAD_ID'], value: id };
  }

  changesOf(agent: Agent): Changes {
    return editsInLog(agent, createEditReader());
  }

  sourcesIn(root: string): string[] {
    return findHomes(root, this.machine.env).map(realPath);
  }

  /** Returns none, since its threads live in its home, not in the projects they work on. */
  sourcesNear(): string[] {
    return [];
  }

  open(path: string, wake: (() => void) | null, since?: number): Source {
    const { machine } = this;
    const { log, env } = machine;
    const catalogue = new Catalogue({
      root: path,
      format: FORMAT,
      log,
      staysOpen: wake !== null,
      since,
      cache: new FoldCache(machine, path),
    });
    const titles = new SideFile(join(path, TITLES), titlesIn, log);
    const daemon = new Daemon(path);
    const liveness = new CodexLiveness(path, machine, catalogue, daemon);
    const [bases, widenedTurns] = [new Bases(catalogue), new WidenedTurns(machine)];
    const home: Home = { path, machine, catalogue, daemon, liveness, bases, widenedTurns };
    return createSource({
      label: path === realPath(defaultHome(env)) ? 'Codex' : basename(path),
      catalogue,
      liveness,
      sideFiles: [titles],
      observe: (thread) => observe(thread, home, titles.values.get(thread.id) || undefined),
      explain,
      transcript: {
        entries: entriesOf,
        details: (thread) => detailsOf(thread, liveness.holders.of(thread.id)),
        calls: new CodexCalls(catalogue, wake !== null),
        createUsageFold: () => new UsageHistory(),
      },
      sender: new CodexSender(home),
      actions: new CodexActions(home),
    });
  }
}

/** The last line about a thread wins. */
function titlesIn(text: string): Map<string, string> {
  const titles = new Map<string, string>();
  for (const { id, thread_name: title } of text.split('\n').map(parseObject))
    if (typeof id === 'string' && typeof title === 'string') titles.set(id, oneLine(title));
  return titles;
}
