import { mkdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import { RolloutWriter } from '../../src/demo/codex-writer';
import { HOUR, scratch } from '../support/world';
import { expectInInspector, test, type Watch } from './support/fixtures';
import type { EditorWindow } from './support/window';

/** A session with "zeppelin" in a result 10,000 entries back, in a thought halfway, and in its last reply. */
async function longSession(watch: Watch) {
  const home = scratch();
  const log = ClaudeWriter.create(home, { cwd: '/code/shop', ageMs: 10 * HOUR });
  log.prompt('Count the airships.');
  const chat = (from: number, to: number) => {
    for (let turn = from; turn < to; turn++)
      log.prompt(`Question ${turn}?`).reply({ text: `Answer ${turn}.` });
  };
  chat(0, 60);
  log.reply({ calls: [{ id: 'c1', name: 'Bash', input: { command: 'cat hangar.log' } }] });
  log.result('c1', `${'an empty bay\n'.repeat(200)}a red Zeppelin\n${'a bay\n'.repeat(200)}`);
  chat(60, 2500);
  log.reply({ thinking: 'Was that a **zeppelin**?', text: 'Let me see.' });
  chat(2500, 5100);
  log.prompt('And?').reply({ text: 'One zeppelin in all.' }).title('Airships');
  await watch([home]);
  return log;
}

async function searchFor(window: EditorWindow, text: string) {
  await window.runCommand('Search Transcripts…');
  await expect.poll(() => titleOf(window)).toMatch(/^Search Transcripts/);
  await window.quickPick.filter(text);
}

function titleOf({ page }: EditorWindow) {
  return page.locator('.quick-input-title').textContent();
}

function expectLabels(window: EditorWindow) {
  return expect.poll(async () => (await window.quickPick.items()).map(({ label }) => label));
}

/** Polls the highlighted text of the current match, as far as it is on screen and not folded away. */
function expectCurrent(window: EditorWindow) {
  return expect.poll(() =>
    window.inInspector('body').evaluate(`[...(CSS.highlights.get('current') ?? [])]
      .filter((range) => {
        const { x, y, width, height } = range.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2)?.contains(range.startContainer);
      })
      .map((range) => range.startContainer.parentElement.closest('pre, p').textContent.match(/.*zeppelin.*/i)[0])`),
  );
}

test('a match opens the inspector at its entry, 10,000 entries back', async ({ window, watch }) => {
  const log = await longSession(watch);
  await window.clickInView('Search Transcripts…');
  await window.quickPick.filter('ZEPPELIN');
  await expectLabels(window).toEqual([
    'One zeppelin in all.',
    'Was that a **zeppelin**?',
    expect.stringContaining('a red Zeppelin'),
  ]);
  expect((await window.quickPick.items())[2].detail).toMatch(/^Airships · claude · tool · 20/);
  await expect.poll(() => titleOf(window)).toBe('Search Transcripts · 3 matches');

  await window.quickPick.pick(/red Zeppelin/);
  await expectCurrent(window).toEqual(['a red Zeppelin']);
  await expectInInspector(window, '#find-count').toBe('1 of 3');
  const articles = window.inInspector('#entries article');
  const loaded = await articles.count();
  expect(loaded).toBeLessThan(110);

  await window.inInspector('#newer').click();
  await expect.poll(() => articles.count()).toBe(loaded + 50);
  log.prompt('More?').reply({ text: 'No more.' });
  await window.inInspector('#newest').click();
  await expectInInspector(window, '#entries article:last-child').toContain('No more.');
  expect(await window.inInspector('#later').isVisible()).toBe(false);
});

test('Find steps through entries that are not loaded, and sees new ones', async ({
  window,
  watch,
}) => {
  const log = await longSession(watch);
  await window.runCommand('Find Agent…');
  await window.quickPick.pick('Airships');
  await expectInInspector(window, '#entries').toContain('One zeppelin in all.');
  // The note takes room from the transcript, which stays at its end all the same.
  await expectInInspector(window, '#sender').toContain('launch flags');
  const belowView = (box: HTMLElement) => box.scrollHeight - box.scrollTop - box.clientHeight;
  await expect.poll(() => window.inInspector('#scroller').evaluate(belowView)).toBeLessThan(2);
  await window.inInspector('#scroller').press('Control+f');
  const field = window.inInspector('#find-text');
  await field.fill('zeppelin');
  for (const [key, count, line] of [
    [null, '3 of 3', 'One zeppelin in all.'],
    ['Shift+Enter', '2 of 3', 'Was that a zeppelin?'],
    ['Shift+Enter', '1 of 3', 'a red Zeppelin'],
    ['Shift+Enter', '3 of 3', 'One zeppelin in all.'],
  ]) {
    if (key) await field.press(key);
    await expectCurrent(window).toEqual([line]);
    await expectInInspector(window, '#find-count').toBe(count);
  }

  log.prompt('Sure?').reply({ text: 'No, another zeppelin.' });
  await expectInInspector(window, '#entries').toContain('another zeppelin');
  await field.press('Enter');
  await expectInInspector(window, '#find-count').toBe('4 of 4');
  await field.fill('blimp');
  await expectInInspector(window, '#find-count').toBe('No match');
  await field.press('Escape');
  expect(await field.isVisible()).toBe(false);
});

test('typing anew replaces the matches, and a common word stops at the limit', async ({
  window,
  watch,
}) => {
  await longSession(watch);
  await searchFor(window, 'answer');
  await expect.poll(() => titleOf(window)).toBe('Search Transcripts · the newest 1,000 matches');
  expect((await window.quickPick.items())[0].label).toBe('Answer 5099.');
  await window.quickPick.filter('question');
  await window.quickPick.filter('blimp');
  await expectLabels(window).toEqual(['No match in 1 transcript.']);
  await window.quickPick.cancel();
});

test('an archived thread opens too, with a match past what its block shows', async ({
  window,
  watch,
}) => {
  const home = scratch();
  new RolloutWriter(home, { cwd: home }).prompt('Stay.').answer('Yes.', 900).end();
  const log = new RolloutWriter(home, { cwd: home }).prompt('Read the log.');
  log
    .run('cat log', `${'filler\n'.repeat(9000)}a $(zap) zeppelin`, 900)
    .answer('Read.', 900)
    .end();
  mkdirSync(join(home, 'archived_sessions'));
  renameSync(log.path, join(home, 'archived_sessions', basename(log.path)));
  await watch([home]);
  await searchFor(window, 'zeppelin');
  await window.quickPick.pick(/a \$\(zap\) zeppelin/);
  await expectInInspector(window, 'h1').toContain('Read the log.');
  await expectInInspector(window, '#find-note').toMatch(/^In this entry: .*a \$\(zap\) zeppelin/);
  await expectInInspector(window, 'details[open] .gist').toBe('cat log');
});
