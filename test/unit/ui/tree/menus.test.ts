import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { FOCUSED_ROW, targetOf } from '../../../../src/ui/tree/menus';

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
