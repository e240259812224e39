import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { RolloutWriter } from './codex-writer';
import { minutes } from './minutes';

/** Writes a Codex home with three finished threads, one of which has a subagent. */
export function buildCodexHome(home: string, projects: string): void {
  const begin = (project: string, title: string, age: number): RolloutWriter => {
    const cwd = join(projects, project);
    mkdirSync(cwd, { recursive: true });
    return new RolloutWriter(home, { cwd, ageMs: minutes(age), stepMs: 4000 }).title(title);
  };

  begin('orders-api', 'Paginate the order list', 45)
    .prompt('GET /orders times out for large accounts. Add cursor pagination.')
    .think('Find the query first, then see whether an index supports a cursor.')
    .run(
      'rg -n "FROM orders" src',
      'src/orders/list.ts:14:  SELECT * FROM orders WHERE account_id = $1\n',
      18_400,
    )
    .run(
      'rg -n "INDEX.*orders" migrations',
      'migrations/007.sql:3:CREATE INDEX ON orders (account_id, id);\n',
      24_900,
    )
    .run('npm test -- orders', '31 passed\n', 47_300)
    .answer(
      '`GET /orders` now takes `after` and `limit`, and returns `next`. The index on `(account_id, id)` already covers the query.',
      49_100,
    )
    .end()
    .prompt('Cap the limit at 200.')
    .run('npm test -- orders', '32 passed\n', 55_800)
    .answer('A limit over 200 now gets a 400 that names the cap.', 56_700)
    .end();

  const upgrade = begin('orders-api', 'Upgrade the database driver', 190)
    .prompt('Upgrade the database driver. Have a subagent read its changelog.')
    .call('spawn', { task_name: 'changelog', message: 'List the breaking changes.' }, 'spawn_agent')
    .record(21_600)
    .result('spawn', '{"task_name":"/root/changelog"}');
  const finding = 'One change affects us: `bigint` columns now arrive as strings.';
  upgrade
    .subagent('changelog', 'Reader')
    .startTurn()
    .mail('/root', 'List the breaking changes.')
    .run(
      'head -80 node_modules/pg/CHANGELOG.md',
      'Breaking: bigint is returned as a string.\n',
      16_200,
    )
    .answer(finding, 23_500)
    .end();
  upgrade
    .run('npm install pg@latest', 'changed 4 packages\n', 38_000)
    .mail('/root/changelog', finding)
    .run('npm test', '212 passed, 3 failed\n', 96_400)
    .run('npm test', '215 passed\n', 131_900)
    .answer(
      'The driver is upgraded. Order totals are now parsed from strings, and all **215** tests pass.',
      133_200,
    )
    .end();

  begin('handbook', 'Mend broken links', 26 * 60)
    .prompt('Find the broken links in the handbook, and mend those that have an obvious target.')
    .run('npm run check-links', '7 broken links in 5 pages\n', 14_800)
    .run('npm run check-links', '1 broken link in 1 page\n', 29_500)
    .answer(
      'Six links are mended. The seventh, in `on-call.md`, points to a page that was deleted.',
      30_400,
    )
    .end();
}
