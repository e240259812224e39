import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findCodeServer } from './find-code-server';
import { ProcessGroup } from './process-group';
import type { Profile } from './profile';
import { run, type Command } from './programs';

const START_TIMEOUT_MS = 120_000;
const QUIET_ARGS = [
  '--disable-getting-started-override',
  '--disable-proxy',
  '--disable-telemetry',
  '--disable-update-check',
];

export interface ServerOptions {
  vsix?: string;
  env?: NodeJS.ProcessEnv;
  /** Without one, anybody on this machine can connect. */
  password?: string;
  /** `false` opens folders in Restricted Mode. */
  trusted?: boolean;
}

export interface CodeServer {
  readonly group: ProcessGroup;
  /** The address of a window on `folder`, or of an empty window. */
  urlFor(folder: string | null): URL;
}

/** Serves the editor on a free loopback port. */
export async function startCodeServer(
  profile: Profile,
  { vsix, env: extra, password, trusted = true }: ServerOptions,
): Promise<CodeServer> {
  const config = join(profile.root, 'code-server.yaml');
  const auth = password ? { auth: 'password', password } : { auth: 'none' };
  writeFileSync(config, JSON.stringify(auth), { mode: 0o600 });

  const command: Command = [...(await findCodeServer()), `--config=${config}`, ...profile.args];
  const env = profile.environment({ EXTENSIONS_GALLERY: '{}', ...extra });
  if (vsix) await run([...command, '--install-extension', vsix], { env });

  const trust = trusted ? ['--disable-workspace-trust'] : [];
  const group = new ProcessGroup(
    [...command, '--bind-addr=127.0.0.1:0', ...QUIET_ARGS, ...trust],
    env,
  );
  const address = await waitForAddress(group);
  return {
    group,
    urlFor: (folder) => {
      const url = new URL(address);
      url.search = new URLSearchParams(folder === null ? { ew: 'true' } : { folder }).toString();
      return url;
    },
  };
}

async function waitForAddress(group: ProcessGroup): Promise<string> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (group.running && Date.now() < deadline) {
    const address = /listening on (http:\/\/127\.0\.0\.1:\d+\/)/.exec(group.output)?.[1];
    if (address) return address;
    await sleep(50);
  }
  await group.stop();
  throw new Error(`code-server did not start:\n${group.output}`);
}
