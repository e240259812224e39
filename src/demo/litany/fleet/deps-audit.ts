import { minutes } from '../../minutes';
import { usageOf } from '../response';
import { setScript } from '../script';
import type { Workspace } from '../workspace';
import { addTurn, startAgent } from './history';

/** Adds an agent that the provider refused a few minutes ago. A second try gets through. */
export function addDepsAudit(workspace: Workspace): void {
  const goal = 'Audit our dependencies and list the upgrades that are safe to take.';
  const agent = startAgent(workspace, { name: 'deps-audit', goal, ageMs: minutes(26) });
  addTurn(agent, 25, {
    thinking: 'Patch releases are the safe ones. Anything else needs its changelog read.',
    command: 'npm outdated --parseable | cut -d: -f3,4',
    output: 'csv-reader@4.1.0:csv-reader@4.1.3\nqueue-client@2.8.2:queue-client@3.0.0\n',
    tokens: 18_800,
  });
  agent.backdate(minutes(23)).reply({
    text: [
      '| Package | Now | Latest | Verdict |',
      '|---|---|---|---|',
      '| `csv-reader` | 4.1.0 | 4.1.3 | safe: fixes only |',
      '| `queue-client` | 2.8.2 | 3.0.0 | wait: retries work differently |',
    ].join('\n'),
    usage: usageOf(35_500),
  });
  const error = { kind: 'auth', status: 401, message: '401: the API key has expired' };
  agent.backdate(minutes(6)).mail('Take the safe one and run the tests.').fail(error);
  agent.log(`litany advance: provider error (${error.kind}): ${error.message}`);
  setScript(agent, [
    {
      kind: 'tool',
      ms: 3000,
      text: 'Upgrading `csv-reader` now.',
      input: { command: 'npm install csv-reader@4.1.3 && npm test' },
      runMs: 4000,
      output: 'changed 1 package\n412 passed\n',
    },
    { kind: 'answer', ms: 3000, text: '`csv-reader` is at **4.1.3** and all 412 tests pass.' },
  ]);
}
