/** The system's programs that the tests run. */

import { findPrograms, searchPath } from '../../src/system/programs';

const REQUIRED = ['git', 'flock', 'findmnt', 'ps', 'perl', 'openssl'];

/** Many systems come without it, so the tests that run it as macOS's are skipped there. */
export const hasLsof = findPrograms('lsof', ['/usr/bin', '/usr/sbin']).length > 0;

/** Why the tests cannot run here, if they cannot. */
export function whatIsMissing(platform: string, env: NodeJS.ProcessEnv) {
  if (platform !== 'linux') return 'The tests need Linux. Run them in a container, or in WSL.';
  const missing = REQUIRED.filter((name) => findPrograms(name, searchPath(env)).length === 0);
  return missing.length === 0 ? null : `The tests need these on PATH: ${missing.join(', ')}.`;
}
