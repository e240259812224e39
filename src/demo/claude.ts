import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { ClaudeWriter, type Reply } from './claude-writer';
import { minutes } from './minutes';

type Call = NonNullable<Reply['calls']>[number];

/** Writes a Claude Code home with three sessions at rest. One has a subagent, and ended on a question. */
export function buildClaudeHome(home: string, projects: string): void {
  const begin = (project: string, title: string, goal: string, age: number): ClaudeWriter => {
    const cwd = join(projects, project);
    mkdirSync(cwd, { recursive: true });
    return ClaudeWriter.create(home, { cwd, ageMs: minutes(age) })
      .prompt(goal)
      .title(title);
  };
  const bash = (id: string, command: string): Call => ({ id, name: 'Bash', input: { command } });
  const read = (id: string, path: string): Call => ({
    id,
    name: 'Read',
    input: { file_path: path },
  });

  begin('storefront', 'Search ignores accents', 'A search for "cafe" should find "café".', 35)
    .reply({
      thinking: 'The index and the query must be folded the same way. See how each is built.',
      calls: [bash('c1', 'grep -rn toLowerCase src/search'), read('c2', 'src/search/terms.ts')],
      tokens: 14_200,
    })
    .result('c1', 'src/search/terms.ts:4:  return text.toLowerCase().split(/\\W+/);')
    .result(
      'c2',
      'export function termsOf(text: string): string[] {\n  return text.toLowerCase().split(/\\W+/);\n}',
    )
    .reply({
      text: '`\\W` treats **é** as a separator, so "café" is indexed as "caf". I will strip accents first.',
      calls: [
        {
          id: 'c3',
          name: 'Edit',
          input: {
            file_path: 'src/search/terms.ts',
            old_string: 'text.toLowerCase()',
            new_string: "text.normalize('NFD').replace(/\\p{M}/gu, '').toLowerCase()",
          },
        },
      ],
      tokens: 16_900,
    })
    .result('c3', 'The file has been updated.')
    .reply({ calls: [bash('c4', 'npm test -- search')], tokens: 18_100 })
    .result('c4', 'Tests  23 passed (23)')
    .reply({
      text: 'Fixed, and the search tests pass. Rebuild the index once, since it holds the old terms.',
      tokens: 19_400,
    });

  const task = 'List every caller of the v1 client, and say which rely on its retries.';
  const upgrade = begin(
    'ledger',
    'Payments client upgrade',
    'Plan the move to v2 of the payments client.',
    190,
  ).reply({
    text: 'A subagent can find the callers while I read the changelog.',
    calls: [
      { id: 'c1', name: 'Agent', input: { description: 'Find the callers', prompt: task } },
      read('c2', 'vendor/payments/CHANGELOG.md'),
    ],
    tokens: 15_800,
  });
  const found = 'There are three callers. Only `refunds.ts` relies on the retries.';
  upgrade
    .subagent('Find the callers', 'c1')
    .prompt(task, {})
    .reply({ calls: [bash('s1', 'grep -rln payments/v1 src')], tokens: 7300 })
    .result('s1', 'src/charges.ts\nsrc/payouts.ts\nsrc/refunds.ts')
    .reply({ text: found, tokens: 11_600 });
  upgrade
    .result('c2', '## 2.0.0\n\n- Requests are no longer retried.\n- Amounts are whole cents.')
    .pause(minutes(1))
    .result('c1', found, { status: 'completed' })
    .reply({
      text: '1. Give `refunds.ts` an idempotency key, and retries of its own.\n2. Convert amounts to cents in one place.\n3. Move the three callers, payouts last.\n\n**Should a failed refund be retried, or left for a person?** I recommend three retries.',
      tokens: 27_500,
    });

  begin('ledger', 'Slow month-end report', 'Why does the month-end report take four minutes?', 1500)
    .reply({ calls: [bash('c1', 'npm run report -- --profile')], tokens: 13_000 })
    .result('c1', '41,208 queries in 236 s\n41,200 × SELECT * FROM rates WHERE day = $1')
    .reply({ text: 'It asks for an exchange rate once for every row.', tokens: 148_000 })
    .compact('The report runs one query on `rates` for each of its 41,200 rows.')
    .prompt('Load the rates once, then.')
    .reply({ calls: [bash('c2', 'git apply rates.patch && npm run report')], tokens: 21_000 })
    .result('c2', '9 queries in 3 s')
    .reply({ text: 'It now takes **3 seconds**, and the totals are the same.', tokens: 24_300 });
}
