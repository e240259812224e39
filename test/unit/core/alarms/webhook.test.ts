import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HEARTBEAT_MS, sendHeartbeats } from '../../../../src/core/alarms/heartbeat';
import { tellProgram } from '../../../../src/core/alarms/program';
import { testWebhook } from '../../../../src/core/alarms/webhook';
import { chatText, messageText } from '../../../../src/core/wording/messages';
import { alarmEvent } from '../../../../src/core/wording/events';
import * as http from '../../../../src/system/http';
import { startReceiver, withStatus } from '../../../support/receiver';
import { Scene, dead, pass } from '../../../support/scene';
import { World } from '../../../support/world';

function stopTheClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Waits in real time, and leaves the stopped clock alone. */
async function until(isDone: () => boolean) {
  while (!isDone()) await sleep(10);
}

test('a redirect is a failure, and is not followed', async () => {
  const [webhook, elsewhere] = [await startReceiver(), await startReceiver()];
  webhook.answer = (response) => response.writeHead(307, { location: elsewhere.url }).end();
  await expect(testWebhook(webhook.url)).rejects.toThrow('redirects are not followed');
  expect(webhook.requests).toMatchObject([{ method: 'POST', body: { version: 1, events: [] } }]);
  expect(elsewhere.requests).toEqual([]);
});

test('a dropped connection is reported without the address', async () => {
  const webhook = await startReceiver();
  webhook.answer = (response) => response.destroy();
  await expect(testWebhook(webhook.url)).rejects.toThrow(
    /^The webhook was not told: it could not be reached \(ECONNRESET\)\.$/,
  );
});

test('a server that never answers is given up on', async () => {
  const webhook = await startReceiver();
  webhook.answer = () => undefined;
  stopTheClock();
  const failure = testWebhook(webhook.url).catch(String);
  await until(() => webhook.requests.length > 0);
  await pass(http.REQUEST_TIMEOUT_MS);
  expect(await failure).toContain('did not answer within 10 s');
});

test('the heartbeat beats only while ready and not blind, and its failure is reported', async () => {
  const [receiver, scene, problems] = [await startReceiver(), new Scene(), [] as string[]];
  const beats = vi.spyOn(http, 'request');
  onTestFinished(() => beats.mockRestore());
  stopTheClock();
  onTestFinished(sendHeartbeats(scene.mirror, receiver.url, (line) => problems.push(line)).dispose);
  scene.keep({});
  await pass(HEARTBEAT_MS);
  expect(beats).toHaveBeenCalledTimes(0);
  scene.see().see();
  await beats.mock.results[0].value;
  await pass(HEARTBEAT_MS);
  await beats.mock.results[1].value;
  scene.mirror.markUnresponsive(true);
  await pass(5 * HEARTBEAT_MS);
  expect(receiver.requests).toHaveLength(2);
  receiver.answer = withStatus(404);
  scene.mirror.markUnresponsive(false);
  await until(() => problems.length > 0);
  expect(problems).toEqual(['The heartbeat failed: it answered with status 404.']);
  expect(beats).toHaveBeenCalledTimes(3);
});

test('a program that fails is reported with its last words', async () => {
  const [world, scene, problems] = [new World(), new Scene(), [] as string[]];
  const program = world.program('page', 'echo "no modem" >&2; exit 3');
  stopTheClock();
  const telling = tellProgram(scene.mirror, program, {
    env: world.env,
    log: world.machine.log,
    reportProblem: (problem) => problems.push(problem),
    quietMinutes: () => 0,
    withQuotes: false,
  });
  onTestFinished(telling.dispose);
  scene.see(dead('a'));
  await pass(3010);
  await until(() => problems.length > 0);
  expect(problems[0]).toContain(`${program} was not told: it exited with code 3 (no modem).`);
});

test.each([
  ['<!channel> <@U1> &lt;', '&lt;!channel&gt; &lt;·@·U1&gt; &amp;lt;'],
  ['@here #general ~town :tada:', '·@·here ·#·general ～town ·:·tada:'],
  ['https://a.test/x www.a.test', 'https·:·//a·.·test/x www·.·a·.·test'],
  ['[a](b) *b* _c_ `d` $e$ \\|', '［a］(b) ＊b＊ ＿c＿ ｀d｀ ＄e＄ ＼｜'],
  ['It ran my_tool at 03:00. Done: yes.', 'It ran my_tool at 03:00. Done: yes.'],
])('in chat, %j stays text', (line, shown) => {
  expect(chatText(line).replaceAll('\u200b', '·')).toBe(shown);
});

test('a name cannot start a line of its own, and a large burst makes a short text', () => {
  const events = Array.from({ length: 300 }, () => alarmEvent(dead('a\n# b\u2028> c'), 0));
  const [heading, ...lines] = messageText('box', 'News.', events).split(/[\n\u2028]/);
  expect(heading).toBe('Foundling on box: News.');
  expect(lines.map((line) => line[0]).join('')).toBe('•'.repeat(11));
  expect(lines.at(-1)).toBe('• and 290 more');
});
