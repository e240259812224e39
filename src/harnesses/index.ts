import type { Harness } from '../core/model/harness';
import type { Machine } from '../system/machine';
import { Claude } from './claude';
import { Codex } from './codex';
import { Dsh } from './dsh';
import { Iterate } from './iterate';
import { Litany } from './litany';

export { keepNoLastWords } from './kit/last-words';

export function allHarnesses(machine: Machine): Harness[] {
  return [
    new Litany(machine),
    new Dsh(machine),
    new Claude(machine),
    new Codex(machine),
    new Iterate(machine),
  ];
}
