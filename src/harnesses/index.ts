import type { Harness } from '../core/harness';
import type { Machine } from '../system/machine';
import { Litany } from './litany';

export function allHarnesses(machine: Machine): Harness[] {
  return [new Litany(machine)];
}
