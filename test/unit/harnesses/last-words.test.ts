import { expect, test } from 'vitest';
import type { Agent } from '../../../src/core/model/vocabulary';
import { BASH, ClaudeWorld } from '../../support/claude';
import * as codex from '../../support/codex';
import * as dsh from '../../support/dsh';
import { deployed } from '../../support/iterate';
import { asked } from '../../support/litany';
import { World } from '../../support/world';

const text = 'It is ready. Postgres or SQLite?';

/** Of agents that have all said `text`, only `asks` has had the last word. */
function expectLastWords({ asks, ...others }: Record<string, Agent>, count: number) {
  expect(asks).toMatchObject({
    state: 'resting',
    attention: false,
    lastWords: { text, question: 'Postgres or SQLite?' },
  });
  expect(Object.values(others).map(({ lastWords }) => lastWords)).toEqual(
    Array(count).fill(undefined),
  );
}

test('litany', async () => {
  const world = new World();
  const ws = world.workspace();
  const said = (name: string, more = {}) => {
    const agent = asked(ws, name);
    agent.reply({ text, thinking: 'Is it?', ...more });
    return agent;
  };
  said('asks');
  said('answered').mail('Postgres.');
  said('queued').deposit('Postgres.');
  said('calling', { calls: [{}] });
  expectLastWords(await world.verdicts(), 3);
});

test('Claude Code', async () => {
  const world = new ClaudeWorld();
  const said = (name: string, more = {}) =>
    world.session(name).reply({ text, thinking: 'Is it?', ...more });
  said('asks');
  said('answered').prompt('Postgres.');
  said('calling', { calls: [BASH] });
  said('silent').prompt('Postgres.').reply({ thinking: 'Fine.' });
  expectLastWords(await world.verdicts(), 3);
});

test('Codex', async () => {
  const world = new World();
  const said = (name: string) => codex.prompted(world, name).answer(text, 100);
  said('asks').end();
  said('answered').end().prompt('Postgres.');
  said('cut off');
  expectLastWords(await world.verdicts(), 2);
});

test('dsh', async () => {
  const world = new World();
  const said = (name: string) => dsh.prompted(world, name).reply({ text });
  said('asks').end();
  said('answered').end().prompt('Postgres.');
  said('queued').end().queue('Postgres.');
  said('truncated').end('max-tokens');
  expectLastWords(await world.verdicts(), 3);
});

test.each(['A', 'B'] as const)('iterate, generation %s', async (generation) => {
  const { server, pass, poll } = await deployed(generation);
  const said = ['asks', 'answered'].map((name) => server.spawn('shop', name, { reply: text }));
  for (const agent of said) agent.message('Go.');
  pass(10);
  said[1].message('Postgres.');
  expectLastWords(await poll(), 1);
});

test('an iterate agent that answers by a script has the words that it sent, not its code', async () => {
  const { server, poll } = await deployed('A');
  const agent = server.spawn('shop', 'asks');
  agent.alive = false;
  agent.message('Go.');
  agent.request();
  const code = 'itx.chat.sendMessage(question)';
  const executionId = `agent-output:${agent.answer(code)}`;
  agent.append('capability-host/script-run-requested', { executionId, code });
  agent.append('agents/web-message-sent', { message: text });
  agent.append('capability-host/script-run-settled', { executionId, settlement: {} });
  expectLastWords(await poll(), 0);
});
