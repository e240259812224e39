import { isObject } from '../../system/json';
import type { Row } from '../tree/outline';

/** The row that a command was given, if it came from the tree. */
export function rowOf(target: unknown): Row | undefined {
  return isObject(target) && isObject(target.row) ? (target.row as Row) : undefined;
}
