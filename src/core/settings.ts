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
  demo: DemoSettings | null;
}

export interface DemoSettings {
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
  demo: null,
};

export const DEFAULT_QUIET_MINUTES = 30;
