import { expect, test } from 'vitest';
import { composeReport } from '../../../src/core/history/report';
import type { Reading } from '../../../src/core/model/report';
import { emptyTally } from '../../../src/core/model/spend';
import type { Agent } from '../../../src/core/model/vocabulary';
import { viewOf } from '../../../src/ui/report/view';
import { NOW, agent, sourceStatus } from '../../support/agents';
import { HOUR } from '../../support/world';

function view(agents: Agent[], facts: Partial<Reading> = {}) {
  const reading = {
    since: NOW - 12 * HOUR,
    readAt: NOW,
    spends: new Map(),
    strays: [],
    hidden: [],
    attempts: [],
    problems: [],
    ...facts,
  };
  const report = composeReport(agents, [sourceStatus()], reading, NOW);
  const page = viewOf(report, NOW, { now: NOW, quietMinutes: 30 }, () => null);
  const names = page.sections.map(({ title, rows }) => [title, ...rows.map(({ name }) => name)]);
  return { ...page, names, rows: page.sections.flatMap(({ rows }) => rows) };
}

function costing(cost: number) {
  const total = { ...emptyTally(), output: 100, cost };
  return {
    spend: { total, byModel: { big: total } },
    work: [{ from: NOW - HOUR, to: NOW - HOUR }],
  };
}

test('an alarm that Keep Alive is handling does not need you, as in the tree', () => {
  const dead = agent('birch', { debt: { shape: 'reply' } });
  const page = view([
    { ...dead, decision: { kind: 'wait', reason: 'retry', until: NOW + 30_000 } },
  ]);
  expect([page.headline, page.names]).toEqual(['Nothing needs you', [['Being revived', 'birch']]]);
  expect(page.rows[0].notes[0]).toContain('Keep Alive will revive it in 30 s.');
});

test('an agent is down from when its driver was seen to go', () => {
  const dead = { ...agent('birch', { debt: { shape: 'reply' } }), lostDriverAt: NOW - 60_000 };
  expect(view([dead]).rows[0].stretches).toEqual([{ kind: 'down', from: NOW - 60_000, to: NOW }]);
});

test('a child is indented under its parent, or else names it', () => {
  const { rows } = view([
    agent('parent', { changedAt: NOW - 50 * HOUR }),
    agent('done', { parent: 'parent' }),
    agent('dead', { parent: 'parent', debt: { shape: 'reply' } }),
  ]);
  expect(rows).toMatchObject([
    { name: 'dead', depth: 0, place: 'child of parent · orchard · litany' },
    { name: 'parent', depth: 0 },
    { name: 'done', depth: 1 },
  ]);
});

test('archived agents and stray calls are paid for, and the projects add up to the total', () => {
  const [shown, archived] = [agent('shown'), agent('archived', { hidden: true })];
  const { spend, names } = view([shown, agent('unused', { hidden: true })], {
    hidden: [archived],
    spends: new Map([
      [shown.key, costing(1)],
      [archived.key, costing(2)],
    ]),
    strays: [costing(4).spend],
  });
  expect(names).toEqual([['Finished', 'shown', 'archived']]);
  expect(spend?.cost).toBe('$7.00');
  expect(spend?.tables[0].rows.map(({ cells }) => [cells[0], cells.at(-1)])).toEqual([
    ['calls of no agent', '$4.00'],
    ['orchard', '$3.00'],
  ]);
});

test('spend that could not be counted is said at the top', () => {
  const total = { ...emptyTally(), cost: null, problems: ['Calls in x may be missing.'] };
  const page = view([], { strays: [{ total, byModel: {} }] });
  expect(page.headline).toBe('Not everything could be read');
  expect(page.problems).toHaveLength(1);
  expect(page.spend?.notes).toEqual(total.problems);
});

test('long last words keep their end, without the marks of Markdown', () => {
  const text = `## Result\n${'word '.repeat(80)}\n- All **215** tests pass in src/**/*.ts.`;
  const [{ quote }] = view([agent('elm', { lastWords: { text, question: null } })]).rows;
  expect(quote).toMatch(/^…word .* • All 215 tests pass in src\/\*\*\/\*\.ts\.$/);
});
