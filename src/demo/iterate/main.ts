/** Serves the demo's iterate deployment, prints how to reach it, and ends when its input does. */

import { randomUUID } from 'node:crypto';
import { minutes } from '../minutes';
import { SimulatedAgent, type AgentOptions } from './agent';
import { SimulatedDeployment } from './server';

async function serve(): Promise<void> {
  const token = randomUUID();
  let ago = minutes(25);
  const now = (): number => Date.now() - ago;
  const deployment = await new SimulatedDeployment(now).listen(token);
  const addAgent = (name: string, options: AgentOptions): SimulatedAgent =>
    deployment.add('helpdesk', new SimulatedAgent(`/agents/${name}`, now, options).create());

  const faq = addAgent('faq', {
    title: 'FAQ',
    workerMs: 1500,
    reply: 'I added **four** entries, all about delivery times.',
  });
  faq.message("Turn this week's tickets into FAQ entries.");
  for (; ago > minutes(24); ago -= 500) deployment.tick();

  ago = 0;
  const reply = 'Two refunds are overdue:\n\n- order 1182\n- order 1207';
  addAgent('refunds', { title: 'Refunds', workerMs: Infinity, modelMs: 3000, reply }).message(
    'List the overdue refunds.',
  );

  setInterval(() => deployment.tick(), 100);
  process.stdin.on('end', () => process.exit(0)).resume();
  console.log(JSON.stringify({ address: deployment.address, token }));
}

void serve();
