import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bundleOf } from '../../support/bundle';
import { driverOf, longTool } from '../../support/drivers';
import { withEngine } from '../../support/engine';
import { answered, asked, inToolCall } from '../../support/litany';
import { SECRET, startReceiver, withStatus } from '../../support/receiver';
import { setScript } from '../../support/stand-ins/litany/script';
import { World, holdLock } from '../../support/world';

vi.setConfig({ testTimeout: 120_000 });
const until = <T>(read: () => T) => expect.poll(read, { timeout: 60_000 });
const stateOf = (world: World) => join(world.home, '.local/state/foundling');

/** Runs the built `foundling watch` on the world's roots. */
function startWatch(world: World, ...args: string[]) {
  const roots = world.roots.flatMap((root) => ['--root', root]);
  const child = spawn(process.execPath, [bundleOf('src/cli/main.ts'), 'watch', ...roots, ...args], {
    env: world.env,
    cwd: world.home,
  });
  const code = once(child, 'close').then(([code]) => code);
  const watch = {
    child,
    code,
    out: '',
    err: '',
    events: () =>
      watch.out
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    kinds: () => watch.events().map(({ event }) => event),
    stop: (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), code),
  };
  child.stdout.setEncoding('utf8').on('data', (data) => (watch.out += data));
  child.stderr.setEncoding('utf8').on('data', (data) => (watch.err += data));
  onTestFinished(() => watch.stop('SIGKILL'));
  return watch;
}

test('it prints what stands, follows dismissals and blindness, and exits 0 on a signal', async () => {
  const world = new World();
  const ws = world.workspace();
  inToolCall(ws, 'birch');
  const watch = startWatch(world, '--json');
  await until(watch.kinds).toEqual(['ready', 'alarm']);
  const { agents } = JSON.parse((await world.cli('status', '--json', '--root', ws.path)).out);
  expect(watch.events()[1]).toEqual({
    version: 1,
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    event: 'alarm',
    // What the agent last said is kept out of events, which may leave the machine.
    agent: { ...agents[0], lastWords: undefined, question: undefined },
    source: ws.path,
    reason: 'died',
    sentence: 'Tool call has no driver. bash: make test. A message revives it.',
  });
  await world.cli('dismiss', 'birch', '--root', ws.path);
  await until(() => watch.events()[2]).toMatchObject({ event: 'cleared', reason: 'dismissed' });
  renameSync(ws.path, `${ws.path}-away`);
  await until(() => watch.events()[3]).toMatchObject({ event: 'blind', source: ws.path });
  expect(await watch.stop('SIGINT')).toBe(0);
  expect(watch.err).toBe('');
});

test('--revive brings an agent back and sums that up; no program sees the addresses', async () => {
  const { world, ws } = withEngine();
  const [webhook, heartbeat] = [await startReceiver(), await startReceiver()];
  const agent = inToolCall(ws, 'birch');
  setScript(agent, [longTool()]);
  Object.assign(world.env, { FOUNDLING_WEBHOOK: webhook.url, FOUNDLING_HEARTBEAT: heartbeat.url });
  world.program('page', 'env > "$HOME/env"; cat > "$HOME/input"; mv "$HOME/input" "$HOME/paged"');
  const watch = startWatch(world, '--revive', '--exec', 'page', '--verbose');
  await until(() => webhook.taken.length > 0 && existsSync(join(world.home, 'paged'))).toBe(true);
  expect((await world.cli('keep-alive', '--root', ws.path)).out).toContain('watch --revive runs');
  expect(await watch.stop()).toBe(0);

  expect(watch.out).toMatch(/ready .*\n.* alarm +birch \(orchard \w{8}\): .*\n.* scheduled /);
  expect(watch.out).toMatch(/ revived +birch .*: Revived it\./);
  expect(watch.err).toContain('This spends tokens.');
  const summary = { version: 1, events: [{ event: 'revived', agent: { name: 'birch' } }] };
  expect(webhook.taken).toMatchObject([summary]);
  expect(JSON.parse(readFileSync(join(world.home, 'paged'), 'utf8'))).toMatchObject(summary);
  expect(heartbeat.requests[0]).toMatchObject({ method: 'GET', url: `/${SECRET}` });
  const environments = [join(world.home, 'env'), `/proc/${driverOf(agent)}/environ`];
  for (const text of environments.map((path) => readFileSync(path, 'utf8'))) {
    expect(text).toContain(`HOME=${world.home}`);
    expect(text).not.toContain(SECRET);
  }
  expect(watch.out + watch.err).not.toContain(SECRET);
});

test('a message that was not delivered survives a kill, and is delivered once', async () => {
  const world = new World();
  const ws = world.workspace();
  const webhook = await startReceiver();
  const namesTold = () =>
    webhook.taken.map(({ events }) => events.map(({ agent }: any) => agent.name));
  inToolCall(ws, 'birch');
  const { answer } = webhook;
  webhook.answer = withStatus(503);
  const first = startWatch(world, '--webhook', webhook.url);
  await until(() => first.err).toContain('The webhook was not told: it answered with status 503');
  await first.stop('SIGKILL');

  webhook.answer = answer;
  const second = startWatch(world, '--webhook', webhook.url);
  await until(namesTold).toEqual([['birch']]);
  await until(() => second.out).toMatch(/alarm +birch/);
  inToolCall(ws, 'cedar');
  await until(namesTold).toEqual([['birch'], ['cedar']]);
  const stored = readdirSync(stateOf(world), { recursive: true });
  expect(stored.join() + first.err).not.toContain(SECRET);
});

test('--dry-run says what would be done, and changes nothing', async () => {
  const { world, ws } = withEngine();
  const receiver = await startReceiver();
  const agent = inToolCall(ws, 'birch');
  asked(ws, 'gage').fail({ kind: 'auth', message: 'bad key' });
  await holdLock(inToolCall(ws, 'slow').inbox);
  const telling = ['--webhook', receiver.url, '--heartbeat', receiver.url];
  const watch = startWatch(world, '--dry-run', '--quiet-after', '1m', ...telling);
  await until(() => watch.out).toMatch(/scheduled +birch .*: Keep Alive would revive it/);
  await until(() => watch.out).toMatch(
    /alarm +gage .*Sign-in was refused.*bad key.* would leave it alone/,
  );
  await until(() => watch.out).toMatch(/quiet +slow .*nothing for .*running bash \(make test\)/);
  expect(await watch.stop()).toBe(0);
  expect(receiver.requests).toEqual([]);
  expect(existsSync(stateOf(world))).toBe(false);
  expect(driverOf(agent)).toBeUndefined();
});

test('it ends when its output is closed', async () => {
  const world = new World();
  answered(world.workspace(), 'birch');
  const watch = startWatch(world);
  watch.child.stdout.destroy();
  expect(await watch.code).toBe(0);
  expect(watch.err).toBe('');
});

test('a named source that cannot be read at the start is an error', async () => {
  const watch = startWatch(new World(), '--root', 'nowhere');
  expect(await watch.code).toBe(2);
  expect(watch).toMatchObject({ out: '', err: expect.stringMatching(/Not watching .*nowhere/) });
});

test.each([
  [['--webhook', `ftp://127.0.0.1/${SECRET}`], '--webhook: The address must begin with https://'],
  [['--heartbeat', SECRET], '--heartbeat: The address must be one whole URL'],
  [[`http://127.0.0.1/${SECRET}`], 'watch takes only options'],
  [['--exec', 'cat -n'], 'with no arguments'],
  [['--quiet-after', '30'], '--quiet-after takes a duration'],
])('%j is refused, and no address is repeated', async (args, words) => {
  const { code, err } = await new World().cli('watch', ...args);
  expect([code, err]).toEqual([2, expect.stringContaining(words)]);
  expect(err).not.toContain(SECRET);
});
