import { expect, test, vi } from 'vitest';
import { Messenger } from '../../../src/ui/commands/messenger';
import { openInTerminal } from '../../../src/ui/commands/terminal';
import { readSettings } from '../../../src/ui/configuration';
import { Composer } from '../../../src/ui/inspector/composer';
import { agent } from '../../support/agents';

const editor = vi.hoisted(() => ({
  settings: new Map<string, unknown>(),
  terminals: [] as object[],
  commands: [] as unknown[][],
  /** The text of each warning dialog, and the button that the person presses. */
  warnings: [] as string[],
  pressed: undefined as string | undefined,
  clipboard: '',
  pages: [] as string[],
}));

// Another file in this worker may have loaded `src/ui` with its own stand-in for the editor.
vi.hoisted(() => vi.resetModules());

vi.mock('vscode', () => ({
  ProgressLocation: {},
  Uri: { parse: (address: string) => address },
  env: {
    clipboard: { writeText: async (text: string) => void (editor.clipboard = text) },
    openExternal: async (address: string) => void editor.pages.push(address),
  },
  commands: { executeCommand: async (...call: unknown[]) => void editor.commands.push(call) },
  workspace: { getConfiguration: () => editor.settings, isTrusted: true },
  window: {
    showWarningMessage: async (_: string, { detail }: { detail: string }) => {
      editor.warnings.push(detail);
      return editor.pressed;
    },
    showInformationMessage: async () => undefined,
    setStatusBarMessage: () => undefined,
    withProgress: (_: object, work: () => unknown) => work(),
    createTerminal: (options: object) => ({ show: () => editor.terminals.push(options) }),
  },
}));

test("the inspector's message ticks the walkthrough's step only if it revives the agent", async () => {
  const send = async (subject: ReturnType<typeof agent>, kind: string) => {
    const client: any = { mirror: { agent: () => subject }, revive: async () => ({ kind }) };
    await new Composer(client, { set() {} } as any, () => {}).send(subject, 'Go on.');
    return editor.commands.filter(([command]) => command === 'welcome.markStepComplete');
  };
  const dead = agent('a', { debt: { shape: 'mail' } });
  expect(await send(agent('done'), 'revived')).toEqual([]);
  expect(await send(dead, 'failed')).toEqual([]);
  expect(await send(dead, 'revived')).toEqual([
    ['welcome.markStepComplete', 'foundling.foundling#start#revive'],
  ]);
});

test("a message that only a host's page can take is copied, and the page is offered", async () => {
  Object.assign(editor, { warnings: [], pressed: 'Open Host Page' });
  const page = 'http://127.0.0.1:3080/';
  const sent: string[] = [];
  const client: any = {
    calls: { leftovers: async () => [[]] },
    revive: async ({ text }: any) => (sent.push(text), { kind: 'declined', sentence: '', page }),
  };
  await new Messenger(client, { get() {} } as any).reviveNow(agent('a'));
  await expect.poll(() => editor.pages).toEqual([page]);
  expect(sent).toEqual([editor.clipboard]);
});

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

test.each([
  ['1', 'End It and Revive', 'ended', ['end', 'resume']],
  ['1', 'End It and Revive', 'survived', ['end']],
  ['1', 'Revive Anyway', null, ['resume']],
  ['1', undefined, null, []],
  [undefined, 'Resume', null, ['resume']],
  [undefined, undefined, null, []],
])('a resume names a leftover tool (stamp %s): %s, %s', async (stamp, pressed, fate, expected) => {
  Object.assign(editor, { warnings: [], pressed });
  const tool = { pid: 77, command: 'make test', startedAt: 1, stamp };
  const done: string[] = [];
  const client: any = {
    calls: {
      leftovers: async () => [[tool]],
      sendingWarning: async () => null,
      endTool: async () => (done.push('end'), { fates: [{ ...tool, fate }], newcomers: [] }),
    },
    revive: () => new Promise(() => done.push('resume')),
  };
  await new Messenger(client, null as any).resume(agent('a'));
  expect(editor.warnings[0]).toMatch(/77.*make test/);
  expect(done).toEqual(expected);
});
