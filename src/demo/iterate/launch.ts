import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Remote } from '../../core/model/settings';

export interface DemoServer {
  remote: Remote;
  stop(): void;
}

/** Starts the demo's server. It keeps nothing on disk, so each window has one, which ends with it. */
export async function launchServer(bundle: string): Promise<DemoServer> {
  const child = spawn(process.execPath, [bundle], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  for await (const line of createInterface(child.stdout)) {
    const { address, token } = JSON.parse(line) as { address: string; token: string };
    return {
      remote: { harness: 'iterate', address, token, login: null, projects: [], label: 'cloud' },
      stop: () => void child.kill(),
    };
  }
  throw new Error("The demo's iterate server did not start.");
}
