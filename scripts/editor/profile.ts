import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stopDemo } from '../../src/demo/demo';

export type Settings = Record<string, unknown>;

/** No welcome pages, no prompts, and nothing that reaches for the network. */
const QUIET_SETTINGS: Settings = {
  'chat.commandCenter.enabled': false,
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'typescript.disableAutomaticTypeAcquisition': true,
  'update.mode': 'none',
  'workbench.enableExperiments': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
};

/**
 * The only variables that the editor inherits: the system's, the locale's and the display's. Any
 * other might lead to the caller's own agents or keys, or to the editor that they are typing in.
 */
const INHERITED = [
  /^(PATH|LD_LIBRARY_PATH|SHELL|TERM|TMPDIR|USER|LOGNAME)$/i,
  /^(SystemRoot|SystemDrive|windir|ComSpec|PATHEXT|TEMP|TMP)$/i,
  /^(LANG|LANGUAGE|LC_\w+|TZ)$/,
  /^(DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS)$/,
];

/** A throw-away home, editor profile and folder to open. */
export class Profile {
  // The real path, because that is how the editor and the kernel will report it.
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'foundling-')));
  readonly home = this.makeFolder('home');
  readonly folder = this.makeFolder('project');
  readonly data = this.makeFolder('data');
  readonly args = [
    `--user-data-dir=${this.data}`,
    `--extensions-dir=${this.makeFolder('extensions')}`,
  ];
  // A remote window takes machine-scoped settings only from this file, and rereads it on a change.
  private readonly remoteSettings = join(this.makeFolder('data/Machine'), 'settings.json');

  constructor(settings: Settings = {}) {
    const userSettings = join(this.makeFolder('data/User'), 'settings.json');
    writeFileSync(userSettings, JSON.stringify(this.withPrograms(QUIET_SETTINGS)));
    this.writeSettings(settings);
  }

  /** Merges into the settings so far; `undefined` removes one. */
  changeSettings(changes: Settings): void {
    const current = JSON.parse(readFileSync(this.remoteSettings, 'utf8')) as Settings;
    this.writeSettings({ ...current, ...changes });
  }

  environment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
    const inherited = Object.entries(process.env).filter(([name]) =>
      INHERITED.some((pattern) => pattern.test(name)),
    );
    return {
      ...Object.fromEntries(inherited),
      HOME: this.home,
      XDG_DATA_HOME: join(this.home, '.local/share'),
      DSH_HOME: join(this.home, '.dsh'),
      // Without this the editor replaces the environment with a login shell's.
      VSCODE_CLI: '1',
      ...extra,
    };
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** The demo's drivers outlive the editor, and would write into the profile while it is removed. */
  async removeWithDemo(): Promise<void> {
    await stopDemo(join(this.data, 'User/globalStorage/foundling.foundling/demo'));
    this.remove();
  }

  private writeSettings(settings: Settings): void {
    writeFileSync(this.remoteSettings, JSON.stringify(this.withPrograms(settings)));
  }

  /** Unless a copy is named, Claude Code and Codex are set to a missing one, so that PATH is never searched. */
  private withPrograms(settings: Settings): Settings {
    const programs = ['claude', 'codex'].map((name): [string, unknown] => {
      const setting = `foundling.executables.${name}`;
      return [setting, settings[setting] ?? join(this.root, `no-${name}`)];
    });
    return { ...settings, ...Object.fromEntries(programs) };
  }

  private makeFolder(name: string): string {
    const path = join(this.root, name);
    mkdirSync(path, { recursive: true });
    return path;
  }
}
