import { expect, test } from 'vitest';
import type { SourceStatus } from '../../../../src/core/model/vocabulary';
import { FleetMirror } from '../../../../src/core/monitor/mirror';
import { followedAgent } from '../../../../src/ui/status/followed-agent';
import { TreeNodes, type TreeNode } from '../../../../src/ui/tree/nodes';
import { nextAlarm, pathTo } from '../../../../src/ui/tree/outline';
import { NOW, agent, sourceStatus } from '../../../support/agents';
import { HOUR } from '../../../support/world';

const OPTIONS = { now: NOW, quietMinutes: 30, folders: ['/code/open'] };

function tree(...agents: ReturnType<typeof agent>[]) {
  const mirror = new FleetMirror();
  const options = { ...OPTIONS, onlyAlarms: false };
  const source: SourceStatus = sourceStatus();
  const nodes = new TreeNodes(mirror, () => options);
  const update = (...changed: typeof agents) => {
    mirror.apply({ sources: [{ ...source }], changed, removed: [], complete: true });
    return nodes.reconcile();
  };
  /** The rows that are open without a click. */
  const outline = (parent?: TreeNode, depth = 0): string[] =>
    nodes.childrenOf(parent).flatMap((node) => {
      const { label, description, badge, open } = node.appearance;
      return [
        '  '.repeat(depth) + [label, description, badge].filter(Boolean).join(' | '),
        ...(open ? outline(node, depth + 1) : []),
      ];
    });
  update(...agents);
  return { mirror, nodes, update, outline, options, source };
}

const driven = { driver: { kind: 'alive', streaming: false, pid: 1 }, changedAt: NOW } as const;
const filled = (tokens: number) => ({
  usage: { model: 'm', tokens, window: 100, compactAt: null },
});

test('attention comes first, then driven, then most recent, with banners and roll-ups', () => {
  const { outline } = tree(
    agent('old', { changedAt: NOW - 5 * HOUR }),
    agent('recent'),
    agent('apple', { ...driven, ...filled(42) }),
    agent('jasmine', { changedAt: NOW - 4 * HOUR }),
    agent('digger', {
      parent: 'jasmine',
      debt: { shape: 'inbox', senders: ['user'] },
      changedAt: NOW - 3 * HOUR,
    }),
    agent('birch', { debt: { shape: 'tool-window', calls: [] }, changedAt: NOW - 2 * HOUR }),
    agent('far', {
      driver: { kind: 'unknown', why: 'x' },
      debt: { shape: 'mail' },
      changedAt: NOW - 6 * HOUR,
    }),
  );
  expect(outline()).toEqual([
    'orchard | litany · 2 need you | 2',
    '  birch | no driver · 2 h | !○',
    '    Tool call has no driver',
    '    Nothing on disk says why.',
    '  jasmine | 1 child needs you | ○',
    '    digger | no driver · 3 h | !○',
    '      Inbox has no driver',
    '      From user; a message delivers it.',
    '  apple | working · 42% | ●',
    '  recent | resting · 1 h | ○',
    '  old | resting · 5 h | ○',
    '  far | driver unknown · 6 h | ○?',
  ]);
});

test('finished housekeepers fold away, but not one that needs attention', () => {
  const { outline } = tree(
    agent('parent'),
    agent('titler', { parent: 'parent', housekeeping: true }),
    agent('compactor', { parent: 'parent', housekeeping: true, debt: { shape: 'mail' } }),
  );
  expect(outline().join('\n')).toMatch(/compactor[^]*1 housekeeping agent$/);
  expect(outline().join()).not.toContain('titler');
});

test('old resting agents fold away in a long list only, and can still be reached', () => {
  const old = Array.from({ length: 500 }, (_, index) =>
    agent(`old${index}`, { changedAt: NOW - (48 + index) * HOUR }),
  );
  expect(tree(...old.slice(0, 50)).outline()).toHaveLength(51);
  const { outline, mirror } = tree(agent('today'), ...old);
  expect(outline().slice(1)).toEqual(['  today | resting · 1 h | ○', '  500 older agents']);
  expect(pathTo(old[499], mirror, OPTIONS).map(({ kind }) => kind)).toEqual([
    'source',
    'fold',
    'fold',
    'fold',
    'agent',
  ]);
});

test('only rows that look different are redrawn', () => {
  const { outline, update } = tree(agent('apple', { ...driven, ...filled(42) }), agent('pear'));
  outline();
  const redrawn = (redraw: ReturnType<typeof update>) =>
    redraw.nodes.map(({ appearance }) => appearance.label);
  expect(redrawn(update(agent('apple', { ...driven, ...filled(42), changedAt: NOW + 1 })))).toEqual(
    [],
  );
  expect(redrawn(update(agent('apple', { ...driven, ...filled(43) })))).toEqual(['apple']);
  expect(redrawn(update(agent('pear', { debt: { shape: 'mail' } })))).toEqual(['orchard']);
});

test('when a row goes, one node above all the changes is redrawn, never several side by side', () => {
  const owed = { debt: { shape: 'mail' } } as const;
  const { outline, update } = tree(
    agent('apple', { ...owed, changedAt: NOW - HOUR }),
    agent('plum', { ...driven, ...filled(1) }),
    agent('pear', { ...driven, ...filled(1) }),
    agent('seed', { ...owed, parent: 'apple' }),
    agent('pip', { parent: 'apple' }),
  );
  outline();
  const redrawn = (...changed: Parameters<typeof update>) =>
    update(...changed).nodes.map(({ appearance }) => appearance.label);
  const grown = (name: string, tokens: number) => agent(name, { ...driven, ...filled(tokens) });
  expect(redrawn(grown('pear', 2), grown('plum', 2)).sort()).toEqual(['pear', 'plum']);
  expect(redrawn(grown('pear', 3), agent('pip', { parent: 'apple', hidden: true }))).toEqual([
    'orchard',
  ]);
});

test('a childless row is marked once before it goes, and restored if it stays after all', () => {
  const { outline, nodes, options } = tree(
    agent('apple'),
    agent('birch', { debt: { shape: 'mail' } }),
  );
  outline();
  expect(nodes.markLeavingRows()).toBeNull();
  options.onlyAlarms = true;
  const marked = { appearance: { label: 'apple', open: false } };
  expect(nodes.markLeavingRows()).toMatchObject({ all: false, nodes: [marked] });
  expect(nodes.markLeavingRows()).toBeNull();
  options.onlyAlarms = false;
  expect(nodes.reconcile().nodes).toMatchObject([
    { appearance: { label: 'apple', open: undefined } },
  ]);
});

test('a source that hides some agents says so, and stays under the filter that drops a healthy one', () => {
  const { outline, update, options, source } = tree(agent('apple'));
  options.onlyAlarms = true;
  expect(outline()).toEqual([]);
  source.gap = 'Two sessions cannot be read.';
  update();
  expect(outline()).toEqual([
    'orchard | litany · partly unseen | !',
    '  Two sessions cannot be read.',
  ]);
});

test('the next alarm follows the last one visited, even if that has ended, and goes round', () => {
  const [ash, birch, cedar] = ['ash', 'birch', 'cedar'].map((name, index) =>
    agent(name, { debt: { shape: 'mail' }, changedAt: NOW - (index + 1) * HOUR }),
  );
  const { mirror, update } = tree(ash, birch, cedar);
  update(agent('birch', driven));
  const after = [undefined, ash, birch, cedar].map((last) => nextAlarm(mirror, last)?.name);
  expect(after).toEqual(['ash', 'cedar', 'cedar', 'ash']);
});

test('the tree ticks for a row that counts down to a retry, but not once that is past', () => {
  const limited = (retryAt: number) =>
    agent('apple', { fault: { cause: 'provider-error', failure: 'rate-limit', retryAt } });
  const { outline, nodes, update } = tree(limited(NOW + 30_000));
  outline();
  expect(nodes.showsCountdown()).toBe(true);
  update(limited(NOW - 1));
  expect(nodes.showsCountdown()).toBe(false);
});

test("the status bar follows the active file's agent, else the fullest driven, else the most recent", () => {
  const { mirror, update } = tree(
    agent('old', { changedAt: 1, worktree: '/w/old' }),
    agent('recent'),
  );
  expect(followedAgent(mirror, '/w/older/file')?.name).toBe('recent');
  update(agent('light', { ...driven, ...filled(10) }), agent('full', { ...driven, ...filled(70) }));
  expect(followedAgent(mirror, undefined)?.name).toBe('full');
  expect(followedAgent(mirror, '/w/old/src/file')?.name).toBe('old');
});

test('projects group a source, the open one first, and old deaths do not bury today', () => {
  const dead = Array.from({ length: 60 }, (_, index) =>
    agent(`dead${index}`, {
      project: `/code/${index < 50 ? 'shop' : 'attic'}`,
      debt: { shape: 'mail' },
      changedAt: NOW - 1000 * HOUR,
    }),
  );
  const { outline, mirror } = tree(
    ...dead,
    agent('today', { project: '/code/shop', ...driven }),
    agent('here', { project: '/code/open' }),
    agent('archived', { project: '/code/open', hidden: true, debt: { shape: 'mail' } }),
  );
  expect(outline()).toEqual([
    'orchard | litany · 60 need you | 60',
    '  open',
    '    here | resting · 1 h | ○',
    '  shop | 50 need you',
    '    today | working | ●',
    '    50 older alarms',
    '  attic | 10 need you',
  ]);
  mirror.showHidden(true);
  expect(mirror.alarming.size).toBe(61);
});

test('where alarms lapse, old sessions and projects fold away even in a short list', () => {
  const session = (name: string, project: string, hours: number, facts = {}) =>
    agent(name, { lapses: true, project, changedAt: NOW - hours * HOUR, ...facts });
  const buried = session('buried', '/code/attic', 300);
  const { outline, mirror } = tree(
    session('today', '/code/shop', 1),
    session('last week', '/code/shop', 170),
    session('dead', '/code/api', 50, { debt: { shape: 'mail' } }),
    session('here', '/code/open', 200),
    session('forgotten', '/code/cellar', 100),
    buried,
  );
  expect(outline().slice(1)).toEqual([
    '  open',
    '    1 older agent',
    '  api | 1 needs you',
    '    dead | no driver · 2 d | !○',
    '      Message has no driver',
    '      Nothing on disk says why.',
    '  shop',
    '    today | resting · 1 h | ○',
    '    1 older agent',
    '  2 older projects',
  ]);
  expect(pathTo(buried, mirror, OPTIONS).map(({ kind }) => kind)).toEqual([
    'source',
    'old-projects',
    'project',
    'agent',
  ]);
});
