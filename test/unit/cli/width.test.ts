import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { runCommand } from '../../../src/cli/run';
import { cutTo, widthOf, wrap } from '../../../src/cli/width';
import { BASH, ClaudeWorld } from '../../support/claude';

test.each([
  ['plain · text…', 13],
  ['修复登录', 8],
  ['ｆｕｌｌ', 8],
  ['e\u0301', 1],
  ['👩‍👩‍👧', 2],
  ['🇯🇵', 2],
  ['❤️', 2],
  ['1\ufe0f\u20e3', 2],
  ['© 1', 3],
])('%s takes %i columns', (text, width) => {
  expect(widthOf(text)).toBe(width);
});

test('text is cut and wrapped between characters, and a path stays whole', () => {
  expect(cutTo('修复登录页面', 8)).toBe('修复登…');
  expect(cutTo('a👩‍👩‍👧bcd', 4)).toBe('a👩‍👩‍👧…');
  expect(wrap('修复登录页面', 8)).toEqual(['修复登录', '页面']);
  expect(wrap('see /a/very/long/path now', 8)).toEqual(['see', '/a/very/long/path', 'now']);
});

function fleet() {
  const world = new ClaudeWorld();
  const sessions = [
    '修复登录页面的错误',
    'ship it 🚀',
    'rewrite the needle importer for the new schema',
  ].map((name) => world.session(name).reply({ calls: [BASH] }));
  const print = async (columns: number | undefined, ...argv: string[]) => {
    const out: string[] = [];
    await runCommand(argv, {
      machine: world.machine,
      startedAt: 0,
      columns,
      print: (text) => out.push(text),
      warn: () => undefined,
      input: () => Readable.from([]),
      ask: null,
      showLog: () => undefined,
    });
    return out.join('\n').split('\n');
  };
  return { world, sessions, print };
}

test('ids are whole and in one column, whatever the script of the names', async () => {
  const { sessions, print } = fleet();
  const lines = await print(undefined, 'status');
  const starts = sessions.map(({ id }) => {
    const line = lines.find((one) => one.endsWith(id))!;
    // Counted here without the code under test: each Chinese character is one more, and the rocket is two units.
    return line.indexOf(id) + (line.match(/\p{sc=Han}/gu)?.length ?? 0);
  });
  expect(new Set(starts).size).toBe(1);
});

test.each([50, 80, 100])('status, report and search fit %i columns', async (columns) => {
  const { world, print } = fleet();
  for (const argv of [['status'], ['report'], ['search', 'needle']]) {
    const lines = (await print(columns, ...argv)).filter((line) => !line.includes(world.home));
    expect(lines.length).toBeGreaterThan(1);
    expect(lines.filter((line) => widthOf(line) > columns)).toEqual([]);
  }
});

test('an id that a narrow table shortens still names its agent', async () => {
  const { world, sessions, print } = fleet();
  const id = (await print(80, 'status'))
    .find((line) => line.includes('🚀'))!
    .split(' ')
    .at(-1)!;
  expect(id.length).toBeLessThan(sessions[1].id.length);
  expect((await world.cli('show', id)).out).toContain('🚀');
});

test('-V is --version', async () => {
  const { world } = fleet();
  expect(await world.cli('-V')).toEqual({ ...(await world.cli('--version')), code: 0 });
});
