import type { Harness } from '../core/model/harness';
import type { Machine } from '../system/machine';
import { Dsh } from './dsh';
import { Iterate } from './iterate';
import { Litany } from './litany';

export function allHarnesses(machine: Machine): Harness[] {
  return [new Litany(machine), new Dsh(machine), new Iterate(machine)];
}
