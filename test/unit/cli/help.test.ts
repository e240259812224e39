import { expect, test } from 'vitest';
import { World } from '../../support/world';

test('each command of the overview has a page that fits a terminal and names the sources', async () => {
  const world = new World();
  const { out } = await world.cli('--help');
  const names = [...out.matchAll(/^ {2}([a-z-]+) {2}/gm)].map(([, name]) => name);
  expect(names).toEqual(expect.arrayContaining(['status', 'show', 'send', 'stop', 'service']));
  for (const name of names) {
    const page = await world.cli('help', name);
    expect(await world.cli(name, '--help')).toEqual(page);
    expect(page.out).toMatch(new RegExp(`Usage:\\s+foundling ${name}`));
    expect(page.out.split('\n').filter((line) => line.length > 100)).toEqual([]);
    if (name !== 'service') expect(page.out).toMatch(/--harness[^]*--root[^]*--iterate/);
  }
});
