import { expect, test } from 'vitest';
import { contributes } from '../../../../package.json';
import type { Decision } from '../../../../src/core/model/decision';
import {
  KEEP_ALIVE_OFF,
  agentScope,
  scopeKey,
  type KeepAliveState,
  type Scope,
} from '../../../../src/core/model/keep-alive';
import type { Agent } from '../../../../src/core/model/vocabulary';
import { FleetMirror } from '../../../../src/core/monitor/mirror';
import { headingOf } from '../../../../src/ui/inspector/heading';
import { keepAliveNotice } from '../../../../src/ui/tree/keep-alive';
import { TreeNodes, type TreeNode } from '../../../../src/ui/tree/nodes';
import { NOW, agent, sourceStatus } from '../../../support/agents';

const { location: source } = sourceStatus();
const SOURCE: Scope = { kind: 'source', source };
const birch = agent('birch', { debt: { shape: 'tool-window', calls: [] } });
const COMMANDS = ['keepAlive', 'turnOffKeepAlive', 'reviveNow', 'cancelRevival'];

const retryIn = (seconds: number): Decision => ({
  kind: 'wait',
  reason: 'retry',
  until: NOW + seconds * 1000,
});
const choosing = (...choices: [Scope, boolean][]) => ({
  scopes: new Map(choices.map(([scope, on]) => [scopeKey(scope), on])),
});
const deciding = (decision: Decision, about = birch) => ({
  ...choosing([agentScope(about), true]),
  decisions: new Map([[about.key, decision]]),
});

function tree(agents: Agent[], state: Partial<KeepAliveState>, status = sourceStatus()) {
  const mirror = new FleetMirror();
  mirror.apply({ sources: [status], changed: agents, removed: [], complete: true });
  mirror.applyKeepAlive({ ...KEEP_ALIVE_OFF, ...state });
  const options = { now: NOW, quietMinutes: 30, folders: [] };
  const nodes = new TreeNodes(mirror, () => options);
  const all = (parent?: TreeNode): TreeNode[] =>
    nodes.childrenOf(parent).flatMap((node) => [node, ...all(node)]);
  const lines = () =>
    all().map(({ appearance: { label, description } }) =>
      [label, description].filter(Boolean).join(' | '),
    );
  /** Keep Alive's commands in a row's menu, or among its buttons, by the manifest's own patterns. */
  const offers = (label: string, inline = false) => {
    const tags = all()
      .find(({ appearance }) => appearance.label === label)!
      .appearance.tags.join(' ');
    return contributes.menus['view/item/context']
      .filter(
        ({ when, group = '' }) =>
          group.startsWith('inline') === inline &&
          new RegExp(/=~ \/(.*)\//.exec(when)![1]).test(tags),
      )
      .map(({ command }) => command.replace('foundling.', ''))
      .filter((name) => inline || COMMANDS.includes(name));
  };
  return { mirror, nodes, options, lines, offers };
}

test('a scheduled revival has a row of its own, and its agent does not need you', () => {
  const { lines, offers } = tree([birch], deciding(retryIn(28)));
  expect(lines()).toEqual([
    'orchard | litany',
    'birch | no driver · 1 h · kept alive',
    'Tool call has no driver',
    'Retry in 28 s',
  ]);
  expect(offers('birch')).toEqual(['turnOffKeepAlive', 'reviveNow', 'cancelRevival']);
  expect(offers('Retry in 28 s', true)).toEqual(['reviveNow', 'cancelRevival']);
  expect(offers('birch', true)).toEqual(['reviveAgent']);
});

test.each<[Decision, string, string[]]>([
  [{ kind: 'skip', reason: 'paused' }, 'Not revived: paused', ['turnOffKeepAlive']],
  [
    { kind: 'gave-up', reason: 'hourly-limit', tries: 3, id: '1' },
    'Gave up after 3 tries',
    ['keepAlive', 'turnOffKeepAlive'],
  ],
])('an agent that is not handled says why, and needs you: %j', (decision, label, commands) => {
  const { lines, offers } = tree([birch], deciding(decision));
  expect([lines()[0], lines().at(-1)]).toEqual(['orchard | litany · 1 needs you', label]);
  expect(offers(label)).toEqual(commands);
  expect(offers(label, true)).toEqual([]);
});

test("a handled child is not counted in its parent's row", () => {
  const child = agent('digger', { parent: 'apple', debt: { shape: 'mail' } });
  const parentLine = (decision: Decision) =>
    tree([agent('apple'), child], deciding(decision, child)).lines()[1];
  expect(parentLine({ kind: 'send' })).toBe('apple | waits for a child · 1 h');
  expect(parentLine({ kind: 'skip', reason: 'daily-cap' })).toBe('apple | 1 child needs you');
});

test('an agent with no alarm gives its decision in its own row', () => {
  const apple = agent('apple');
  const { lines } = tree([apple], deciding({ kind: 'skip', reason: 'stopped' }, apple));
  expect(lines().slice(1)).toEqual(['apple | kept alive · done · 1 h · not revived: stopped']);
});

test('only the rows for which a choice was made say so, and each offers what would change it', () => {
  const [apple, elm] = ['apple', 'elm'].map((name) => agent(name, { project: '/code/shop' }));
  const { lines, offers } = tree([apple, elm], choosing([SOURCE, true], [agentScope(elm), false]));
  expect(lines()).toEqual([
    'orchard | litany · kept alive',
    'shop',
    'elm | not kept alive · done · 1 h',
    'apple | done · 1 h',
  ]);
  expect(['orchard', 'shop', 'elm', 'apple'].map((label) => offers(label))).toEqual([
    ['turnOffKeepAlive'],
    ['turnOffKeepAlive'],
    ['keepAlive'],
    ['keepAlive', 'turnOffKeepAlive'],
  ]);

  const project = tree(
    [apple],
    choosing([{ kind: 'project', source, project: '/code/shop' }, true]),
  );
  expect(project.lines()[1]).toBe('shop | kept alive');
  expect(project.offers('orchard')).toEqual(['keepAlive']);
  expect(tree([apple], { watched: [source] }).lines()[0]).toBe(
    'orchard | litany · kept alive by watch',
  );
});

test("the demo's server cannot be kept alive", () => {
  const { offers } = tree([birch], {}, { ...sourceStatus(), demo: true, remote: true });
  expect([offers('orchard'), offers('birch')]).toEqual([[], []]);
});

test('a countdown ticks only while it shows seconds, and redraws only its own row', () => {
  const { nodes, options, lines } = tree(
    [{ ...birch, retryAt: NOW + 297_000 }],
    deciding(retryIn(300)),
  );
  expect([lines().at(-1), nodes.showsCountdown()]).toEqual(['Retry in 5 min', false]);
  options.now += 280_000;
  expect(nodes.showsCountdown()).toBe(true);
  expect(nodes.reconcile().nodes.map(({ appearance }) => appearance.label)).toEqual([
    'Retry in 20 s',
  ]);
  options.now += 20_000;
  expect(nodes.showsCountdown()).toBe(false);
});

test('the view says when Keep Alive is paused, and above all when it is out of action', () => {
  const notice = (state: Partial<KeepAliveState>) => keepAliveNotice(tree([birch], state).mirror);
  expect(notice({})).toBeNull();
  expect(notice({ paused: true })).toBe('Keep Alive is paused.');
  expect(notice({ paused: true, problem: 'The disk is full.' })).toContain('The disk is full.');
});

test('the inspector gives the cover and the decision, with buttons to send now and to cancel', () => {
  const { mirror, options } = tree([birch], deciding(retryIn(28)));
  const { verdict, remedy, buttons } = headingOf(mirror.family(birch)!, 'agent', [], options);
  expect(verdict).toContain('Keep Alive is on for it. Keep Alive will revive it in 28 s.');
  expect([remedy, buttons.some(({ primary }) => primary)]).toEqual([null, false]);
  expect(buttons.map(({ command }) => command)).toEqual(
    expect.arrayContaining(['reviveNow', 'cancelRevival']),
  );
});
