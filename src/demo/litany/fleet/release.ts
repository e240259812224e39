import { minutes } from '../../minutes';
import type { Agent } from '../agent';
import { returnResult } from '../endings';
import { usageOf } from '../response';
import type { Workspace } from '../workspace';
import { addTurn, startAgent } from './history';

const CHANGES = [
  '## 4.12.0',
  '',
  '- Invoices can be exported as CSV.',
  '- Search ignores accents.',
  '- **Fixed:** a retried webhook was delivered twice.',
].join('\n');

/** Adds an agent that finished two hours ago, as did its worker child and its titler. */
export function addRelease(workspace: Workspace): void {
  const goal = 'Get release 4.12.0 ready for the morning: a green build and a changelog.';
  const agent = startAgent(workspace, { name: 'release', goal, ageMs: minutes(140) });
  addTitler(agent);
  addTurn(agent, 138, {
    thinking: 'A changelog is wasted on a broken build, so the build comes first.',
    command: 'npm run build && npm test',
    output: 'built in 48 s\n412 passed\n',
    tokens: 16_400,
  });
  const child = delegateChangelog(agent);
  addTurn(child, 130, {
    command: 'git log --format=%s v4.11.0..',
    output: 'Export invoices as CSV\nFold accents in search\nSend a retried webhook once\n',
    tokens: 11_900,
  });
  child.backdate(minutes(127)).reply({ text: CHANGES, usage: usageOf(17_300) });
  returnResult(child, CHANGES, 'final-response', agent.backdate(minutes(127)));
  agent.deliver().reply({
    text: `The build is green, and the release is ready to tag.\n\n${CHANGES}`,
    usage: usageOf(29_800),
  });
}

function addTitler(parent: Agent): void {
  const title = 'Prepare release 4.12.0';
  const titler = startAgent(parent.workspace, {
    name: 'headline',
    goal: 'Give this conversation a short title.',
    parent,
    role: 'titler',
    procedure: 'user_message',
    ageMs: minutes(140),
  });
  titler.reply({ text: title, usage: usageOf(1400, 64_000), model: 'demo-small-2' });
  titler.mark('returned');
}

function delegateChangelog(parent: Agent): Agent {
  const task = { name: 'changelog', goal: 'Write the changelog since v4.11.0.', role: 'worker' };
  const ageMs = minutes(133);
  const calls = parent.backdate(ageMs).reply({
    text: 'The build is green. I will hand the changelog to a child.',
    calls: [{ name: 'dispatch', input: task }],
    usage: usageOf(22_100),
  });
  const child = startAgent(parent.workspace, { ...task, parent, ageMs });
  for (const id of calls) parent.startTool(id).finishTool(id, JSON.stringify({ handle: child.id }));
  parent.reply({ text: 'Waiting for the changelog.', usage: usageOf(23_000) });
  return child;
}
