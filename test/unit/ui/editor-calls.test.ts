import { expect, test, vi } from 'vitest';
import { openInTerminal } from '../../../src/ui/commands/terminal';
import { readSettings } from '../../../src/ui/configuration';
import { agent } from '../../support/agents';

const editor = vi.hoisted(() => ({
  settings: new Map<string, unknown>(),
  terminals: [] as object[],
}));

vi.mock('vscode', () => ({
  workspace: { getConfiguration: () => editor.settings },
  window: {
    createTerminal: (options: object) => ({ show: () => editor.terminals.push(options) }),
  },
}));

test('no terminal is opened with text that the editor would expand as a variable', async () => {
  const command = { program: '/bin/codex', args: ['resume', '$HOME'], cwd: '/srv/a', env: {} };
  for (const change of [{ args: ['--add-dir=${userHome}'] }, { cwd: '/srv/${env:USER}' }])
    await expect(openInTerminal(agent('a'), { ...command, ...change })).rejects.toThrow(/expand/);
  await openInTerminal(agent('a'), command);
  expect(editor.terminals).toMatchObject([{ shellArgs: ['resume', '$HOME'], cwd: '/srv/a' }]);
});

test.each([
  [0.5, 0.5],
  [0, 3],
])('foundling.alarmDays of %d is read as %d', (typed, days) => {
  editor.settings.set('alarmDays', typed);
  expect(readSettings(null, []).alarmDays).toBe(days);
});
