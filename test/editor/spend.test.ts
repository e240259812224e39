import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import { scratch } from '../support/world';
import { expectInInspector, test } from './support/fixtures';

test('the inspector prices a family, and follows its calls and the declared prices', async ({
  window,
  watch,
  editor,
}) => {
  const home = join(scratch(), 'claude');
  const options = { cwd: join(home, 'shop'), ageMs: 60_000, model: 'claude-sonnet-4-5' };
  const log = ClaudeWriter.create(home, options).prompt('Pears');
  const child = log.subagent('Audit', 'c1').prompt('Audit.');
  const usage = { input_tokens: 1_000_000, output_tokens: 4200 };
  child.row('assistant', {
    message: { id: 'm', model: 'house-model', stop_reason: 'end_turn', content: [], usage },
  });
  log.reply({ text: 'Done.', tokens: 100_000 });
  await watch([home]);
  await window.inspect('Pears');
  await expectInInspector(window, '#spend').toMatch(
    /Cost~\$0\.03~\$0\.03\+.*No price for house-model/,
  );
  log.prompt('Again.').reply({ text: 'Done.', tokens: 200_000 });
  await expectInInspector(window, '#spend').toContain('Cache read300,000300,000');
  editor.changeSettings({ 'foundling.prices': { 'house-*': { input: 2, output: 0 } } });
  await expectInInspector(window, '#spend').toContain('Cost~$0.09~$2.09By');
});

// It is here because it needs the build.
test('the price data is in a bundle of its own, and in no other', () => {
  const holds = (name: string) =>
    readFileSync(join('dist', name), 'utf8').includes('claude-3-opus-latest');
  expect(readdirSync('dist').filter(holds)).toEqual(['prices.js']);
});
