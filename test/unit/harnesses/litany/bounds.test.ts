import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Litany } from '../../../../src/harnesses/litany';
import { asked } from '../../../support/litany';
import { World } from '../../../support/world';

test('a workspace whose repo.git has gone says so, and does not report its agents as removed', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'birch');
  const source = new Litany(world.machine).open(ws.path, null);
  const poll = (pollId: number) => source.poller.poll({ pollId, confirm: new Set() });
  await poll(1);
  renameSync(ws.repository.path, join(world.home, 'moved'));
  await expect(poll(2)).rejects.toThrow(`${ws.repository.path} is missing`);
  await expect(poll(3)).rejects.toThrow('is missing');
  renameSync(join(world.home, 'moved'), ws.repository.path);
  expect((await poll(4)).removed).toEqual([]);
  source.close();
});
