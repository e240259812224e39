import { join } from 'node:path';
import type { Launch, LocalHarness, Source } from '../../core/model/harness';
import { realPath } from '../../system/files';
import type { Machine } from '../../system/machine';
import { locateProgram } from '../kit/programs';
import { Home } from '../kit/poller';
import { defaultHome, layoutAt, findSources } from './layout';
import { userBins } from './program';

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

  sourcesIn(root: string): string[] {
    return findSources(root, this.machine.env).map(realPath);
  }

  /** Its sessions live in its home, not in the projects they work on. */
  sourcesNear(): string[] {
    return [];
  }

  open(location: string, wake: (() => void) | null): Source {
    const home = new Home(layoutAt(location, this.machine.env), this.machine, wake !== null);
    return {
      label: home.label,
      poller: home,
      history: home,
      sender: home,
      actions: home,
      close: () => home.close(),
    };
  }
}
