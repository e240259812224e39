import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { minutes } from '../minutes';
import { SessionWriter } from './writer';

/** Writes a dsh home with a session that died, and one that was resumed and has a subagent. */
export function buildHome(home: string, projects: string): void {
  const cwd = join(projects, 'storefront');
  mkdirSync(cwd, { recursive: true });
  const begin = (title: string, goal: string, age: number, header?: object): SessionWriter =>
    SessionWriter.create(home, { cwd, version: 2, ageMs: minutes(age), header })
      .prompt(goal)
      .title(title)
      .header('initial');
  const bash = (id: string, command: string): { id: string; name: string; input: object } => ({
    id,
    name: 'bash',
    input: { command },
  });

  begin('Image sizes', 'Convert the product photos to WebP, and keep them under 200 KB.', 75)
    .reply({
      reasoning: 'Count them before converting anything.',
      calls: [bash('c1', 'ls photos | wc -l')],
      tokens: 9400,
    })
    .result('c1', '1840\n')
    .nextStep()
    .reply({
      text: 'There are **1,840** photos. Converting them now.',
      calls: [bash('c2', 'npm run convert-photos')],
      tokens: 21_700,
    });

  const review = begin('Cart review', 'Review the cart module for rounding errors.', 140)
    .reply({ calls: [bash('c1', 'grep -rn toFixed src/cart')], tokens: 11_200 })
    .result('c1', 'The host was stopped before this finished.', true)
    .end('interrupted')
    .event('session/end-seed')
    .prompt('Continue, and have a subagent check the tax tables.')
    .header('resume', {
      system: 'You are a coding agent.\nYou may delegate to subagents.',
      tools: ['bash', 'subagent'],
    })
    .reply({
      calls: [{ id: 'c2', name: 'subagent', input: { prompt: 'Check the tax tables.' } }],
      tokens: 38_900,
    })
    .result('c2', 'The tables are right.')
    .nextStep()
    .header('change', {
      model: 'demo-reasoner-4',
      system: 'You are a coding agent.\nYou may delegate to subagents.',
      tools: ['bash', 'subagent'],
    })
    .reply({
      text: 'One real fault: `lineTotal` rounds each line **before** the discount.\n\n- Round once, at the end.\n- The tax tables are right.',
      tokens: 61_300,
    })
    .end();

  begin('Tax tables', 'Check the tax tables.', 140, {
    parentSession: review.id,
    origin: 'subagent',
  })
    .event('subagent/descriptor', { label: 'Tax tables', mode: 'one-shot' })
    .reply({ text: 'The tables are right.', tokens: 14_000 })
    .end();
}
