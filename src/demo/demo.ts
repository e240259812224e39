import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { installStandIn } from './litany/install';
import { requireLocks } from './litany/lock';
import { endStandIns, jobArguments } from './litany/processes';

export interface Demo {
  roots: string[];
  /** The executable that revives the demo's agents. */
  engine: string;
}

export interface DemoOptions {
  /** A folder for the demo alone. Whatever it holds is removed. */
  directory: string;
  /** The path of `dist/stand-in.js`. */
  standIn: string;
}

/** Builds the demo from scratch, in a child process, and leaves its drivers running. */
export async function startDemo({ directory, standIn }: DemoOptions): Promise<Demo> {
  requireLocks();
  await stopDemo(directory);
  const workspace = workspaceIn(directory);
  const engine = installStandIn(resolve(directory, 'bin'), standIn);
  try {
    await promisify(execFile)(engine, jobArguments('demo', workspace));
  } catch (error) {
    await stopDemo(directory);
    const reason = (error as { stderr?: string }).stderr?.trim() || String(error);
    throw new Error(`The demo could not be built. ${reason}`, { cause: error });
  }
  return { roots: [workspace], engine };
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
