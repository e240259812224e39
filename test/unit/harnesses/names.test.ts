import { expect, test } from 'vitest';
import { allHarnesses } from '../../../src/harnesses';
import { HARNESS_NAMES } from '../../../src/harnesses/names';
import { ClaudeWorld } from '../../support/claude';
import * as codex from '../../support/codex';
import * as dsh from '../../support/dsh';
import { asked } from '../../support/litany';

test('the list of names is that of the harnesses', () => {
  expect(allHarnesses(new ClaudeWorld().machine).map(({ name }) => name)).toEqual(HARNESS_NAMES);
});

test('a name is marked unless a person or the engine gave it', async () => {
  const world = new ClaudeWorld();
  world.session('claude prompt');
  world.session('a').title('claude title').subagent('claude subagent', 'c1').prompt('b');
  world.session('a').title('b').note('custom-title', { customTitle: 'renamed' });
  codex.prompted(world, 'a').title('codex title');
  const root = codex.prompted(world, 'codex prompt');
  root.subagent('task', 'Ada').prompt('a');
  root.subagent('task', 'nickname', { multi_agent_version: 'v1' }).prompt('a');
  dsh.prompted(world, 'dsh title');
  const workspace = world.workspace();
  asked(workspace, 'birch');
  asked(workspace, '', { goal: 'litany goal' });

  const agents = Object.values(await world.verdicts());
  expect(agents).toHaveLength(11);
  const unmarked = agents.filter(({ namedFromPrompt }) => !namedFromPrompt);
  expect(unmarked.map(({ name }) => name).sort()).toEqual(['birch', 'nickname', 'renamed']);
});
