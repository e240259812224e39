import { expect, test } from 'vitest';
import { revive } from '../../../../src/core/revive/send';
import { inToolCall } from '../../../support/litany';
import { fillJournal } from '../../../support/past-sends';
import { bytesRead } from '../../../support/usage';
import { NO_PROMPTS, World, holdLock } from '../../../support/world';

test("a send reads none of the other agents' 2,000 receipts and journals", async () => {
  const world = new World();
  const ws = world.workspace();
  const { id, inbox } = inToolCall(ws, 'birch');
  await holdLock(inbox);
  world.program('litany', 'exit 0');
  // Sparse files of 200 MB of each kind, so that reading them cannot hide among other reads.
  fillJournal(world.env, 2000, 100_000);
  const fleet = world.fleet();
  await fleet.settle();
  const before = bytesRead();
  const request = { source: ws.path, id, text: 'Go on.', isPlainMessage: true };
  expect(await revive(fleet, request, NO_PROMPTS)).toMatchObject({ reason: 'sent' });
  expect(bytesRead() - before).toBeLessThan(10_000_000);
});
