import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Scope } from '../core/model/keep-alive';
import type { DemoSettings } from '../core/model/settings';
import { realPath } from '../system/files';
import { buildClaudeHome } from './claude';
import { buildCodexHome } from './codex';
import { buildHome } from './dsh/home';
import { installStandIn } from './install';
import { KEPT_ALIVE } from './litany/fleet/reindex';
import { requireLocks } from './litany/lock';
import { endStandIns, jobArguments } from './litany/processes';
import { Workspace } from './litany/workspace';

const PRICE = { input: 3, output: 15, cacheRead: 0.3 };

/** A file that is written last, so a demo that has it is complete. */
const BUILT = 'built';
const HOMES = { dsh: 'workbench', claude: 'Claude Code', codex: 'Codex' };

export interface DemoOptions {
  /** A folder for the demo alone. Whatever it holds is removed. */
  directory: string;
  /** The path of the bundle that stands in for a harness. */
  standIn: (harness: string) => string;
}

/** Builds the demo from scratch, in a child process, and leaves its drivers running. */
export async function startDemo({ directory, standIn }: DemoOptions): Promise<DemoSettings> {
  requireLocks();
  await stopDemo(directory);
  const workspace = workspaceIn(directory);
  const engine = installStandIn(resolve(directory, 'bin'), standIn('litany'));
  try {
    await promisify(execFile)(engine, jobArguments('demo', workspace));
  } catch (error) {
    await stopDemo(directory);
    const reason = (error as { stderr?: string }).stderr?.trim() || String(error);
    throw new Error(`The demo could not be built. ${reason}`, { cause: error });
  }
  const projects = resolve(directory, 'projects');
  buildHome(resolve(directory, HOMES.dsh), projects);
  buildClaudeHome(resolve(directory, HOMES.claude), projects);
  buildCodexHome(resolve(directory, HOMES.codex), projects);
  await writeFile(resolve(directory, BUILT), '');
  return settingsOf({ directory, standIn });
}

/** The demo that an earlier window built, if there is one. */
export function findDemo(options: DemoOptions): DemoSettings | null {
  return existsSync(resolve(options.directory, BUILT)) ? settingsOf(options) : null;
}

/** Returns the demo's settings. It rewrites the launchers, because an update moves their bundles. */
function settingsOf({ directory, standIn }: DemoOptions): DemoSettings {
  const install = (name: string): string =>
    installStandIn(resolve(directory, 'bin'), standIn(name), name);
  // A demo that an earlier release built has fewer homes.
  const homes = Object.values(HOMES).map((name) => resolve(directory, name));
  return {
    roots: [workspaceIn(directory), ...homes.filter((home) => existsSync(home))],
    executables: { litany: install('litany'), dsh: install('dsh') },
    prices: { 'demo-*': PRICE, 'demo/*': PRICE },
  };
}

/** The agent of a built demo that is to be kept alive. */
export function keptAliveIn(directory: string): Scope {
  const workspace = new Workspace(realPath(workspaceIn(directory)));
  const id = workspace.agentIds().find((other) => workspace.agent(other).name() === KEPT_ALIVE);
  if (id === undefined) throw new Error(`The demo has no agent named ${KEPT_ALIVE}.`);
  return { kind: 'agent', source: workspace.path, id };
}

/** Ends the demo's own drivers and tools, and removes its folder. */
export async function stopDemo(directory: string): Promise<void> {
  if (process.platform !== 'win32') await endStandIns(workspaceIn(directory));
  // A git command can outlive its driver by a moment and still be writing.
  await rm(directory, { recursive: true, force: true, maxRetries: 5 });
}

function workspaceIn(directory: string): string {
  return resolve(directory, 'nightly');
}
