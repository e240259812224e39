import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { revive } from '../../../../src/core/revive/send';
import { LinuxLocks, runningKernel } from '../../../../src/system/locks/linux';
import { inToolCall } from '../../../support/litany';
import { NO_PROMPTS, World, holdLock } from '../../../support/world';

test('nothing is sent if a process that was just searched has since taken a lock that the table omits', async () => {
  const world = new World();
  let hasTakenLock = false;
  world.machine.locks = new LinuxLocks(
    {
      ...runningKernel,
      openTable: () => ({ read: () => '', close: () => undefined }),
      descriptorsOf: async (pid) => (hasTakenLock ? runningKernel.descriptorsOf(pid) : []),
    },
    world.clock,
  );
  const ws = world.workspace();
  const { id, inbox } = inToolCall(ws, 'birch');
  await holdLock(inbox);
  world.program('litany', '[ "$1" = message ] && touch "$HOME/sent"; exit 0');
  const fleet = world.fleet();
  await fleet.settle();
  expect(fleet.agents()).toMatchObject([{ cause: 'died' }]);

  hasTakenLock = true;
  const request = { source: ws.path, id, text: 'Go on.', startedAt: 0 };
  expect(await revive(fleet, request, NO_PROMPTS)).toMatchObject({ reason: 'has-driver' });
  expect(existsSync(join(world.home, 'sent'))).toBe(false);
});
