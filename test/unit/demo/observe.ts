import { readFileSync, statSync } from 'node:fs';
import type { Agent } from '../../support/stand-ins/litany/workspace';

/** The pid that the kernel names as holder of the agent's lock. */
export function lockHolder({ inbox }: Agent): number | null {
  const line = new RegExp(`FLOCK +ADVISORY +WRITE (\\d+) \\w+:\\w+:${statSync(inbox).ino} `);
  const pid = line.exec(readFileSync('/proc/locks', 'utf8'))?.[1];
  return pid ? Number(pid) : null;
}

/** The transcript's shape, such as "mail model tool model". */
export function outline({ transcript }: Agent): string {
  return transcript
    .entries()
    .map(({ kind }) => kind)
    .join(' ');
}

export function isMarked(agent: Agent, kind: Parameters<Agent['markRef']>[0]): boolean {
  return agent.workspace.repository.resolve(agent.markRef(kind)) !== null;
}
