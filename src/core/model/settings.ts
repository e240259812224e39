export interface Settings {
  /** As the person typed them. */
  roots: readonly string[];
  /** The folders open in the editor. */
  folders: readonly string[];
  /** Whether to look in each harness's default places too. */
  defaultRoots: boolean;
  graceSeconds: number;
  /** Windows that the person declared, by model. */
  contextWindows: Readonly<Record<string, number>>;
  /** Whether a harness's programs may be run. */
  trusted: boolean;
  executables: Readonly<Record<string, string>>;
  environment: Readonly<Record<string, string>>;
  remotes: readonly Remote[];
  demo: DemoSettings | null;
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
}

export const DEFAULT_SETTINGS: Settings = {
  roots: [],
  folders: [],
  defaultRoots: true,
  graceSeconds: 2,
  contextWindows: {},
  trusted: true,
  executables: {},
  environment: {},
  remotes: [],
  demo: null,
};

export const DEFAULT_QUIET_MINUTES = 30;
