import { expect, onTestFinished, test, vi } from 'vitest';
import { FleetMirror } from '../../../../src/core/monitor/mirror';
import { AgentsView } from '../../../../src/ui/tree/view';
import { agent, sourceStatus } from '../../../support/agents';

const editor = vi.hoisted(() => {
  const ignore = () => ({ dispose() {} });
  const view = {
    visible: false,
    badge: undefined as { value: number } | undefined,
    selection: [] as unknown[],
    show: () => {},
    reveal: async () => {},
    onDidChangeVisibility: (listener: () => void) => ((view.show = listener), ignore()),
    onDidCollapseElement: ignore,
    onDidExpandElement: ignore,
    onDidChangeSelection: ignore,
    dispose() {},
  };
  return { ignore, view, provider: undefined as any, click: () => {}, execute: vi.fn() };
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
  commands: {
    registerCommand: (_: string, click: () => void) => ((editor.click = click), editor.ignore()),
    executeCommand: editor.execute,
  },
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

function openView(visible: boolean) {
  Object.assign(editor.view, { visible, selection: [] });
  editor.execute.mockClear();
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const mirror = new FleetMirror();
  const view = new AgentsView(mirror);
  onTestFinished(() => view.dispose());
  const update = (...changed: ReturnType<typeof agent>[]) =>
    mirror.apply({ sources: [sourceStatus()], changed, removed: [], complete: true });
  return { mirror, update };
}

test('a hidden view keeps its badge, works out no rows, and catches up when it is shown', async () => {
  const { mirror, update } = openView(false);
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

test.each(['takes the row away', 'hides the selection for a while'])(
  'a click opens its row though a redraw under way %s',
  async (effect) => {
    const { update } = openView(true);
    update(agent('apple'));
    const [apple] = editor.provider.getChildren(editor.provider.getChildren()[0]);
    await vi.advanceTimersByTimeAsync(1000);
    let endRedraw = () => {};
    const redraw = new Promise<void>((resolve) => (endRedraw = resolve));
    vi.spyOn(editor.view, 'reveal').mockReturnValue(redraw);
    update(agent('birch'));
    await vi.advanceTimersByTimeAsync(1000);

    const [atClick, afterwards] = effect === 'takes the row away' ? [[apple], []] : [[], [apple]];
    editor.view.selection = atClick;
    editor.click();
    await vi.advanceTimersByTimeAsync(100);
    editor.view.selection = afterwards;
    endRedraw();
    await vi.advanceTimersByTimeAsync(100);
    expect(editor.execute).toHaveBeenCalledWith('foundling.inspectAgent', apple);
  },
);
