import { expect, test } from 'vitest';
import { TerminalPrompter } from '../../../../src/cli/prompter';
import { Journal } from '../../../../src/core/revive/journal';
import { revive } from '../../../../src/core/revive/send';
import { ScriptedHarness } from '../../../support/scripted-harness';
import { World } from '../../../support/world';

const CONSENT = { question: 'Run it unchecked?', detail: 'It asks nothing.', verb: 'Run' };

test.each([
  ['agrees', async () => '1', 'answered'],
  ['presses Enter', async () => '', 'cancelled'],
  ['has no terminal', null, 'cancelled'],
])('a route that needs consent, when the person %s', async (_, ask, reason) => {
  const world = new World();
  const harness = new ScriptedHarness(world);
  harness.put('a', { debt: { shape: 'mail' } });
  harness.route = { consent: CONSENT };
  const { key, source, id } = (await harness.verdicts()).a;
  const said: string[] = [];
  const prompter = new TerminalPrompter({ ask, warn: (text: string) => said.push(text) } as never);
  const forced = { evenIfItWontHelp: true, evenIfAlreadySent: true };
  const request = { source, id, text: 'Go on.', startedAt: world.clock.now(), ...forced };

  expect(await revive(harness.fleet, request, prompter)).toMatchObject({ reason });
  expect(said.join()).toContain('a: Run it unchecked? It asks nothing.');
  const count = reason === 'answered' ? 1 : 0;
  expect(harness.sent).toHaveLength(count);
  expect(new Journal(world.env).attempts(key)).toHaveLength(count);
});
