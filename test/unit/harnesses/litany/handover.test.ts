import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordStop, returnResult } from '../../../../src/demo/litany/endings';
import { standInProcesses } from '../../../../src/demo/litany/processes';
import { withEngine } from '../../../support/engine';
import { answered, asked, openSource } from '../../../support/litany';
import { setScript } from '../../../support/stand-ins/litany/script';
import type { Agent } from '../../../support/stand-ins/litany/workspace';
import { World } from '../../../support/world';

test.each(['with', 'without'])(
  'a warning is given only where an earlier result carried files, %s worktrees',
  async (worktrees) => {
    const world = new World();
    const ws = world.workspace();
    const parent = answered(ws, 'boss').commit('work', { 'inherited.txt': 'old' });
    const sibling = answered(ws, 'sibling', { parent });
    const wrote = (name: string) =>
      asked(ws, name, { parent }).commit('work', { [`out/${name}.txt`]: name });
    const answerAndAskAgain = (child: Agent, recipient = parent) => {
      child.reply();
      returnResult(child, 'Done.', 'final-response', recipient);
      recipient.deliver();
      return child.mail('More.', { from: parent.id });
    };
    answerAndAskAgain(wrote('asked again'));
    answerAndAskAgain(wrote('unmarked')).unmark('returned');
    answerAndAskAgain(asked(ws, 'deleter', { parent }).commit('work', {}, ['inherited.txt']));
    answerAndAskAgain(asked(ws, 'wrote since', { parent })).commit('work', { 'new.txt': '' });
    answerAndAskAgain(wrote('told a sibling'), sibling);
    answerAndAskAgain(wrote('undone'));
    parent.commit('undo', {}, ['out/undone.txt']);
    const chatting = wrote('chatting');
    answerAndAskAgain(chatting).reply();
    chatting.mail('Why so?');
    wrote('first time');
    recordStop(wrote('stopped'));
    returnResult(wrote('spent'), '', 'budget-exhausted');
    recordStop(asked(ws, 'stopped early', { parent }).commit('notes', { 'summary/001.md': '' }));
    const lost = { from: wrote('lost commit').id, terminalRef: 'f'.repeat(40) };
    parent.deposit('', { ...lost, epitaph: 'died' });
    if (worktrees === 'without') rmSync(join(ws.path, 'agents'), { recursive: true });

    const { fleet, source } = await openSource(world, parent);
    const warned = [];
    for (const { id, name } of fleet.agents())
      if ((await source.sender.replyTargetOf!(id))?.warning) warned.push(name);
    expect(warned.sort()).toEqual(['asked again', 'deleter', 'spent', 'stopped', 'unmarked']);
  },
);

test('a warning is given where a retarget parts a child from its parent', async () => {
  const world = new World();
  const ws = world.workspace({ namespace: 'lernie' });
  const parent = answered(ws, 'boss');
  const refork = asked(ws, 'landed', { parent });
  ws.repository.git(['update-ref', `refs/heads/${refork.branch}`, asked(ws, 'root').tip()]);
  const children = [
    asked(ws, 'pending', { parent }).retarget(),
    asked(ws, 'pending above', { parent: answered(ws, 'moving').retarget() }),
    refork,
    asked(ws, 'untouched', { parent }),
    asked(ws, 'digest', { parent, role: 'compactor' }).retarget(),
  ];
  const { source } = await openSource(world, parent);
  const senders = await Promise.all(children.map(({ id }) => source.sender.replyTargetOf!(id)));
  const warned = senders.map((sender) => sender?.warning?.includes('moved to other settings'));
  expect(warned).toEqual([true, true, true, undefined, undefined]);
});

test.each([
  ['had', { 'before.txt': 'a' }, true],
  ['had not', {}, false],
])('the warning comes true for a stopped child that %s written a file', async (_, files, drops) => {
  const { world, ws, run } = withEngine();
  const parent = answered(ws, 'boss');
  const child = asked(ws, 'aide', { parent }).commit('work', files);
  recordStop(child);
  setScript(child, [{ kind: 'tool', writes: { 'after.txt': 'b' } }]);

  const { out } = await run('aide');
  await expect.poll(() => parent.transcript.entries()).toHaveLength(5);
  await expect.poll(() => standInProcesses(ws.path)).toEqual([]);
  expect(out.includes(`git checkout ${child.branch} -- <files>`)).toBe(drops);
  expect(existsSync(join(parent.worktree, 'after.txt'))).toBe(!drops);
  expect((await world.verdicts()).aide.cause).toBe(drops ? 'conflict' : null);
});
