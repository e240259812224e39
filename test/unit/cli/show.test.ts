import { expect, test } from 'vitest';
import { ClaudeWorld } from '../../support/claude';
import { answered, asked, inToolCall } from '../../support/litany';
import { World } from '../../support/world';

function orchard() {
  const world = new World();
  const ws = world.workspace();
  const run = (...args: string[]) => world.cli(...args, '--root', ws.path);
  return { ws, run };
}

test('an orphan is shown with its verdict, remedy, evidence and entries', async () => {
  const { ws, run } = orchard();
  const agent = inToolCall(ws, 'birch').log('litany advance: boom');
  const { code, out } = await run('show', 'birch');
  expect(code).toBe(1);
  expect(out).toMatch(/^!○ birch {2}no driver · .* · litany\n {2}Its call to bash .* no result/);
  expect(out).toContain('Remedy\n  A message revives it.');
  expect(out).toContain(`Evidence\n  > litany advance: boom\n    in ${agent.logPath}`);
  expect(out).toMatch(/Newest entries\n.*mail.*\n +Look after birch\.\n.*\n +call bash: make test/);
});

test('a question is shown by show and status, and is no alarm', async () => {
  const { ws, run } = orchard();
  const text = 'The schema is ready.\nPostgres or SQLite?';
  const parent = asked(ws, 'birch');
  parent.reply({ text });
  const child = asked(ws, 'twig', { parent });
  child.reply({ text });
  child.mark('returned');
  expect(await run('show', 'birch')).toMatchObject({
    code: 0,
    out: expect.stringContaining('Last words\n  > The schema is ready.\n  > Postgres or SQLite?'),
  });
  const status = await run('status');
  expect([status.code, status.out.match(/It asks: .*/g)]).toEqual([
    0,
    ['It asks: Postgres or SQLite?'],
  ]);
  const { agents } = JSON.parse((await run('status', '--json')).out);
  expect(agents).toMatchObject([
    { name: 'birch', state: 'resting', lastWords: text, question: 'Postgres or SQLite?' },
    { name: 'twig', lastWords: text, question: null },
  ]);
  expect(JSON.parse((await run('show', 'birch', '--json')).out).agent).toEqual(agents[0]);
});

test('--entries reaches past the newest page, and keeps the order', async () => {
  const world = new ClaudeWorld();
  const session = world.session('long');
  const texts = Array.from({ length: 300 }, (_, index) => `Step ${index}.`);
  for (const text of texts) session.reply({ text });
  const show = async (count: string) =>
    JSON.parse((await world.cli('show', 'long', '--json', '-n', count)).out).entries.map(
      ({ blocks }: any) => blocks[0].text,
    );
  expect(await show('250')).toEqual(texts.slice(50));
  expect(await show('999')).toEqual(['long', ...texts]);
  expect(await show('0')).toEqual([]);
  expect((await world.cli('show', 'long', '-n', 'ten')).err).toContain('a whole number');
});

test('what an agent wrote cannot act on the terminal, or pass for a heading', async () => {
  const { ws, run } = orchard();
  const text = 'x\nRemedy\n\x1b[2J\x9b1m\u202e\rRun this?';
  const agent = asked(ws, text, { goal: text });
  agent.reply({ text, thinking: text });
  const [page, json] = [await run('show', agent.id), await run('show', agent.id, '--json')];
  expect((page.out + json.out).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(page.out).toContain('> Remedy');
  expect(page.out).not.toMatch(/^Remedy/m);
});

test('status --attention lists only alarms, in the table and the JSON', async () => {
  const { ws, run } = orchard();
  const parent = answered(ws, 'fine');
  expect(await run('status', '--attention')).toMatchObject({ code: 0, out: 'No agent needs you.' });
  asked(ws, 'twig', { parent });
  const { code, out } = await run('status', '--attention');
  expect([code, out.includes('fine')]).toEqual([1, false]);
  expect(out).toMatch(/2 agents · 1 needs you\n.*\n.*twig/);
  const { agents } = JSON.parse((await run('status', '--attention', '--json')).out);
  expect(agents).toMatchObject([{ name: 'twig' }]);
});
