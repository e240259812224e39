import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { EventFeed } from '../../../../src/core/alarms/feed';
import type { Decision } from '../../../../src/core/model/decision';
import type { FleetEvent } from '../../../../src/core/model/event';
import { judge } from '../../../../src/core/model/verdict';
import { notificationText } from '../../../../src/core/wording/notifications';
import { NOW, agent } from '../../../support/agents';
import { CHECKING, GAVE_UP, Scene, dead, deed, driven, pass } from '../../../support/scene';

beforeEach(() => void vi.useFakeTimers({ now: NOW }));
afterEach(() => void vi.useRealTimers());

function feed(dryRun = false) {
  const scene = new Scene();
  const events: FleetEvent[] = [];
  const feed = new EventFeed(scene.mirror, { quietMinutes: 30, dryRun }, (batch) =>
    events.push(...batch),
  );
  onTestFinished(() => feed.dispose());
  /** The events since the last call. */
  const take = () =>
    events.splice(0).map((e) => [e.event, e.agent?.name, e.reason].filter(Boolean).join(' '));
  return { scene, events, take };
}

test('a revival is followed from the alarm to the answer, each step once', () => {
  const { scene, take } = feed();
  scene.keep({ deeds: [deed('a', 'answered', NOW - 1)] });
  scene.decide('a', CHECKING).see(dead('a'));
  expect(take()).toEqual(['ready']);
  scene.decide('a', { kind: 'wait', reason: 'first-try', until: NOW + 3000 }).see(dead('a'));
  scene.decide('a', { kind: 'send' });
  expect(take()).toEqual(['alarm a died', 'scheduled a first-try']);
  const failed = deed('a', 'driver-ended');
  scene.keep({ deeds: [failed] }).decide('a', { kind: 'wait', reason: 'retry', until: NOW + 30 });
  scene.see(driven('a')).keep({ deeds: [failed, deed('a', 'answered')] });
  expect(take()).toEqual([
    'revive-failed a driver-ended',
    'scheduled a retry',
    'cleared a driven',
    'revived a answered',
  ]);
});

test('giving up is said once, and a later sparing repeats the alarm with its reason', () => {
  const { scene, events, take } = feed();
  scene.decide('a', GAVE_UP).see(dead('a')).see(dead('a'));
  expect(take()).toEqual(['ready', 'alarm a died', 'gave-up a hourly-limit']);
  scene.decide('a', { kind: 'skip', reason: 'paused' });
  expect(events).toMatchObject([{ event: 'alarm', sentence: expect.stringMatching(/paused\.$/) }]);
});

test('neither a slow source nor a slow decision hides an alarm for long', async () => {
  const { scene, take } = feed();
  scene.decide('b', CHECKING);
  scene.mirror.apply({
    sources: [],
    changed: [dead('a'), dead('b')],
    removed: [],
    complete: false,
  });
  await pass(9999);
  expect(take()).toEqual([]);
  await pass(1);
  expect(take()).toEqual(['alarm a died', 'alarm b died']);
});

test('a restart of the monitor is blindness, and neither clears nor repeats an alarm', () => {
  const { scene, take } = feed();
  const alarm = dead('a');
  scene.see(alarm).mirror.markStopped('out of memory');
  scene.see({ ...alarm, ...judge(alarm, null, {}, NOW) }).see(dead('a'));
  expect(take()).toEqual(['ready', 'alarm a died', 'blind monitor', 'ready sees-again']);
});

test('a gap and a broken ledger are blindness too', () => {
  const { scene, take } = feed();
  scene.source.gap = 'Locks cannot be seen.';
  scene.see().keep({ problem: 'The disk is full.' });
  expect(take()).toEqual(['ready', 'blind gap', 'blind keep-alive']);
});

test('an agent is quiet once for each spell, and not while its subagent writes', async () => {
  const { scene, take } = feed();
  const child = driven('child', { parent: 'root', changedAt: NOW + 20 * 60_000 });
  scene.see(driven('a'), driven('root'), child, agent('resting'));
  await pass(29 * 60_000);
  expect(take()).toEqual(['ready']);
  await pass(10 * 60_000);
  expect(take()).toEqual(['quiet a']);
  scene.see(driven('a'));
  await pass(31 * 60_000);
  expect(take()).toEqual(['quiet root', 'quiet child', 'quiet a']);
});

test.each<[Decision, string]>([
  [{ kind: 'send' }, 'would revive it now'],
  [{ kind: 'wait', reason: 'retry', until: NOW + 28_000 }, 'would revive it in 28 s'],
  [{ kind: 'skip', reason: 'too-old' }, 'would leave it alone'],
  [GAVE_UP, 'would give up after 3 tries'],
])('a dry run words %j as what would happen', (decision, words) => {
  const { scene, events } = feed(true);
  scene.decide('a', decision).see(dead('a'));
  expect(events.at(-1)?.sentence).toContain(`Keep Alive ${words}`);
});

test('a notification says why Keep Alive did not help', () => {
  const spared = { ...dead('a'), decision: { kind: 'skip', reason: 'paused' } as const };
  expect(notificationText([spared], false)).toContain('leaves it alone. Keep Alive is paused.');
  expect(notificationText([spared, { ...dead('b'), decision: GAVE_UP }], false)).toMatch(
    /a, b\. Keep Alive gave up on 1, and leaves 1 alone\.$/,
  );
});
