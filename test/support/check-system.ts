/** Runs before `npm test`, to say at once what it would otherwise fail for minutes later. */

import { hasLsof, whatIsMissing } from './requirements';

const missing = whatIsMissing(process.platform, process.env);
if (missing !== null) {
  console.error(missing);
  process.exitCode = 1;
} else if (!hasLsof) console.warn('lsof is not installed, so the tests that run it are skipped.');
