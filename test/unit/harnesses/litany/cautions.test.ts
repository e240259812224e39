import { expect, test } from 'vitest';
import { asked, inToolCall, openSource } from '../../../support/litany';
import { HOUR, World } from '../../../support/world';

test("only a root that was begun on an agent's history, after its last entry, supersedes it", async () => {
  const world = new World();
  const workspace = world.workspace({ ageMs: 2 * HOUR });
  const agent = inToolCall(workspace, 'birch', { ageMs: HOUR });
  const cautions = async () =>
    (await openSource(world, agent)).source.sender.cautionsFor!(agent.id);
  const fork = (id: string, ageMs: number) =>
    workspace.repository.commit({
      branch: `agents/${id}`,
      parent: `refs/heads/${agent.branch}`,
      message: `dispatch: worker [${id}]`,
      date: new Date(Date.now() - ageMs),
    });
  fork('20260101T000000Z-00000001', 1.5 * HOUR);
  asked(workspace, 'child', { parent: agent, ageMs: 0 });
  asked(workspace, 'unrelated', { ageMs: 0 });
  expect(await cautions()).toEqual([]);
  fork('20260101T000000Z-00000002', 0);
  expect(await cautions()).toEqual(['superseded']);
});
