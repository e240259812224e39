import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { LinuxLocks, runningKernel, type LinuxKernel } from '../../src/system/locks/linux';
import { scratch } from './world';

/** Folders to lock, and a probe that sees them as it would another user's. */
export function foreignLocks(count: number, kernel: Partial<LinuxKernel> = {}) {
  const probe = new LinuxLocks({ ...runningKernel, descriptorsOf: async () => null, ...kernel });
  const targets = probe.track(scratch());
  const paths = Array.from({ length: count }, (_, n) => join(targets.folder, String(n)));
  for (const path of paths) {
    mkdirSync(path);
    targets.set(path, path, statSync(path));
  }
  let round = 0;
  const ask = async (confirm: string[] = []) => {
    const question = { pollId: ++round, confirm: new Set(confirm) };
    const { known, otherwise } = await probe.check(targets, question);
    return paths.map((path) => (known.get(path) ?? otherwise).kind);
  };
  return { paths, ask };
}
