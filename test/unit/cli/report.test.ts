import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BASH, ClaudeWorld } from '../../support/claude';
import { withEngine } from '../../support/engine';
import { inToolCall } from '../../support/litany';
import { RECORDINGS, unpackRecording } from '../../support/recordings';
import { HOUR, World } from '../../support/world';

async function report(world: World, ...args: string[]) {
  const { code, out } = await world.cli('report', '--json', ...args);
  const json = JSON.parse(out);
  return { code, ...json, byName: Object.fromEntries(json.agents.map((a: any) => [a.name, a])) };
}

async function night() {
  const world = new ClaudeWorld();
  world.session('finisher').reply({ text: 'All 12 tests pass.' });
  world.session('asker').reply({ text: 'Both would do.\n\nPostgres or SQLite?' });
  await world.hold(world.session('worker').reply({ calls: [BASH] }));
  world.session('casualty').reply({ calls: [BASH] });
  world.session('yesterday', { ageMs: 20 * HOUR }).reply({ text: 'Done.' });
  return world;
}

test('the text says what needs you first, and then how the others stand', async () => {
  const { code, out } = await (await night()).cli('report');
  expect(code).toBe(1);
  expect(out).toMatch(
    /^1 agent needs you.*Needs you \(1\)\n {2}casualty.*make test.*Ended on a question \(1\)\n {2}asker.*> Postgres or SQLite\?.*Still working \(1\)\n {2}worker.*Finished \(1\)\n {2}finisher.*> All 12 tests pass\..*Spend: .*480 output.*shop/s,
  );
  expect(out).not.toContain('yesterday');
});

test('the JSON has the fields of status, each outcome and the last words', async () => {
  const world = await night();
  const { version, since, byName, revivals } = await report(world);
  expect([version, revivals]).toEqual([1, []]);
  expect(Date.now() - Date.parse(since)).toBeCloseTo(12 * HOUR, -6);
  expect(byName).toMatchObject({
    casualty: { outcome: 'needs-you', attention: true, lastWords: null },
    asker: { outcome: 'asked', question: 'Postgres or SQLite?' },
    worker: { outcome: 'working' },
    finisher: { outcome: 'finished', lastWords: 'All 12 tests pass.' },
  });
  const { agents } = JSON.parse((await world.cli('status', '--json')).out);
  expect(byName.casualty).toMatchObject(agents.find(({ name }: any) => name === 'casualty'));
});

test("only the period's calls count, for an agent, its family, a project and a model", async () => {
  const world = new ClaudeWorld();
  const parent = world.session('parent', { ageMs: 20 * HOUR, model: 'big' });
  parent
    .reply({ text: 'Before.', tokens: 70_000 })
    .pause(19 * HOUR)
    .prompt('Go on.');
  parent.reply({ calls: [{ id: 'spawn', name: 'Agent', input: {} }], tokens: 3000 });
  parent.subagent('child', 'spawn').prompt('Work.').reply({ text: 'Done.', tokens: 500 });
  world
    .session('other', { cwd: '/code/site', model: 'small' })
    .reply({ text: 'Done.', tokens: 100 });
  const prices = join(world.home, 'prices.json');
  writeFileSync(prices, '{"big": {"input": 1, "output": 0, "cacheRead": 1, "cacheWrite": 1}}');

  const { totals, byName, projects, models } = await report(world, '--prices', prices);
  const prompt = ({ input, cacheRead, cacheWrite }: any) => input + cacheRead + cacheWrite;
  expect([totals, byName.parent.spend, byName.parent.familySpend].map(prompt)).toEqual([
    3600, 3000, 3500,
  ]);
  expect(projects.map(({ project, spend }: any) => [project, prompt(spend)])).toEqual([
    [world.project, 3500],
    ['/code/site', 100],
  ]);
  expect(models).toMatchObject([
    { model: 'big', spend: { cost: expect.closeTo(0.0035, 6) } },
    { model: 'small', spend: { cost: null } },
  ]);
  expect((await world.cli('report', '--prices', prices)).out).toContain('No price for small');
});

test('an alarm from before the period is listed, unless --since is given or it is dismissed', async () => {
  const world = new ClaudeWorld();
  world.session('casualty', { ageMs: 20 * HOUR }).reply({ calls: [BASH] });
  expect(await report(world)).toMatchObject({ code: 1, agents: [{ name: 'casualty' }] });
  expect(await report(world, '--since', '12h')).toMatchObject({ code: 0, agents: [] });
  await world.cli('dismiss', 'casualty');
  expect(await report(world, '--since', '1d')).toMatchObject({
    code: 0,
    agents: [{ outcome: 'stopped', dismissed: true }],
  });
});

test('a revival is told with how long the agent lay dead', async () => {
  const { world, ws, run } = withEngine();
  inToolCall(ws, 'birch');
  await run('birch');
  const { revivals } = await report(world, '--root', ws.path);
  expect(revivals).toMatchObject([
    { name: 'birch', cause: 'died', attempts: 1, reason: 'answered' },
  ]);
  expect(revivals[0].deadSeconds).toBeCloseTo(3600, -3);
  expect((await world.cli('report', '--root', ws.path)).out).toMatch(
    /Died and was revived \(1\)\n {2}birch.*\n +It lay dead for 1 h.*\. You revived it\./,
  );
});

test('what cannot be read is said at the top, and the exit code is not 0', async () => {
  const world = new ClaudeWorld();
  world.session('finisher').reply({ text: 'Done.' });
  const named = await world.cli('report', '--root', world.claude, '--root', '/no/such/place');
  expect(named.code).toBe(2);
  expect(named.out).toMatch(/^Missing: \/no\/such\/place is left out.*Not everything.*finisher/s);

  mkdirSync(join(world.home, '.local/state/foundling'), { recursive: true });
  const journal = join(world.home, '.local/state/foundling/revivals');
  symlinkSync(journal, journal);
  expect(await report(world)).toMatchObject({
    code: 1,
    problems: [expect.stringMatching(/^Revivals are missing\. The journal in .* cannot be read/)],
  });
});

test('many agents make a short text, with nothing that a terminal would act on', async () => {
  const world = new ClaudeWorld();
  for (let index = 0; index < 100; index++)
    world
      .session(`\x1b[2Jjob ${index}`, { cwd: `/code/\x1b[1mp${index}` })
      .reply({ text: 'Done\x07.' });
  const { code, out } = await world.cli('report');
  expect(code).toBe(0);
  expect(out).toMatch(/Finished \(100\).*And 92 more/s);
  expect(out.split('\n').length).toBeLessThan(50);
  expect(out).not.toMatch(/(?!\n)\p{Cc}/u);
});

test('a bad period is refused, and one longer than all time is not', async () => {
  const world = new ClaudeWorld();
  expect(await world.cli('report', '--since', 'soon')).toMatchObject({ code: 2, out: '' });
  expect((await report(world, '--since', '99999999999w')).since).toBe('1970-01-01T00:00:00.000Z');
});

test.runIf(RECORDINGS)(
  "the totals of Claude Code's recordings are those summed separately",
  async () => {
    const world = new World();
    unpackRecording('claude', world.home);
    const { totals } = await report(world, '--since', '9999w', '--root', join(world.home, 'home'));
    expect(totals).toMatchObject({
      input: 103_173,
      output: 2100,
      cacheRead: 1_650_158,
      cacheWrite: 309_388,
    });
  },
);
