import { spawnSync } from 'node:child_process';
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundleOf } from '../../support/bundle';
import { ClaudeWorld } from '../../support/claude';
import * as codex from '../../support/codex';
import * as dsh from '../../support/dsh';
import { asked } from '../../support/litany';
import { recordOpens } from '../../support/opens';
import { HOUR, World } from '../../support/world';

test('matches are listed under their agent, or as JSON', async () => {
  const world = new ClaudeWorld();
  const log = world
    .session('Pick a \x1b]0;title\x07red pear.')
    .reply({ text: 'A red pear it is.' });
  log.title('Orchard');
  const { code, out } = await world.cli('search', ' RED', 'pear\r\n');
  expect([code, out.replace(/\d{4}-\d\d-\d\d [\d:]{8}/g, 'TIME').split('\n')]).toEqual([
    0,
    [
      `Orchard · claude · ${log.id}`,
      '  TIME  demo-sonnet-5: A red pear it is.',
      '  TIME  user: Pick a red pear.',
    ],
  ]);
  expect(JSON.parse((await world.cli('search', 'it is', '--json')).out)).toEqual({
    version: 1,
    matches: [
      {
        harness: 'claude',
        source: world.claude,
        id: log.id,
        name: 'Orchard',
        entry: expect.any(Number),
        excerpt: 'A red pear it is.',
        time: new Date(log.time).toISOString(),
        from: 'demo-sonnet-5',
      },
    ],
    limited: false,
    unsearched: [],
  });
});

test('no match, or anything unsearched, never gives exit 0', async () => {
  const world = new ClaudeWorld();
  world.session('A pear.');
  expect(await world.cli('search', '--', '--plum')).toEqual({
    code: 1,
    out: '',
    err: 'No match in 1 transcript.',
  });
  const named = await world.cli('search', 'pear', '--root', world.claude, '--root', '/no/where');
  expect(named).toMatchObject({ code: 2, out: expect.stringContaining('A pear.') });
  expect(named.err).toContain('/no/where is left out: this folder does not exist');

  const { path } = world.session('Spoilt.');
  writeFileSync(path, 'not JSON\n');
  const { code, out, err } = await world.cli('search', 'pear', '--json');
  expect([code, err]).toEqual([1, expect.stringContaining(`Not searched: ${path}`)]);
  expect(JSON.parse(out)).toMatchObject({ matches: [{}], unsearched: [expect.any(String)] });
});

test.each([
  [[], 'Give some text'],
  [[' \n'], 'Give some text'],
  [['x'.repeat(1001)], 'up to 1000 characters'],
  [['a\x1b'], 'control character'],
  [['pear', '--since', 'yesterday'], '--since takes a duration'],
])('bad input %# is refused', async (args, reason) => {
  expect(await new World().cli('search', ...args)).toMatchObject({
    code: 2,
    err: expect.stringContaining(reason),
  });
});

test('--since opens no file that is older', async () => {
  const world = new ClaudeWorld();
  const ageMs = 30 * HOUR;
  const logs = [
    world.session('An old pear.', { ageMs }),
    codex.prompted(world, 'An old pear.', { ageMs }),
    dsh.blank(world, { ageMs }).prompt('An old pear.'),
  ].map(({ path }) => path);
  for (const path of logs) utimesSync(path, new Date(), new Date(Date.now() - ageMs));
  const workspace = world.workspace({ ageMs });
  const agent = asked(workspace, 'old', { goal: 'An old pear.' });
  logs.push(join(agent.worktree, 'messages/001-user.md'));
  agent.backdate(HOUR).reply({ text: 'A new pear.' });
  world.session('A new pear.');

  const roots = ['.claude', '.codex', '.dsh', workspace.path].flatMap((root) => [
    '--root',
    root.startsWith('/') ? root : join(world.home, root),
  ]);
  const search = async (...args: string[]) => {
    const opened = recordOpens();
    const { out } = await world.cli('search', 'pear', '--json', ...roots, ...args);
    return [JSON.parse(out).matches.length, logs.filter((path) => opened().includes(path))];
  };
  expect(await search()).toEqual([6, logs]);
  expect(await search('--since', '12h')).toEqual([2, []]);
});

test('a common word stops at the limit and says so, and a closed pipe ends it quietly', async () => {
  const world = new ClaudeWorld();
  const log = world.session('Go.');
  for (let turn = 0; turn < 1001; turn++) log.prompt(`pear ${turn} ${'and more '.repeat(20)}`);
  const { code, out, err } = await world.cli('search', 'pear');
  expect([code, out.split('\n').length]).toEqual([0, 1 + 1000]);
  expect(err).toContain('the newest 1,000 matches');

  const script = 'set -o pipefail; "$0" "$1" search pear | head -1';
  const args = ['-c', script, process.execPath, bundleOf('src/cli/main.ts')];
  const { status, stdout, stderr } = spawnSync('bash', args, { env: world.env, encoding: 'utf8' });
  expect([status, stdout]).toEqual([0, `Go. · claude · ${log.id}\n`]);
  expect(stderr).not.toMatch(/EPIPE|foundling:/);
});
