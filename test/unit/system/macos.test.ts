/** The table of macOS, on output shaped as its `ps` and `lsof` print it, and on this machine's own. */

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { STOP } from '../../../src/core/model/actions';
import { isProven } from '../../../src/core/model/vocabulary';
import { endTool } from '../../../src/core/revive/end-tool';
import { findLeftovers } from '../../../src/core/revive/leftovers';
import { LaunchFlags } from '../../../src/harnesses/claude/launch-flags';
import { isRunning, processTableFor } from '../../../src/system/processes';
import { BASH, ClaudeWorld, processWithArguments } from '../../support/claude';
import { inToolCall } from '../../support/litany';
import { orphan } from '../../support/orphans';
import { hasLsof } from '../../support/requirements';
import { World, byName } from '../../support/world';

test('starts, kin, folders and variables are read in any locale and time zone', async () => {
  const world = new World();
  const [me, program] = [process.getuid!(), world.program('Application Support/claude', '')];
  world.program(
    'ps',
    `[ "$TZ $LC_TIME $LC_ALL" = "UTC C " ] || exit 1
case "$*" in
  eww*501) echo 'env ID=argument make PATH=/bin ID=real';;
  eww*) echo '/bin/sleep 9';;
  *) cat <<END
    1     0     1     0 Ss   ??       Mon Jan  5 09:00:00 2026     /sbin/launchd
  400     1   400     0 Ss   ttys001  Mon Jan  5 09:30:00 2026     login -pf me
  500   400   500 ${me} S+   ttys001  Mon Jan  5 10:00:00 2026     ${program} -p hi
  501   500   501 ${me} Ss   ??       Thu Jan 15 10:00:01 2026     env ID=argument make
  502   501   501 ${me} Z    ??       Thu Jan 15 10:00:02 2026     <defunct>
  503   501   501 ${me} S    ??       Thu Jan 15 10:00:02 2026     /bin/sleep 9
END
esac`,
  );
  world.program('lsof', String.raw`printf '%s\n' p501 fcwd 'n/Users/me/caf\xc3\xa9 shop'`);
  const table = processTableFor('darwin', {
    ...world.env,
    TZ: 'Asia/Tokyo',
    LC_ALL: 'de_DE.UTF-8',
  });
  const listed = await table.list(true);
  await table.locate([501, 503], true);
  expect(listed).toContainEqual({ pid: 500, argv: [program, '-p', 'hi'] });
  expect([...table.tree().keys()]).toEqual([1, 400, 500, 501, 503]);
  expect(table.tree().get(400)).toMatchObject({ parent: 1, session: 400, hasTerminal: true });
  expect(table.tree().get(503)).toMatchObject({ parent: 501, group: 501, hasTerminal: false });
  expect(table.startTimeOf(500)).toBe(Date.UTC(2026, 0, 5, 10));
  expect([table.cwdOf(501), table.cwdOf(503)]).toEqual(['/Users/me/café shop', null]);
  expect(await table.variables(501, ['ID'])).toEqual({ ID: 'real' });
  expect(await table.variables(503, ['ID'])).toBeNull();
});

function onMac() {
  const world = new ClaudeWorld();
  const table = processTableFor('darwin', { ...world.env, TZ: 'Asia/Tokyo' });
  const list = table.list.bind(table);
  table.list = async (fresh) => (await list(fresh)).filter(({ pid }) => world.visible.has(pid));
  world.machine.processes = table;
  return world;
}

test.runIf(hasLsof)(
  "a leftover tool is found by its folder and the agent's variable, and ended with its child",
  async () => {
    const world = onMac().inRealTime();
    const cwd = join(world.home, 'café shop');
    mkdirSync(cwd);
    const session = world
      .session('dead', { cwd })
      .reply({ calls: [{ ...BASH, input: { command: 'sleep 600' } }] });
    const tool = await orphan(cwd, 'sleep 600 & echo $!; wait', {
      CLAUDE_CODE_SESSION_ID: session.id,
    });
    const other = await orphan(cwd, undefined, { CLAUDE_CODE_SESSION_ID: 'another' });
    world.visible.add(tool.pid).add(other.pid);
    const fleet = world.fleet();
    await fleet.settle();
    const { dead } = byName(fleet);
    const proven = async () => (await findLeftovers([dead], fleet)).flat().filter(isProven);
    await expect
      .poll(async () => (await proven()).map(({ pid }) => pid))
      .toEqual([tool.pid, ...tool.children]);
    await endTool(fleet, dead, await proven());
    expect([tool.pid, ...tool.children, other.pid].map(isRunning)).toEqual([false, false, true]);
  },
);

test.each([
  ['2.1.358', ['-p', 'fix the tests'], []],
  ['2.1.358', ['--disallowedTools', 'Bash(git push)'], undefined],
  ['2.1.358', ['a prompt -- with dashes', '--tools=Read'], undefined],
  ['2.1.100', [], undefined],
])('the launch flags of %s with %j are known as %j', async (version, args, flags) => {
  const world = onMac();
  const session = world.session('a');
  await world.hold(session, { version }, await processWithArguments(args));
  await world.verdicts();
  expect(new LaunchFlags(world.claude, world.machine).recall(session.id)?.flags).toEqual(flags);
});

test("Stop says that litany's needs Linux", async () => {
  const world = new World();
  inToolCall(world.workspace(), 'ash');
  const fleet = world.fleet();
  await fleet.settle();
  const { source, id } = byName(fleet).ash;
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  const { actions } = fleet.source(source);
  await expect(
    actions!.run({ action: STOP.id, agent: id }, () => fleet.launchFor(source)),
  ).rejects.toThrow('only on Linux');
});
