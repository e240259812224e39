import { minutes } from '../../minutes';
import type { Agent } from '../agent';
import { usageOf } from '../response';
import { setScript, type ScriptStep } from '../script';
import type { Workspace } from '../workspace';
import { addTurn, startAgent } from './history';

const SUITES = ['cart', 'checkout', 'invoices', 'search', 'sessions', 'uploads', 'webhooks'];
const TURN = { ms: 2500, runMs: 4000 };
const TURNS = Math.round(minutes(20) / (TURN.ms + TURN.runMs));
const TOKENS = { first: 82_000, perTurn: 5400, due: 150_000, compacted: 36_000 };

/** Adds an agent that keeps filling its window and being compacted, for about 20 minutes. */
export function addFlakyTests(workspace: Workspace): Agent {
  const goal = 'Find the flaky tests. Run each suite under many seeds and report what fails.';
  const agent = startAgent(workspace, { name: 'flaky-tests', goal, ageMs: minutes(41) });
  addTurn(agent, 40, {
    thinking: 'A test that depends on order fails only under some seeds, so vary the seed.',
    text: 'First, which suites there are.',
    command: 'ls test',
    output: `${SUITES.join('\n')}\n`,
    tokens: 14_200,
  });
  addTurn(agent, 0, {
    text: 'My plan:\n\n1. Shuffle each suite.\n2. Note every seed that fails.\n3. Find the cause.',
    command: 'npm test -- test/sessions --seed 7',
    output: 'FAIL sessions > expires at midnight\n  expected 0 sessions, found 1\n',
    exitCode: 1,
    tokens: TOKENS.first - TOKENS.perTurn,
  });
  setScript(agent, [
    ...seedRuns(),
    {
      kind: 'answer',
      ms: TURN.ms,
      text: '## One flaky test\n\n`expires at midnight` reads the real clock. Give it a fixed one.',
    },
  ]);
  return agent;
}

function* seedRuns(): Generator<ScriptStep> {
  let tokens = TOKENS.first;
  for (let turn = 0; turn < TURNS; turn++) {
    const suite = SUITES[turn % SUITES.length] ?? '';
    yield {
      kind: 'tool',
      ...TURN,
      text: `Next is \`${suite}\`.`,
      input: { command: `npm test -- test/${suite} --seed ${100 + turn}` },
      output: `${30 + suite.length * 4} passed\n`,
      usage: usageOf(tokens),
    };
    const isDue = tokens >= TOKENS.due;
    if (isDue) {
      yield { kind: 'compact', summary: `${turn + 1} runs so far. Only \`sessions\` has failed.` };
    }
    tokens = isDue ? TOKENS.compacted : tokens + TOKENS.perTurn;
  }
}
