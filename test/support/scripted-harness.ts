import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { LocalHarness, Route, Source } from '../../src/core/model/harness';
import { DEFAULT_SETTINGS, type Settings } from '../../src/core/model/settings';
import type { Observation } from '../../src/core/model/vocabulary';
import { Fleet } from '../../src/core/monitor/fleet';
import { Journal } from '../../src/core/revive/journal';
import { observation } from './agents';
import { byName, type World } from './world';

/** A harness whose observations a test dictates, with a fleet over it. Its model answers at once. */
export class ScriptedHarness implements LocalHarness {
  readonly name = 'scripted';
  readonly programs = [];
  readonly location: string;
  readonly fleet: Fleet;
  readonly sent: { id: string; text: string }[] = [];
  /** Added to every route. */
  route: Partial<Route> = {};
  warning: string | null = null;
  private readonly agents = new Map<string, Observation>();
  private changed: Observation[] = [];

  constructor({ home, machine }: World) {
    this.location = join(home, 'scripted');
    mkdirSync(this.location);
    this.fleet = new Fleet([this], machine, new Journal(machine.env), DEFAULT_SETTINGS);
  }

  findProgram = () => [];
  defaultRoots = () => [this.location];
  sourceFolders = () => [];
  sourcesIn = (root: string) => (root === this.location ? [root] : []);
  sourcesNear = () => [];

  put(id: string, facts: Partial<Observation> = {}) {
    const agent = observation(id, facts);
    this.agents.set(id, agent);
    this.changed.push(agent);
  }

  configure(settings: Partial<Settings>) {
    this.fleet.configure({ ...DEFAULT_SETTINGS, ...settings });
  }

  async verdicts() {
    await this.fleet.settle();
    return byName(this.fleet);
  }

  open(): Source {
    const send = async (id: string, text: string) => {
      const reply = `reply ${this.sent.push({ id, text })}`;
      this.put(id, { ...this.agents.get(id), debt: null, newestEntry: reply, newestReply: reply });
    };
    return {
      label: 'scripted',
      poller: {
        poll: async () => ({ changed: this.changed.splice(0), removed: [], note: null }),
        explain: () => null,
        health: () => '',
      },
      history: null as never,
      sender: {
        route: async (id) => ({ send: (text) => send(id, text), ...this.route }),
        warningFor: () => this.warning,
      },
      close: () => undefined,
    };
  }
}
