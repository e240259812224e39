import { ifReadable } from '../../system/files';
import type { Changes, ChangesRequest } from '../model/changes';
import { Refusal, type Harness } from '../model/harness';
import type { Remote } from '../model/settings';
import type { Agent } from '../model/vocabulary';
import { GONE } from '../wording/sentences';

/** Reads one agent's whole record, and no other's files. It blocks, so the watching thread never calls it. */
export async function readChanges(
  agent: Agent,
  request: ChangesRequest,
  harnesses: readonly Harness[],
  remotes: readonly Remote[],
): Promise<Changes> {
  const harness = harnesses.find(({ name }) => name === agent.harness);
  if (!harness?.changesOf)
    throw new Refusal(`${agent.harness} does not record what an agent changed.`);
  if ('open' in harness) return harness.changesOf(agent, request);
  const remote = remotes.find(
    (one) =>
      one.harness === harness.name &&
      ifReadable(() => harness.locate(one.address)) === agent.source,
  );
  if (!remote) throw new Refusal(GONE);
  return harness.changesOf(agent, { ...remote, address: agent.source });
}
