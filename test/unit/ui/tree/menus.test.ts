import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { familiesOf } from '../../../../src/core/model/family';
import { FOCUSED_ROW, tagsOf, targetOf } from '../../../../src/ui/tree/menus';
import { agent } from '../../../support/agents';

interface MenuEntry {
  command: string;
  when: string;
  group?: string;
}

const { contributes } = JSON.parse(
  readFileSync(resolve(__dirname, '../../../../package.json'), 'utf8'),
);
const ROW_MENU: MenuEntry[] = contributes.menus['view/item/context'];

const nameOf = ({ command }: MenuEntry) => command.replace('foundling.', '');
const isButton = ({ group }: MenuEntry) => group?.startsWith('inline') === true;

/** The commands in the menu of a resting agent with these actions, by the manifest's own patterns. */
function menuWith(...ids: string[]) {
  const actions = ids.map((id) => ({ id, title: id }));
  const tags = tagsOf(familiesOf([agent('apple', { actions })])[0]).join(' ');
  return ROW_MENU.filter(
    (entry) => !isButton(entry) && new RegExp(/=~ \/(.*)\//.exec(entry.when)![1]).test(tags),
  ).map(nameOf);
}

const addedBy = (...ids: string[]) => menuWith(...ids).filter((name) => !menuWith().includes(name));

test.each([
  ['release', ['releaseAgent']],
  ['request', ['showRequest']],
  ['request-history', ['showRequestHistory']],
  ['stop', []],
  ['resume', []],
])('the action %s has an entry of its own, or none while it would do nothing', (id, entries) => {
  expect(addedBy(id)).toEqual(entries);
});

test.each(['compact', 'host', 'open-page', 'release-lock', 'constructor'])(
  'an unknown action such as %s adds More Actions and nothing else',
  (id) => {
    expect(addedBy(id)).toEqual(['runAction']);
  },
);

test("a row that the editor lost is the focused one, unless a row's button can have sent it", () => {
  const buttons = new Set(ROW_MENU.filter(isButton).map(nameOf));
  for (const name of ROW_MENU.map(nameOf)) {
    const asks = buttons.has(name) || name === 'removeDeployment';
    expect(targetOf(name, [undefined, undefined]), name).toBe(asks ? undefined : FOCUSED_ROW);
  }
});

test('the palette passes no row, and a row that arrives is kept', () => {
  const row = {};
  expect(targetOf('dismissAlarm', [])).toBeUndefined();
  expect(targetOf('dismissAlarm', [row, undefined])).toBe(row);
});

test('Find Agent ignores the focused row, but still takes an id', () => {
  expect(targetOf('findAgent', [{ row: {} }])).toBeUndefined();
  expect(targetOf('findAgent', ['apple'])).toBe('apple');
});
