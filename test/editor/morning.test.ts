import { expect } from 'vitest';
import { isRunning } from '../../src/system/processes';
import { ASK_DATABASE, newestResult } from '../support/dsh-asking';
import { asked, inToolCall } from '../support/litany';
import { orphan } from '../support/orphans';
import { realDsh } from '../support/real-dsh';
import { setScript } from '../support/stand-ins/litany/script';
import { HOUR, scratch } from '../support/world';
import { expectInInspector as expectOnPage, expectToasts, test } from './support/fixtures';

const ROWS = '.agents :is(h2, .name)';

test('a morning needs no terminal', async ({ window, watch, ws }) => {
  const dsh = await realDsh(scratch(), { 'Begin.': ASK_DATABASE });
  const host = await dsh.startHost();
  await host.call('session.create', { cwd: dsh.cwd });
  await host.begin('Begin.');
  asked(ws, 'elm', { ageMs: 5 * HOUR }).reply({ text: 'The zeppelin invoices are reconciled.' });
  const birch = inToolCall(ws, 'birch');
  setScript(birch, [{ kind: 'answer', text: 'The build is green.' }]);
  const env = { LITANY_CONV_BRANCH: birch.id };
  const tool = await orphan(birch.worktree, 'sleep 600 & echo $!; wait', env);
  const pids = [tool.pid, ...tool.children];
  await watch([ws.path, dsh.home]);
  await expect.poll(() => window.activityBadge()).toBe('2');
  const press = (name: string) => window.webview().getByRole('button', { name }).click();

  await window.runCommand('Show Report');
  await expectOnPage(window, 'h1').toBe('2 agents need you');
  await expectOnPage(window, ROWS).toBe('Needs you 2\nScripted task\nbirch\nFinished 1\nelm');

  await press('Answer…');
  await expectOnPage(window, 'h1').toContain('Question awaits you');
  await window.webview().getByRole('radio', { name: 'SQLite' }).check();
  await press('Send Answer');
  await expect.poll(() => newestResult(dsh.requests)).toContain('"selected":["SQLite"]');
  await expectOnPage(window, 'h1').toBe('1 agent needs you');

  await press('Revive…');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('sleep 600');
  expect(pids.filter(isRunning)).toEqual(pids);
  await window.clickDialogButton('End It and Revive');
  await window.inputBox.submit();
  await expectToasts(window).toContain('Revived birch.');
  expect(pids.filter(isRunning)).toEqual([]);
  await expectOnPage(window, 'h1').toBe('Nothing needs you');
  await expectOnPage(window, '.agents.revived .name').toBe('birch');

  await window.clickInView('Search Transcripts…');
  await window.quickPick.filter('Zeppelin');
  await window.quickPick.pick(/zeppelin invoices/);
  await expectOnPage(window, 'h1').toContain('elm');
  await expectOnPage(window, '#find-count').toBe('1 of 1');
});
