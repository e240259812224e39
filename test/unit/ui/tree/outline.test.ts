import { expect, test } from 'vitest';
import type { SourceStatus } from '../../../../src/core/model/vocabulary';
import { FleetMirror } from '../../../../src/core/monitor/mirror';
import { followedAgent } from '../../../../src/ui/status/followed-agent';
import { TreeNodes, type TreeNode } from '../../../../src/ui/tree/nodes';
import { nextAlarm, pathTo } from '../../../../src/ui/tree/navigation';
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
const call = { id: 't1', tool: 'bash', input: 'make test' };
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
    agent('birch', { debt: { shape: 'tool-window', calls: [call] }, changedAt: NOW - 2 * HOUR }),
    agent('far', {
      driver: { kind: 'unknown', why: 'x' },
      debt: { shape: 'mail' },
      changedAt: NOW - 6 * HOUR,
    }),
  );
  expect(outline()).toEqual([
    'orchard | litany · 2 need you | 2',
    '  birch | no driver · 2 h | !○',
    '    Tool call has no driver | revive it',
    '    bash: make test',
    '  jasmine | 1 child needs you | ○',
    '    digger | no driver · 3 h | !○',
    '      Inbox has no driver | revive it',
    '      From user; a message delivers it.',
    '  apple | working · 42% | ●',
    '  recent | done · 1 h | ○',
    '  old | done · 5 h | ○',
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
  expect(outline().slice(1)).toEqual(['  today | done · 1 h | ○', '  500 older agents']);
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
    '    here | done · 1 h | ○',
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
    '      Message has no driver | revive it',
    '  shop',
    '    today | done · 1 h | ○',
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

const failing = (failure: string, more = {}) => ({
  debt: { shape: 'mail' } as const,
  fault: { cause: 'provider-error', failure, ...more } as any,
});

test('a banner leads with the cause, and says what to do', () => {
  const { outline } = tree(
    agent('c', { debt: { shape: 'mail' }, fault: { cause: 'refused' } }),
    agent('b', failing('usage-limit', { retryAt: NOW + HOUR / 2 })),
    agent('a', failing('usage-limit', { retryAt: NOW - 1 })),
  );
  expect(outline().filter((line) => /^ {4}.* \| /.test(line))).toEqual([
    '    Sign-in was refused | sign in',
    '    Usage limit reached | lifts in 30 min',
    '    Usage limit reached | revive it',
  ]);
});

test('the age beside "no driver" is that of the death, if we saw it', () => {
  const { outline } = tree({ ...agent('birch', { debt: { shape: 'mail' } }), lostDriverAt: NOW });
  expect(outline()[1]).toBe('  birch | no driver · <1 min | !○');
});

test('a resting agent is done, has asked you, or waits for a child, and a long name gives way', () => {
  const { outline } = tree(
    agent('Tidy the imports in every package'),
    agent('Choose a database for the orders', {
      lastWords: { text: 'Which?', question: 'Which?' },
    }),
    agent('parent'),
    agent('child', { parent: 'parent', ...driven }),
  );
  expect(outline().slice(1)).toEqual([
    '  parent | waits for a child · 1 h | ○',
    '  Tidy the imports in every package | done · 1 h | ○',
    '  Choose a datab… | asked you · 1 h | ○',
  ]);
});

test('a session that was never prompted is not called done', () => {
  const { mirror, outline } = tree(agent('blank', { hidden: true, newestReply: null }));
  mirror.showHidden(true);
  expect(outline()[1]).toBe('  blank | never used · 1 h | ○');
});

test('a row that comes back into sight has its badge drawn again, once', () => {
  const names = ['a', 'b', 'c'];
  const { nodes, update, outline } = tree(...names.map((name) => agent(name, driven)));
  outline();
  update(...names.map((name) => agent(name, failing('rate-limit'))));
  const [outage] = nodes.childrenOf(nodes.childrenOf(undefined)[0]);
  const ids = nodes.childrenOf(outage).map(({ row }) => row.id);
  expect(ids).toHaveLength(3);
  expect([nodes.reconcile().restyled, nodes.reconcile().restyled]).toEqual([ids, []]);
});

test('agents that share an outage share a row across projects, until only two are left', () => {
  const throttled = ['a', 'b', 'c'].map((name) =>
    agent(name, { project: `/code/${name}`, ...failing('rate-limit') }),
  );
  const { outline, update, mirror } = tree(
    ...throttled,
    agent('full', { project: '/code/a', ...failing('overfull') }),
  );
  expect(outline().slice(0, 4)).toEqual([
    'orchard | litany · 4 need you | 4',
    '  Rate-limited: 3 agents | revive them',
    '  a | 1 needs you',
    '    full | context overfull · 1 h | !○',
  ]);
  expect(pathTo(throttled[1], mirror, OPTIONS).map(({ kind }) => kind)).toEqual([
    'source',
    'outage',
    'agent',
  ]);
  update(agent('c', { project: '/code/c', ...driven }));
  expect(outline().filter((line) => line.includes('Rate'))).toEqual(
    Array(2).fill('      Rate limit reached | revive it'),
  );
});

test("children share an outage's row too, but it hides no other alarm", () => {
  const { outline } = tree(
    agent('parent'),
    ...['a', 'b', 'c', 'd'].map((name) => agent(name, { parent: 'parent', ...failing('outage') })),
    agent('killed', { parent: 'd', debt: { shape: 'mail' } }),
  );
  expect(outline()[2]).toBe('    Provider down: 3 agents | revive them');
  expect(outline()).toContain('      killed | no driver · 1 h | !○');
});

test('an agent that the harness started for upkeep is named for its job', () => {
  const compactor = { housekeeping: true, job: 'compactor', debt: { shape: 'mail' } } as const;
  expect(tree(agent('ShorelineGarden', compactor)).outline()[1]).toContain(
    'compactor ShorelineGarden',
  );
});

test.each([
  ['{"description":"Run the tests","prompt":"Run all of th…', 'Agent: Run the tests'],
  ['{"timeout_ms":120000}', 'Agent'],
])('an interrupted call is shown without its JSON: %s', (input, line) => {
  const calls = [{ id: 't1', tool: 'Agent', input }];
  const { outline } = tree(agent('birch', { debt: { shape: 'tool-window', calls } }));
  expect(outline().at(-1)?.trim()).toBe(line);
});
