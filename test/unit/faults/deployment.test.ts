/** One bad stream hides no other agent of its iterate deployment. */

import { expect, onTestFinished, test } from 'vitest';
import { ProjectTarget } from '../../../src/demo/iterate/targets';
import { unreadable } from '../../support/agents';
import { deployed } from '../../support/iterate';
import { byName } from '../../support/world';

async function withBadStream() {
  const made = await deployed('A');
  const [bad, orphan] = ['bad', 'orphan', 'fine'].map((name) => made.server.spawn('shop', name));
  orphan.alive = false;
  orphan.message('Hello?');
  made.pass(120);
  return { ...made, bad };
}

test('a stream that the server cannot read is named, on the command line too', async () => {
  const { world, server, bad } = await withBadStream();
  Object.defineProperty(bad, 'streamId', {
    get() {
      throw new Error('storage is broken');
    },
  });
  const { sources, agents } = JSON.parse(
    (await world.cli('status', '--json', '--iterate', server.address)).out,
  );
  expect(sources[0].note).toBe('The stream shop/agents/bad cannot be read: storage is broken.');
  expect(agents).toMatchObject([
    { uncertain: true, whyUncertain: 'its stream cannot be read (storage is broken)' },
    { orphan: 'mail', whyUncertain: null },
    { attention: false },
  ]);
});

test('a stream that hangs is uncertain, and the others report meanwhile', async () => {
  const { fleet, bad, look } = await withBadStream();
  let answer = (): void => undefined;
  const held = new Promise<void>((resolve) => (answer = resolve));
  const target = ProjectTarget.prototype as any;
  const { open } = target;
  onTestFinished(() => void (target.open = open));
  target.open = function (path: string) {
    return path === bad.path ? held.then(() => open.call(this, path)) : open.call(this, path);
  };
  expect(await look()).toMatchObject({
    bad: { uncertain: true, driver: { why: 'its stream is still being read' } },
    orphan: { orphan: 'mail' },
  });
  answer();
  await expect.poll(async () => (await fleet.look(), byName(fleet).bad.uncertain)).toBe(false);
});

test('a stream with an event over 64 MB is refused alone', async () => {
  const { bad, look } = await withBadStream();
  bad.append('app/dumped', { text: 'x'.repeat(65 * 2 ** 20) });
  expect(await look()).toMatchObject({
    bad: unreadable('limit of 64 MB'),
    orphan: { orphan: 'mail' },
    fine: { uncertain: false },
  });
});
