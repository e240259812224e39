import { expect, onTestFinished, test, vi } from 'vitest';
import { FleetMirror } from '../../../../src/core/monitor/mirror';
import { AgentsView } from '../../../../src/ui/tree/view';
import { agent, sourceStatus } from '../../../support/agents';

const editor = vi.hoisted(() => {
  const ignore = () => ({ dispose() {} });
  const view = {
    visible: false,
    badge: undefined as { value: number } | undefined,
    selection: [],
    show: () => {},
    reveal: async () => {},
    onDidChangeVisibility: (listener: () => void) => ((view.show = listener), ignore()),
    onDidCollapseElement: ignore,
    onDidExpandElement: ignore,
    onDidChangeSelection: ignore,
    dispose() {},
  };
  return { ignore, view, provider: undefined as any };
});

// Another file in this worker may have loaded `src/ui` with its own stand-in for the editor.
vi.hoisted(() => vi.resetModules());

vi.mock('vscode', () => ({
  TreeItemCollapsibleState: {},
  Uri: { from: (parts: object) => parts },
  Disposable: { from: (...parts: any[]) => ({ dispose: () => parts.forEach((p) => p.dispose()) }) },
  EventEmitter: class {
    fire() {}
    dispose() {}
  },
  commands: { registerCommand: editor.ignore, executeCommand: async () => {} },
  window: {
    registerFileDecorationProvider: editor.ignore,
    createTreeView: (_: string, { treeDataProvider }: any) => {
      editor.provider = treeDataProvider;
      return editor.view;
    },
  },
  workspace: {
    getConfiguration: () => new Map(),
    onDidChangeConfiguration: editor.ignore,
    onDidChangeWorkspaceFolders: editor.ignore,
    onDidGrantWorkspaceTrust: editor.ignore,
  },
}));

test('a hidden view keeps its badge, works out no rows, and catches up when it is shown', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const mirror = new FleetMirror();
  const view = new AgentsView(mirror);
  onTestFinished(() => view.dispose());
  const update = (...changed: ReturnType<typeof agent>[]) =>
    mirror.apply({ sources: [sourceStatus()], changed, removed: [], complete: true });
  update(agent('apple'));
  const [source] = editor.provider.getChildren();
  const families = vi.spyOn(mirror, 'families');

  update(agent('birch', { debt: { shape: 'mail' } }));
  await vi.advanceTimersByTimeAsync(1000);
  expect(editor.view.badge?.value).toBe(1);
  expect(families).not.toHaveBeenCalled();
  expect(vi.getTimerCount()).toBe(0);

  editor.view.visible = true;
  editor.view.show();
  await vi.advanceTimersByTimeAsync(1000);
  expect(source.appearance.description).toContain('1 needs you');
});
