import { expect, test } from 'vitest';
import { whatIsMissing } from '../../support/requirements';
import { World } from '../../support/world';

test('npm test names the programs that are missing, or the system', () => {
  const world = new World();
  for (const name of ['git', 'flock', 'findmnt', 'perl']) world.program(name, '');
  expect(whatIsMissing('linux', { PATH: world.bin })).toMatch(/PATH: ps, openssl\.$/);
  expect(whatIsMissing('linux', process.env)).toBeNull();
  expect(whatIsMissing('darwin', process.env)).toContain('need Linux');
});
