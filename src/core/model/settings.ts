import type { DeclaredPrices } from './prices';

export interface Settings {
  /** As the person typed them. */
  roots: readonly string[];
  /** The folders open in the editor. */
  folders: readonly string[];
  /** Whether to look in each harness's default places too. */
  defaultRoots: boolean;
  /** The names of the harnesses to read. Empty for all. */
  harnesses: readonly string[];
  graceSeconds: number;
  /** How long an alarm lasts, in a harness whose alarms lapse. */
  alarmDays: number;
  /** Windows that the person declared, by model. A `*` in a name matches any text. */
  contextWindows: Readonly<Record<string, number>>;
  prices: DeclaredPrices;
  /** Whether a harness's programs may be run. */
  trusted: boolean;
  executables: Readonly<Record<string, string>>;
  /** Variables for the programs of every harness that does not ignore them. */
  environment: Readonly<Record<string, string>>;
  /** Variables for one harness's programs, by its name. */
  harnessEnvironments: Readonly<Record<string, Readonly<Record<string, string>>>>;
  remotes: readonly Remote[];
  demo: DemoSettings | null;
  /** Set for `foundling watch`. */
  watcher: WatcherSettings | null;
  /**
   * For one look at a period, in epoch milliseconds. An agent whose files are older is not read,
   * unless it has a driver or another's verdict rests on it.
   */
  since?: number;
}

export interface WatcherSettings {
  /** While it runs, every source that it watches is kept alive. */
  revivesAll: boolean;
  /** It decides as usual, but sends and stores nothing. */
  dryRun: boolean;
}

/** A server that the person has added. */
export interface Remote {
  harness: string;
  address: string;
  token: string | null;
  /** The name of a saved login to take the token from instead. */
  login: string | null;
  /** Empty for all. */
  projects: readonly string[];
  label?: string;
}

export interface DemoSettings {
  remotes?: readonly Remote[];
  roots: readonly string[];
  /** The stand-ins, which serve the demo's sources and no others. */
  executables: Readonly<Record<string, string>>;
  /** For its made-up models. */
  prices?: DeclaredPrices;
}

export const DEFAULT_SETTINGS: Settings = {
  roots: [],
  folders: [],
  defaultRoots: true,
  harnesses: [],
  graceSeconds: 2,
  alarmDays: 3,
  contextWindows: {},
  prices: {},
  trusted: true,
  executables: {},
  environment: {},
  harnessEnvironments: {},
  remotes: [],
  demo: null,
  watcher: null,
};

export const DEFAULT_QUIET_MINUTES = 30;

export const DAY_MS = 24 * 60 * 60_000;

export function isChosen({ harnesses }: Pick<Settings, 'harnesses'>, harness: string): boolean {
  return harnesses.length === 0 || harnesses.includes(harness);
}
