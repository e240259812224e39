import { basename } from 'node:path';
import type { Changes, ChangesRequest } from '../../core/model/changes';
import type { Launch, LocalHarness, Source, ToolMarker } from '../../core/model/harness';
import type { Agent } from '../../core/model/vocabulary';
import { isDirectory, realPath } from '../../system/files';
import type { Machine } from '../../system/machine';
import { locateProgram } from '../kit/programs';
import { WorkspaceActions } from './actions';
import { WorkspaceAnswerer } from './answerer';
import { changesOf } from './changes';
import {
  ENGINE_NAMES,
  defaultRoots,
  sourceFoldersOf,
  workspacesAbove,
  workspacesIn,
  workspacesNestedIn,
} from './discovery';
import { installFolders } from './engine';
import { WorkspaceHistory } from './history';
import { IdleChecks } from './idle-checks';
import { WorkspacePoller } from './poller';
import { WorkspaceSender } from './sender';
import { Workspace } from './workspace';

/** How often an open folder is searched again for nested workspaces. */
const NESTED_SEARCH_MS = 30_000;
const DRIVING_VERBS = ['advance', 'prompt'];

export class Litany implements LocalHarness {
  readonly name = 'litany';
  readonly programs = [...ENGINE_NAMES, 'yog'];
  private readonly idleChecks = new IdleChecks();
  private readonly nested = new Map<string, { at: number; found: string[] }>();

  constructor(private readonly machine: Machine) {}

  defaultRoots(): string[] {
    return defaultRoots(this.machine.env);
  }

  sourceFolders(root: string): string[] {
    return sourceFoldersOf(root);
  }

  findProgram(name: string, launch: Launch): string[] {
    return locateProgram(name, launch, installFolders(launch.env));
  }

  /** A driver that a tool starts for a child has that tool's marker. */
  isOwnProcess([program = '', verb = '']: readonly string[]): boolean {
    return this.programs.includes(basename(program)) && DRIVING_VERBS.includes(verb);
  }

  toolMarkerOf(id: string): ToolMarker {
    return { names: ENGINE_NAMES.map((name) => `${name.toUpperCase()}_CONV_BRANCH`), value: id };
  }

  changesOf(agent: Agent, request: ChangesRequest): Promise<Changes> {
    return changesOf(agent, request, this.machine.env);
  }

  sourcesIn(root: string): string[] {
    return workspacesIn(root).map(realPath);
  }

  sourcesNear(folder: string): string[] {
    const now = this.machine.clock.now();
    let nested = this.nested.get(folder);
    if (!nested || Math.abs(now - nested.at) >= NESTED_SEARCH_MS) {
      nested = { at: now, found: workspacesNestedIn(folder) };
      this.nested.set(folder, nested);
    }
    const above = workspacesAbove(realPath(folder));
    return [...workspacesIn(folder), ...above, ...nested.found.filter(isDirectory)].map(realPath);
  }

  open(location: string, wake: (() => void) | null, since?: number): Source {
    const workspace = new Workspace(location, this.machine, wake);
    const poller = new WorkspacePoller(
      workspace,
      this.machine,
      this.idleChecks.join(),
      wake,
      since,
    );
    return {
      label: basename(location),
      poller,
      history: new WorkspaceHistory(workspace),
      sender: new WorkspaceSender(workspace),
      actions: new WorkspaceActions(workspace),
      answerer: new WorkspaceAnswerer(workspace),
      close: () => poller.close(),
    };
  }
}
