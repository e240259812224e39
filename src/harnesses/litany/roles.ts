import type { Git } from '../../system/git';

const HOUSEKEEPING_ROLES = new Set(['titler', 'compactor', 'verifier']);

/** The ids, among all in the histories of `tips`, that the engine dispatched for its own upkeep. */
export async function findHousekeepers(git: Git, tips: readonly string[]): Promise<string[]> {
  const format = '--format=%s%x09%(trailers:key=Procedure,valueonly,separator=%x2C)';
  const lines = await git.lines(
    ['rev-list', '--grep=^dispatch: ', format, '--ignore-missing', '--stdin'],
    tips,
  );
  return lines.flatMap((line) => {
    const [, role = '', id, procedure] = /^dispatch: (\S+) \[(\S+)\]\t(.*)$/.exec(line) ?? [];
    return id && (procedure !== '' || HOUSEKEEPING_ROLES.has(role)) ? [id] : [];
  });
}
