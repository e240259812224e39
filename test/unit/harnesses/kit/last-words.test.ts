import { describe, expect, it } from 'vitest';
import { lastWordsOf } from '../../../../src/harnesses/kit/last-words';

const ASKED = 'Postgres or SQLite?';
const CODE = '```sql\nselect * from t where id = ?\n-- why?\n```';

describe('the question that a message ends on', () => {
  it.each([
    [ASKED, ASKED],
    [`The schema is ready. ${ASKED}`, ASKED],
    [`The schema is ready.\r\n\r\n**${ASKED}**\r\n`, ASKED],
    [`**Postgres or SQLite**?`, ASKED],
    [`_${ASKED}_`, ASKED],
    [`## ${ASKED}\n\n- Postgres scales.\n- SQLite is simple.`, ASKED],
    [`${ASKED}\n\n1. Postgres\n   It scales.\n2. SQLite\n\nI recommend the first.`, ASKED],
    [`${ASKED}\nA) Postgres\nB) SQLite`, ASKED],
    [`${ASKED}\n\n**Option A**: Postgres.\n\n**Option B**: SQLite.`, ASKED],
    [`${ASKED} The options:\n\n| Name | Fast? |\n| - | - |`, ASKED],
    [`${ASKED} I’d go with Postgres, since it scales.`, ASKED],
    [`${ASKED} Let me know and I will go on.`, ASKED],
    [`${ASKED}\n\n${CODE}`, ASKED],
    [`${ASKED}\n\n\`\`\`\n${'a line of code\n'.repeat(1000)}\`\`\``, ASKED],
    [`${ASKED} (Either works.)`, ASKED],
    [`${ASKED}\n\nPostgres scales. SQLite is simpler.`, ASKED],
    ['Which port? The usual one is taken.', 'Which port?'],
    [`${ASKED}!`, `${ASKED}!`],
    [`${ASKED} 🙂`, ASKED],
    [`${ASKED} Anything else?`, ASKED],
    [`Two things:\n1. ${ASKED}\n2. Which port?`, ASKED],
    [`Why did it fail? The disk was full. ${ASKED}`, ASKED],
    ['Should I drop the table? It holds 3 rows.', 'Should I drop the table?'],
    ['Drop the table?\n- Yes\n- No', 'Drop the table?'],
    ['Shall I deploy, or is there anything else?', 'Shall I deploy, or is there anything else?'],
    ['Do you want Postgres or something else?', 'Do you want Postgres or something else?'],
    ['All green. Want me to push?', 'Want me to push?'],
    ['Can I delete `a. b?` in v1.2?', 'Can I delete `a. b?` in v1.2?'],
    ['Which store, e.g. Redis?', 'Which store, e.g. Redis?'],
    ['Is it https://example.com/a?b=1?', 'Is it https://example.com/a?b=1?'],
    ['表已建好。用 Postgres 还是 SQLite？我建议前者。', '用 Postgres 还是 SQLite？'],
    ['Postgres ou SQLite ?', 'Postgres ou SQLite ?'],
    ['¿Postgres o SQLite?', '¿Postgres o SQLite?'],
  ])('is found in %j', (message, question) => {
    expect(lastWordsOf(message)?.question).toBe(question);
  });

  it.each([
    'Done. All 12 tests pass.',
    'Done. Anything else?',
    'Done. Is there anything else you would like me to do?',
    'Done. Would you like me to do anything else?',
    'Done. Any questions?',
    'Done. Any other changes?',
    'Done. What’s next?',
    `${ASKED} I went with Postgres.`,
    'The cache or the index? It was the cache.',
    'Can we do better? I rewrote the loop.',
    '## How does it work?\n\n- It reads.\n- It writes.',
    'Hello! How can I help you today?',
    'That is how it works. Does that make sense?',
    'Why did it fail? The cache was stale. I cleared it.',
    'Why did it fail? The cache was stale. Let me know if it recurs.',
    'The cause? A stale cache.',
    'Should we worry? No, the backup is whole.',
    '## What changed?\n\n- The parser\n- Its tests',
    '- Tests pass? Yes.\n- Lint clean? Yes.',
    `Should I use Postgres? ${'I weighed it up and went on. '.repeat(30)}`,
    `Here is the query:\n${CODE}`,
    'Here it is:\n~~~\nready?',
    'It now matches `colou?`',
    'It is now a ? b : c',
    'It now reads user?.name',
    'See https://example.com/search?q=1',
    'The dialog now says "Are you sure?"',
    'One test was skipped (flaky?)',
    'You wrote:\n> Is it done?',
  ])('is not found in %j', (message) => {
    expect(lastWordsOf(message)?.question).toBeNull();
  });
});

describe('last words', () => {
  it('are missing from a blank message', () => {
    expect(lastWordsOf(' \n')).toBeUndefined();
  });

  it('keep the end of a long message, from the start of a word', () => {
    const { text } = lastWordsOf(`${'lengthy '.repeat(100_000)}end.`)!;
    expect(text).toMatch(/^…(lengthy )+end\.$/);
    expect(text.length).toBeLessThanOrEqual(500);
  });

  it('split no character', () => {
    expect(lastWordsOf('🙂'.repeat(1000))?.text).toMatch(/^…(🙂)+$/u);
  });

  it('hold nothing that a terminal would act on', () => {
    expect(lastWordsOf('\x1b[31mRed or\x00 blue?')).toEqual({
      text: 'Red or blue?',
      question: 'Red or blue?',
    });
  });
});
