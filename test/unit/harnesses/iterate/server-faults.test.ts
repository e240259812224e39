/** One bad stream hides no other agent of its iterate deployment. */

import { expect, onTestFinished, test, vi } from 'vitest';
import { unreadable } from '../../../support/agents';
import { deployed } from '../../../support/iterate';
import { ProjectTarget } from '../../../support/stand-ins/iterate/targets';
import { byName } from '../../../support/world';

async function withBadStream() {
  const made = await deployed('A');
  const [bad, orphan] = ['bad', 'orphan', 'fine'].map((name) => made.server.spawn('shop', name));
  orphan.alive = false;
  orphan.message('Hello?');
  made.pass(120);
  return { ...made, bad };
}

/** The server answers no read of this stream until the function returned is called. */
function holdReads(heldPath: string) {
  let answer = (): void => undefined;
  const held = new Promise<void>((resolve) => (answer = resolve));
  const target = ProjectTarget.prototype as any;
  const { open } = target;
  const restore = () => void (target.open = open);
  onTestFinished(restore);
  target.open = function (path: string) {
    return path === heldPath ? held.then(() => open.call(this, path)) : open.call(this, path);
  };
  return () => (restore(), answer());
}

/** Keeps timeouts from running out by themselves, however long a read takes on this machine. */
function stopTimers() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('a stream that the server cannot read is named, on the command line too', async () => {
  const { world, server, fleet, bad, poll } = await withBadStream();
  Object.defineProperty(bad, 'streamId', {
    get() {
      throw new Error('storage is broken');
    },
  });
  const { agents } = JSON.parse(
    (await world.cli('status', '--json', '--iterate', server.address)).out,
  );
  await poll();
  expect(fleet.sources()[0].gap).toBe(
    'The stream shop/agents/bad cannot be read: storage is broken.',
  );
  expect(agents).toMatchObject([
    { uncertain: true, whyUncertain: 'its stream cannot be read (storage is broken)' },
    { orphan: 'mail', whyUncertain: null },
    { attention: false },
  ]);
});

test('a stream that hangs is uncertain, and the others report meanwhile', async () => {
  const { fleet, bad, poll } = await withBadStream();
  const answer = holdReads(bad.path);
  expect(await poll()).toMatchObject({
    bad: { uncertain: true, driver: { why: 'its stream is still being read', temporary: true } },
    orphan: { orphan: 'mail' },
  });
  answer();
  await expect.poll(async () => (await fleet.poll(), byName(fleet).bad.uncertain)).toBe(false);
});

test('a stream that gives no answer for 15 s has its fault named', async () => {
  const { fleet, bad, poll, pass } = await withBadStream();
  await poll();
  stopTimers();
  holdReads(bad.path);
  pass(46);
  const seenAfter = async (seconds: number) => {
    for (let passed = 0; passed < seconds * 1000; passed += 10) {
      if (passed % 1000 === 0) void fleet.poll();
      await vi.advanceTimersByTimeAsync(10);
    }
    return byName(fleet).bad;
  };
  expect((await seenAfter(14)).uncertain).toBe(false);
  expect((await seenAfter(6)).driver.why).toContain('the server did not answer');
});

test('a slow stream still gets its alarm, and keeps it', async () => {
  const { world, fleet } = await withBadStream();
  fleet.discover();
  await fleet.poll();
  await world.clock.sleep(1000);
  stopTimers();
  for (const poll of ['confirming', 'routine']) {
    const answer = holdReads('/agents/orphan');
    let polled = false;
    const polling = fleet.poll().then(() => (polled = true));
    // Each turn of the loop lets the socket work, and moves the clock on.
    for (let passed = 0; passed < 10_000 && !polled; passed += 10)
      await vi.advanceTimersByTimeAsync(10);
    answer();
    await polling;
    expect(byName(fleet).orphan, poll).toMatchObject({ orphan: 'mail', uncertain: false });
    await world.clock.sleep(60_000);
  }
});

test('a page of 32 to 64 MB is read like any other', async () => {
  const { fleet, bad, poll } = await withBadStream();
  stopTimers();
  bad.append('app/dumped', { text: 'x'.repeat(40 * 2 ** 20) });
  bad.append('agent/summary-updated', { title: 'big' });
  expect(await poll()).toMatchObject({
    big: { uncertain: false, attention: false },
    orphan: { orphan: 'mail' },
  });
  expect(fleet.sources()[0]).toMatchObject({ problem: null, gap: null });
});

test('a stream with an event over 64 MB is refused alone, even when it is inspected', async () => {
  const { server, fleet, bad, poll } = await withBadStream();
  stopTimers();
  bad.append('app/dumped', { text: 'x'.repeat(65 * 2 ** 20) });
  expect(await poll()).toMatchObject({
    bad: unreadable('limit of 64 MB'),
    orphan: { orphan: 'mail' },
    fine: { uncertain: false },
  });
  const source = fleet.source(server.address);
  await expect(source.history.inspect('shop/agents/bad')).rejects.toThrow('limit of 64 MB');
  expect(source.poller.health()).toMatch(/^connected/);
});
