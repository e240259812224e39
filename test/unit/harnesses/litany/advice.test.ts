import { expect, test } from 'vitest';
import { remedyOf } from '../../../../src/core/wording/sentences';
import { SETPGID } from '../../../../src/demo/litany/driver';
import { answered, asked, inToolCall } from '../../../support/litany';
import { noteLine } from '../../../support/stand-ins/litany/driver';
import { usageOf } from '../../../support/stand-ins/litany/workspace';
import { World } from '../../../support/world';

test('context_windows is not offered to an adapter that is known to reject it', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'old').reply({ text: 'Done.', usage: { input_tokens: 900 } });
  asked(ws, 'new').reply({ text: 'Done.', usage: usageOf(900, null) });
  const agents = await world.verdicts();
  expect(agents.old.context.windowHint).toBeUndefined();
  expect(agents.new.context.windowHint).toMatch(/bz 0\.0\.14 or later.*context_windows/);
});

test.each(['litany', 'lernie'] as const)(
  'a budget spent on %s quotes the spend and the limit',
  async (namespace) => {
    const world = new World();
    const agent = asked(world.workspace({ namespace }), 'birch').mark('budget-exhausted');
    const line = noteLine(
      namespace,
      `budget max_total_tokens exhausted (3400/3000) on ${agent.branch}; stopping (ARCH §6)`,
    );
    agent.log(line).log(noteLine(namespace, SETPGID));
    const { birch } = await world.verdicts();
    expect(birch.words?.text).toBe(line);
    expect(remedyOf(birch)?.includes('lernie retarget')).toBe(namespace === 'lernie');
    expect(remedyOf(birch)?.includes('Send Anyway, or give --force')).toBe(namespace === 'litany');
  },
);

test('the advice for dropped files is to check them out, and not to merge', async () => {
  const world = new World();
  const ws = world.workspace();
  const { branch } = answered(ws, 'aide', { parent: answered(ws, 'boss') }).mark('conflicted');
  const remedy = remedyOf((await world.verdicts()).aide);
  expect(remedy).toContain(`git checkout ${branch} -- <files>`);
  expect(remedy).toMatch(/Do not merge.*Dismiss/);
});

test('the advice for a held call is the whole of what to do', async () => {
  const world = new World();
  const hold = { tool_use_id: 't1', tool: 'bash', reason: 'risky' };
  inToolCall(world.workspace(), 'plain').hold(hold);
  const { id } = inToolCall(
    world.workspace({}, '.local/share/yog/workspaces/my home'),
    'yogs',
  ).hold(hold);
  const { plain, yogs } = await world.verdicts();
  expect(remedyOf(plain)).toMatch(/program.*rules.*ask it again.*foundling answer/);
  expect(remedyOf(yogs)).toContain(`yog gesture --ws 'my home' --agent ${id} '/answer pass'`);
});
