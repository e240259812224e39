import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { Scope } from '../../core/model/keep-alive';
import type { DemoSettings } from '../../core/model/settings';
import { StoredChoices } from '../../core/revive/unattended/choices';
import { NO_DEMO_HERE } from '../../core/wording/platforms';
import { findDemo, keptAliveIn, startDemo, stopDemo, type DemoOptions } from '../../demo/demo';
import { launchServer, type DemoServer } from '../../demo/iterate/launch';
import { tryClaim } from '../../system/claim';
import { pollUntil, systemClock } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { realPath } from '../../system/files';
import { isWithin } from '../../system/paths';
import { requireTrust } from './prompts';

const FOLDER = 'demo';
/** The file in the extension's storage that marks that `startOnce` has run. */
const STARTED = 'demo-started';

/** Starts and removes the demo, which lives in the extension's storage. */
export class DemoControl implements vscode.Disposable {
  settings: DemoSettings | null = null;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly storage: string;
  private readonly options: DemoOptions;
  private readonly choices = new StoredChoices(process.env);
  private server: DemoServer | null = null;
  /** Runs starts and removals one at a time. */
  private readonly queue = pLimit(1);

  constructor(
    context: vscode.ExtensionContext,
    private readonly logError: (message: string) => void,
  ) {
    this.storage = context.globalStorageUri.fsPath;
    this.options = {
      directory: join(this.storage, FOLDER),
      standIn: (harness) => context.asAbsolutePath(`dist/stand-in-${harness}.js`),
    };
    this.replace(() => Promise.resolve(findDemo(this.options))).catch((error: unknown) =>
      logError(errorMessage(error)),
    );
  }

  async start(): Promise<void> {
    if (process.platform === 'win32') throw new Error(NO_DEMO_HERE);
    if (!requireTrust()) return;
    await vscode.commands.executeCommand('foundling.agents.focus');
    await vscode.window.withProgress({ location: { viewId: 'foundling.agents' } }, () =>
      this.replace(() => this.build()),
    );
  }

  /** Starts the demo in the first window of a profile. Later windows and reloads show it as it is. */
  async startOnce(): Promise<void> {
    const marker = join(this.storage, STARTED);
    if (existsSync(marker)) return;
    // A window that opens while another is building waits for that demo.
    const claim = await pollUntil(systemClock, Infinity, () => tryClaim(this.storage, STARTED));
    try {
      await (existsSync(marker)
        ? this.replace(() => Promise.resolve(findDemo(this.options)))
        : this.start());
      if (this.settings) writeFileSync(marker, '');
    } finally {
      claim?.release();
    }
  }

  remove(): Promise<void> {
    return this.replace(async () => {
      await this.resetChoices(null);
      await stopDemo(this.options.directory);
      return null;
    });
  }

  dispose(): void {
    this.server?.stop();
    this.changed.dispose();
  }

  private async build(): Promise<DemoSettings> {
    const settings = await startDemo(this.options);
    await this.resetChoices(keptAliveIn(this.options.directory));
    return settings;
  }

  /** Leaves `kept` as the only Keep Alive choice within the demo. The demo can do without it. */
  private async resetChoices(kept: Scope | null): Promise<void> {
    const directory = join(realPath(this.storage), FOLDER);
    try {
      await this.choices.forget((source) => isWithin(source, directory));
      if (kept) await this.choices.turn(kept, true, () => undefined);
    } catch (error) {
      this.logError(errorMessage(error));
    }
  }

  private replace(build: () => Promise<DemoSettings | null>): Promise<void> {
    return this.queue(async () => {
      if (this.settings) this.publish(null);
      this.server?.stop();
      const settings = await build();
      this.server =
        settings && vscode.workspace.isTrusted
          ? await launchServer(this.options.standIn('iterate'))
          : null;
      if (settings) this.publish({ ...settings, remotes: this.server ? [this.server.remote] : [] });
    });
  }

  private publish(settings: DemoSettings | null): void {
    this.settings = settings;
    void vscode.commands.executeCommand('setContext', 'foundling.hasDemo', settings !== null);
    this.changed.fire();
  }
}
