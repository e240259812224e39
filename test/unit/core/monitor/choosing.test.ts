/** Which harnesses are read, and what environment each one's programs get. */

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diagnose } from '../../../../src/core/monitor/diagnostics';
import { ClaudeWriter } from '../../../../src/demo/claude-writer';
import { RolloutWriter } from '../../../../src/demo/codex-writer';
import { answered } from '../../../support/litany';
import { HOUR, World } from '../../../support/world';

/** A litany workspace at rest, and in the default homes a dead session each, a day and a week old. */
function threeHarnesses() {
  const world = new World();
  const [claude, codex] = ['.claude', '.codex'].map((name) => join(world.home, name));
  const ws = world.workspace({}, '.local/share/litany/workspaces/orchard');
  answered(ws, 'birch');
  ClaudeWriter.create(claude, { cwd: world.home, ageMs: 24 * HOUR }).prompt('Yesterday');
  new RolloutWriter(codex, { cwd: world.home, ageMs: 7 * 24 * HOUR }).prompt('Last week');
  const status = async (...args: string[]) => {
    const { code, out } = await world.cli('status', '--json', ...args);
    return { code, read: JSON.parse(out).agents.map(({ harness }: any) => harness) };
  };
  return { world, claude, codex, ws, status };
}

test('--harness limits both the default places and the roots', async () => {
  const { world, claude, ws, status } = threeHarnesses();
  expect(await status()).toEqual({ code: 1, read: ['litany', 'claude', 'codex'] });
  expect(await status('--harness', 'litany', '--harness', 'codex')).toEqual({
    code: 0,
    read: ['litany', 'codex'],
  });
  expect(await status('--harness', 'litany', '--root', claude, '--root', ws.path)).toEqual({
    code: 0,
    read: ['litany'],
  });
  expect(
    await world.cli('status', '--harness', 'dsh', '--iterate', 'http://127.0.0.1:1'),
  ).toMatchObject({ code: 2, err: expect.stringContaining('must include iterate') });
  expect(await world.cli('status', '--harness', 'claude-code')).toMatchObject({
    code: 2,
    err: expect.stringContaining('no harness "claude-code"; choose from litany, dsh, claude'),
  });
});

test('--since moves the age at which alarms lapse, and at which the table stops listing', async () => {
  const { world, status } = threeHarnesses();
  expect((await status('--harness', 'codex', '--since', '8d')).code).toBe(1);
  expect((await status('--harness', 'claude', '--since', '12h')).code).toBe(0);
  const { out } = await world.cli('status');
  expect(out).toMatch(/Yesterday[^]*Not listed: 1 older session/);
  expect(out).not.toContain('Last week');
  expect((await world.cli('status', '--since', '8d')).out).toContain('Last week');
});

test('a harness that is unticked closes, and a misspelt one shows as not watched', async () => {
  const { world } = threeHarnesses();
  const fleet = world.fleet();
  await fleet.settle();
  fleet.configure({ ...fleet['settings'], harnesses: ['codex', 'clade'] });
  await fleet.settle();
  expect(fleet.sources()).toMatchObject([
    { harness: 'codex' },
    { problem: expect.stringContaining('no harness "clade"') },
  ]);
});

test('the shared environment reaches neither Claude Code nor Codex, and no harness gets another’s', async () => {
  const { world, claude, codex, ws } = threeHarnesses();
  const fleet = world.fleet({
    environment: { KEY: 'shared', BOTH: 'shared' },
    harnessEnvironments: { claude: { OWN: 'claude' }, litany: { BOTH: 'litany' } },
  });
  await fleet.settle();
  expect([claude, codex, ws.path].map((source) => fleet.launchFor(source).env)).toEqual([
    { ...world.env, OWN: 'claude' },
    world.env,
    { ...world.env, KEY: 'shared', BOTH: 'litany' },
  ]);
});

test("the demo's sessions never reach an installed program, and diagnostics do not run it for them", async () => {
  const { world, claude } = threeHarnesses();
  const program = world.program('claude', 'echo 9.9.9');
  const demo = { roots: [claude], executables: {} };
  const fleet = world.fleet({ demo, harnesses: ['claude'] });
  await fleet.settle();
  expect(() => fleet.launchFor(claude)).toThrow('only for browsing');
  expect(await diagnose(fleet)).toContain(`claude: ${program}\n`);

  const real = world.fleet({ harnesses: ['claude'] });
  await real.settle();
  expect(await diagnose(real)).toContain(`claude: ${program}, 9.9.9\n`);
});
