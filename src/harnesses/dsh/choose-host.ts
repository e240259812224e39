import { Refusal } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import { asCount, asObject } from '../../system/json';
import type { DshSession } from './format';
import { Declined, callHost } from './host-api';
import { listSessions, pageOf, type WebHost } from './hosts';

type Copy = 'none' | 'current' | 'stale';

export function unknownLiveness(why: string): Refusal {
  return new Refusal(
    `Foundling cannot tell whether anything drives this session, and a second writer would destroy its log: ${why}.`,
  );
}

/**
 * Returns the host to send through. One that has a session open goes on from its own copy. So one with a current copy must get
 * the message, and one whose copy another host has since written past must not.
 */
export async function chooseHost(
  hosts: readonly WebHost[],
  written: readonly DshSession[],
): Promise<WebHost> {
  const copies = await Promise.all(
    hosts.map((host) => Promise.all(written.map((session) => copyAt(host, session)))),
  );
  const safe = hosts.filter((_, index) => !copies[index]?.includes('stale'));
  const chosen = safe.find((host) => copies[hosts.indexOf(host)]?.includes('current')) ?? safe[0];
  if (chosen) return chosen;
  const pages = hosts.map(({ address }) => pageOf(address)).join(', ');
  throw new Refusal(
    `The dsh host at ${pages} has an out-of-date copy of this session open, and would destroy its log. Restart that host first.`,
  );
}

/** Asks a host about its copy of a session, with calls that write nothing. */
async function copyAt({ address }: WebHost, session: DshSession): Promise<Copy> {
  try {
    const { parentAvailable } = await callHost(address, 'subagent.list', {
      parentSessionId: session.id,
    });
    if (parentAvailable !== true) return 'none';
    await session.readToEnd();
    const onDisk = session.fold.nextSeq - 1;
    const row = (await listSessions(address)).find(({ sessionId }) => sessionId === session.id);
    return (asCount(asObject(row?.projections).asOfSeq) ?? onDisk) < onDisk ? 'stale' : 'current';
  } catch (error) {
    // A host that declines the question has no such session to ask about.
    if (error instanceof Declined) return 'none';
    throw unknownLiveness(
      `the host at ${address} would not say whether it has the session open (${errorMessage(error)})`,
    );
  }
}
