import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { Remote } from '../../core/model/settings';
import { asArray, asObject, asString } from '../../system/json';

const HARNESS = 'iterate';
const SETTING = 'iterate.deployments';

interface Entry {
  address: string;
  projects: readonly string[];
  login?: string;
}

function secretName(address: string): string {
  return `iterate-token:${address.trim().replace(/\/+$/, '')}`;
}

/** Reads the deployments from the user's settings. A workspace's settings are ignored. */
function entries(): Entry[] {
  const list = vscode.workspace.getConfiguration('foundling').inspect(SETTING)?.globalValue;
  return asArray(list)
    .map(asObject)
    .flatMap(({ address, projects, login }) => {
      if (typeof address !== 'string') return [];
      const slugs = asArray(projects).flatMap((slug) => asString(slug) ?? []);
      return [{ address, projects: slugs, login: asString(login) ?? undefined }];
    });
}

/** The deployments in the user's settings, joined with their tokens from secret storage. */
export class Deployments implements vscode.Disposable {
  readonly harness = HARNESS;
  remotes: Remote[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly disposable: vscode.Disposable;
  private readonly reloads = pLimit(1);

  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly logError: (message: string) => void,
  ) {
    this.disposable = vscode.Disposable.from(
      secrets.onDidChange(() => this.reload()),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration(`foundling.${SETTING}`)) this.reload();
      }),
      this.changed,
    );
    this.reload();
  }

  /** Saves a deployment, replacing any with the same address. */
  async add({ address, token, login, projects }: Remote): Promise<void> {
    if (token === null) await this.secrets.delete(secretName(address));
    else await this.secrets.store(secretName(address), token);
    await this.save(address, [{ address, projects, login: login ?? undefined }]);
  }

  async remove(address: string): Promise<void> {
    await this.save(address, []);
    await this.secrets.delete(secretName(address));
  }

  dispose(): void {
    this.disposable.dispose();
  }

  private async save(address: string, replacement: readonly Entry[]): Promise<void> {
    const others = entries().filter((entry) => secretName(entry.address) !== secretName(address));
    await vscode.workspace
      .getConfiguration('foundling')
      .update(SETTING, [...others, ...replacement], vscode.ConfigurationTarget.Global);
  }

  private reload(): void {
    void this.reloads(async () => {
      const before = this.remotes;
      this.remotes = await Promise.all(
        entries().map(async ({ address, projects, login = null }) => ({
          harness: HARNESS,
          address,
          projects,
          login,
          token: login === null ? await this.tokenOf(address) : null,
        })),
      );
      if (before.length + this.remotes.length > 0) this.changed.fire();
    });
  }

  private async tokenOf(address: string): Promise<string | null> {
    try {
      return (await this.secrets.get(secretName(address))) ?? null;
    } catch {
      this.logError(`Secret storage would not give the token for ${address}.`);
      return null;
    }
  }
}
