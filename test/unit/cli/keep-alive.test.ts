import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { StoredChoices } from '../../../src/core/revive/unattended/choices';
import { ClaudeWorld } from '../../support/claude';
import { driverOf, longTool } from '../../support/drivers';
import { withEngine } from '../../support/engine';
import { answered, inToolCall } from '../../support/litany';
import { setScript } from '../../support/stand-ins/litany/script';
import { World } from '../../support/world';

function orchard() {
  const world = new World();
  const ws = world.workspace({}, '.local/share/litany/workspaces/orchard');
  world.program('litany', 'exit 1');
  answered(ws, 'cedar');
  return { world, ws, birch: inToolCall(ws, 'birch') };
}

test('turning it on gives the terms, what comes next, and that no watcher runs', async () => {
  const { world } = orchard();
  expect((await world.cli('keep-alive')).out).toMatch(/^Keep Alive is off\./);
  const { code, out } = await world.cli('keep-alive', 'birch');
  expect(code).toBe(0);
  expect(out).toMatch(
    /^Keep Alive is on for birch .*\n.*spends tokens.*\nbirch .* will revive it .*\nNo foundling watch is running/,
  );
  expect((await world.cli('keep-alive')).out).toMatch(/on for:\n {2}birch .*\nNext:\n {2}birch /);
  await world.cli('keep-alive', 'birch', '--off');
  expect((await world.cli('keep-alive')).out).toMatch(/^Keep Alive is off\./);
});

test('an agent can be left out of a source', async () => {
  const { world, ws } = orchard();
  await world.cli('keep-alive', '--source', ws.path);
  await world.cli('keep-alive', 'birch', '--off');
  const { out } = await world.cli('keep-alive');
  expect(out).toContain(`on for:\n  ${ws.path}\nLeft out:\n  birch `);
  expect(out).not.toContain('Next:');
});

test('a project is found by its folder, through a link too', async () => {
  const world = new ClaudeWorld();
  world.session('Mend the till');
  symlinkSync(world.project, join(world.home, 'link'));
  const { out } = await world.cli('keep-alive', '--project', '~/link/');
  expect(out).toContain(`on for the project ${world.project} in ${world.claude}.`);
});

test('a revival can be cancelled only while one is scheduled', async () => {
  const { world } = orchard();
  const cancel = async () => (await world.cli('keep-alive', 'birch', '--cancel')).code;
  expect(await cancel()).toBe(1);
  await world.cli('keep-alive', 'birch');
  expect(await cancel()).toBe(0);
  expect((await world.cli('keep-alive')).out).toContain('You cancelled this revival.');
});

test('--now revives at once', async () => {
  const { world, ws } = withEngine();
  const agent = inToolCall(ws, 'birch');
  setScript(agent, [longTool()]);
  const { out } = await world.cli('keep-alive', 'birch', '--now', '--root', ws.path);
  expect(out).toContain('Revived birch.');
  expect(driverOf(agent)).toBeDefined();
});

test('pausing and the cap are stored for every process', async () => {
  const { world } = orchard();
  const choices = new StoredChoices(world.env);
  await world.cli('keep-alive', '--pause');
  await world.cli('keep-alive', '--daily-cap', '7');
  expect(choices.read()).toMatchObject({ paused: true, dailyCap: 7 });
  expect((await world.cli('keep-alive', 'birch')).out).toMatch(/at most 7 a day.*\n.*is paused/);
  await world.cli('keep-alive', '--resume');
  expect(choices.read().paused).toBe(false);
});

test('choices that cannot be read are not listed as off', async () => {
  const { world } = orchard();
  const { path } = new StoredChoices(world.env).store;
  mkdirSync(join(path, '..'), { recursive: true });
  writeFileSync(path, '{');
  expect(await world.cli('keep-alive')).toEqual({
    code: 1,
    out: '',
    err: expect.stringContaining(`${path} cannot be read`),
  });
});

test.each([
  [['--off'], 'use --pause'],
  [['--cancel'], 'needs an agent'],
  [['birch', '--pause'], 'is for everything'],
  [['birch', '--off', '--now'], 'not both'],
  [['birch', '--source', '/srv'], 'Name one'],
  [['--daily-cap', '0'], 'whole number'],
  [['--daily-cap', '1e2'], 'whole number'],
  [['--project', '/srv/none'], 'No session is filed under /srv/none'],
  [['--source', '/srv/none'], 'Not watching /srv/none'],
  [['elm'], 'No agent has'],
])('%j is refused, and stores nothing', async (args, words) => {
  const world = new World();
  const { code, err } = await world.cli('keep-alive', ...args);
  expect([code, err]).toEqual([2, expect.stringContaining(words)]);
  expect(new StoredChoices(world.env).store.read().size).toBe(0);
});

test('dismiss takes the short id that events give, and can be undone', async () => {
  const { world, birch } = orchard();
  const codeOf = async (...args: string[]) => (await world.cli(...args)).code;
  expect(await codeOf('dismiss', 'cedar')).toBe(1);
  expect(await codeOf('dismiss', 'birch', '--undo')).toBe(1);
  expect(await codeOf('dismiss', birch.id.slice(-8))).toBe(0);
  expect(await codeOf('status', '--skip-dismissed')).toBe(0);
  expect(await codeOf('dismiss', 'birch', '--undo')).toBe(0);
  expect(await codeOf('status', '--skip-dismissed')).toBe(1);
});

test('every command in the overview has its own help page', async () => {
  const world = new World();
  const names = [...(await world.cli('--help')).out.matchAll(/^ {2}([a-z-]+) /gm)].map((m) => m[1]);
  expect(names).toEqual(expect.arrayContaining(['status', 'watch', 'keep-alive', 'dismiss']));
  for (const name of names) {
    const { out } = await world.cli('help', name);
    expect(out).toContain(`foundling ${name}`);
    expect((await world.cli(name, '--help')).out).toBe(out);
  }
});
