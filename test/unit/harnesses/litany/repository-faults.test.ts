/** What a power cut or a slip leaves of a litany repository. */

import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unreadable } from '../../../support/agents';
import { answered, asked, inToolCall } from '../../../support/litany';
import { compactingAt, type Agent } from '../../../support/stand-ins/litany/workspace';
import { World, byName } from '../../../support/world';

function emptyObject({ workspace: { repository }, branch }: Agent, suffix: string) {
  const id = repository.git(['rev-parse', branch + suffix]).trim();
  const path = join(repository.path, 'objects', id.slice(0, 2), id.slice(2));
  rmSync(path);
  writeFileSync(path, '');
}

const refOf = (agent: Agent) => join(agent.workspace.repository.path, 'refs/heads', agent.branch);

test.each(['', '^{tree}', ':messages', ':messages/002-demo-large-2.json'])(
  'with no worktree, an emptied object (branch%s) is named',
  async (suffix) => {
    const world = new World();
    const ws = world.workspace();
    const agent = inToolCall(ws, 'bare');
    asked(ws, 'other');
    rmSync(agent.worktree, { recursive: true });
    emptyObject(agent, suffix);
    const { other, ...rest } = await world.verdicts();
    expect(other.orphan).toBe('mail');
    expect(Object.values(rest)).toMatchObject([unreadable('its git object is damaged')]);
  },
);

test('a commit that fails the search for workflows hides no agent', async () => {
  const world = new World();
  const ws = world.workspace({ workflow: compactingAt(10) });
  ws.config('side', compactingAt(20));
  asked(ws, 'other');
  emptyObject(answered(ws, 'damaged'), '^');
  expect(await world.verdicts()).toMatchObject({
    other: { orphan: 'mail', context: { compactAt: 10 } },
    damaged: { state: 'resting' },
  });
});

test('a search for workflows that git fails once is made again', async () => {
  const world = new World();
  const ws = world.workspace({ workflow: compactingAt(10) });
  ws.config('side', compactingAt(10));
  answered(ws, 'a');
  const git = world.program(
    'git',
    'case "$*" in *rev-list*) exit 128;; esac; exec /usr/bin/git "$@"',
  );
  const fleet = world.fleet();
  await fleet.settle();
  expect(fleet.sources()[0].note).toContain('a: Its workflow cannot be looked up: git failed');
  rmSync(git);
  await world.clock.sleep(10_000);
  await fleet.settle();
  expect([fleet.sources()[0].note, byName(fleet).a.context.compactAt]).toEqual([null, 10]);
});

test('an emptied ref and a link loop are each named, until mended in place', async () => {
  const world = new World();
  const ws = world.workspace();
  const [emptied, looped] = ['emptied', 'looped'].map((name) => refOf(answered(ws, name)));
  const tip = readFileSync(emptied);
  writeFileSync(emptied, '');
  rmSync(looped);
  symlinkSync(looped, looped);
  const fleet = world.fleet();
  await fleet.settle();
  await fleet.settle();
  const broken = unreadable('this ref is broken or lost');
  expect(byName(fleet)).toMatchObject({ emptied: broken, looped: broken });
  writeFileSync(emptied, tip);
  await fleet.settle();
  expect(byName(fleet)).toMatchObject({ emptied: { attention: false }, looped: broken });
});

test('agents whose packed refs were emptied do not vanish', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'a');
  ws.repository.git(['pack-refs', '--all']);
  writeFileSync(join(ws.repository.path, 'packed-refs'), '');
  expect((await world.verdicts()).a).toMatchObject(unreadable('this ref is broken or lost'));
});

test('a pipe in place of a ref, which would hang git, is named', async () => {
  const world = new World();
  const ref = refOf(asked(world.workspace(), 'a'));
  rmSync(ref);
  execFileSync('mkfifo', [ref]);
  const fleet = world.fleet();
  await fleet.settle();
  expect(fleet.sources()[0].problem).toBe(`${ref} is not a regular file`);
});

test.each([
  ['just text', 'it is not a mapping'],
  ['compaction: 5', 'compaction is not a mapping'],
])('the workflow "%s" gets a row', async (workflow, fault) => {
  const world = new World();
  answered(world.workspace({ workflow }), 'a');
  const fleet = world.fleet();
  await fleet.settle();
  expect(fleet.sources()[0].note).toBe(`a: Its workflow.yaml cannot be read: ${fault}`);
});
