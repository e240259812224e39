import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import { ENDLESS_TOOL as CLAUDE_TOOL, realClaude } from '../support/real-claude';
import { ENDLESS_TOOL as CODEX_TOOL, realCodex } from '../support/real-codex';
import { HOUR, scratch } from '../support/world';
import { expectInInspector, expectToasts, test, type Watch } from './support/fixtures';
import type { EditorWindow } from './support/window';

const BANNER = 'Tool call has no driver';
const PROMPT = 'Work.';

async function startClaude(watch: Watch) {
  const claude = await realClaude(scratch(), { [PROMPT]: CLAUDE_TOOL });
  claude.start(PROMPT);
  await watch([claude.home], {
    'foundling.executables.claude': claude.program,
    'foundling.claude.environment': claude.env,
  });
  return claude;
}

async function startCodex(watch: Watch) {
  const codex = await realCodex(scratch(), { [PROMPT]: CODEX_TOOL });
  await codex.exec(PROMPT);
  await watch([codex.home], {
    'foundling.executables.codex': join(codex.bin, 'codex'),
    'foundling.codex.environment': codex.env,
  });
  return codex;
}

/** The one session's row, whatever title it has been given. */
async function sessionRow(window: EditorWindow) {
  return (await window.rows()).find(({ ancestors }) => ancestors[0] === 'project');
}

describe.each([
  { name: 'Claude Code', start: startClaude, working: 'working · 50k tokens' },
  { name: 'Codex', start: startCodex, working: 'working · 38%' },
])('the real $name', ({ start, working }) => {
  async function startAndKill(window: EditorWindow, watch: Watch) {
    const real = await start(watch);
    await expect.poll(() => sessionRow(window)).toMatchObject({ badge: '●', description: working });
    await real.killAll();
    await expect.poll(() => window.row(BANNER)).toBeDefined();
  }

  test('killed in a tool, gets a banner and is revived in the same session', async ({
    window,
    watch,
  }) => {
    await startAndKill(window, watch);
    await window.clickRow(BANNER);
    await expect.poll(async () => (await window.activeEditor())?.text).toMatch(/→ .*sleep/);
    await window.clickInlineAction(BANNER, 'Revive Agent…');
    await window.inputBox.submit();
    await expectToasts(window).toContain('Revived');
    await expect.poll(async () => (await window.rows()).map(({ badge }) => badge)).toContain('○');
    expect(await window.rows()).toHaveLength(3);
    await window.inspect((await sessionRow(window))!.label);
    await expectInInspector(window, '#entries').toMatch(/Work\.[^]*interrupted[^]*Done\./);
  });

  test('is resumed in a terminal', async ({ window, watch }) => {
    await startAndKill(window, watch);
    await window.contextMenu(BANNER, 'Resume in Terminal');
    const screen = async () => {
      const text = await window.page.locator('.xterm-rows').innerText();
      // Codex first advertises a newer model.
      if (text.includes('Use existing model')) await window.page.keyboard.press('2');
      return text;
    };
    await expect.poll(screen).toContain(PROMPT);
  });
});

test("a click on the status bar asks the real Claude Code for its model's window", async ({
  window,
  watch,
}) => {
  await startClaude(watch);
  const gauge = async () => (await window.statusItem('context'))?.text;
  await expect.poll(gauge).toContain('50k tokens · window unknown');
  await window.clickStatusItem('context');
  await expect.poll(async () => (await window.dialog())?.detail).toContain('token-count requests');
  await window.clickDialogButton('Ask');
  await expect.poll(gauge).toMatch(/ (5|25)%$/);
});

test('a month of history gets one quiet summary, and folds away', async ({ window, watch }) => {
  const home = join(scratch(), '.claude');
  const session = (project: string, prompt: string, hours: number) =>
    ClaudeWriter.create(home, { cwd: `/code/${project}`, ageMs: hours * HOUR }).prompt(prompt);
  session('shop', 'Yesterday', 30);
  for (let day = 4; day < 30; day++) session(`project-${day % 3}`, `Day ${day}`, day * 24);
  await watch([home], { 'foundling.notifications': true });
  await expect
    .poll(() => window.toasts())
    .toMatchObject([{ text: expect.stringMatching(/27 sessions\. 1 needs you; 26 ended/) }]);
  expect(await window.labels()).toEqual([
    '.claude',
    'shop',
    'Yesterday',
    'Message has no driver',
    '3 older projects',
  ]);
});
