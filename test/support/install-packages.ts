import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../../scripts/editor/programs';

/** Installs npm packages in an empty folder, and runs none of their scripts. */
export async function installPackages(
  folder: string,
  dependencies: Record<string, string>,
  flags: string[] = [],
) {
  await writeFile(join(folder, 'package.json'), JSON.stringify({ private: true, dependencies }));
  await run(['npm', 'install', ...flags, '--ignore-scripts', '--no-audit', '--no-fund'], {
    cwd: folder,
  });
}
