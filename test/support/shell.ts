import { execFile } from 'node:child_process';
import { bundleOf } from './bundle';
import type { World } from './world';

/** Runs a shell script in which `"$@"` is Node with the built `entry`. */
export function inShell(world: World, script: string, entry = 'src/cli/main.ts') {
  const args = ['-c', script, 'sh', process.execPath, bundleOf(entry)];
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      'sh',
      args,
      { env: world.env, cwd: world.home, maxBuffer: Infinity },
      (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr }),
    ),
  );
}
