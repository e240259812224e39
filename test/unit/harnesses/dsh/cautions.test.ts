import { expect, test } from 'vitest';
import { blank, calling, childOf, dshHome } from '../../../support/dsh';
import { HOUR, World } from '../../../support/world';

test("only a person's fork that was made after a session's last work supersedes it", async () => {
  const world = new World();
  const session = calling(world, 'a');
  async function cautions() {
    const fleet = world.fleet();
    await fleet.settle();
    return fleet.source(dshHome(world)).sender.cautionsFor!(session.id);
  }
  const header = { parentSession: session.id };
  blank(world, { header, ageMs: 2 * HOUR });
  blank(world, { ...childOf(session), ageMs: 0 });
  expect(await cautions()).toEqual([]);
  blank(world, { header, ageMs: 0 });
  expect(await cautions()).toEqual(['superseded']);
});
