/** Keeps all three harnesses in motion, at a constant size, until its input ends. */

import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { rawFrame } from '../support/frames';
import { answered, inToolCall } from '../support/litany';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { SimulatedDeployment } from '../support/stand-ins/iterate/server';
import { Workspace, type Agent } from '../support/stand-ins/litany/workspace';
import { lockHolder } from './measure';

const KEPT = 30;

async function churn(folder: string) {
  const ws = Workspace.create(join(folder, 'orchard'));
  const server = await SimulatedDeployment.start('A', 'token', Date.now);
  const kept: { agent: Agent; log: SessionWriter; path: string }[] = [];
  console.log(server.address);
  for (let turn = 0; ; turn++) {
    const agent = inToolCall(ws, `agent-${turn}`);
    const log = SessionWriter.create(join(folder, 'dsh'), {
      cwd: `/code/p${turn % 7}`,
      version: 3,
      frame: rawFrame,
    }).prompt('Go.');
    const remote = server.spawn('shop', `agent-${turn}`, { modelMs: 100 });
    remote.message('Go.');
    kept.push({ agent, log, path: remote.path });
    const drivers = await Promise.all([agent.inbox, log.lockPath].map(lockHolder));
    await sleep(1000);
    server.tick();
    // One in three is left an orphan.
    if (turn % 3 > 0) {
      agent.toolResult('t1', 'ok').reply();
      log.reply({ text: 'Done.', tokens: 5000 }).end();
    }
    for (const driver of drivers) driver.kill('SIGKILL');

    for (const old of kept.splice(0, kept.length - KEPT)) {
      ws.repository.git(['update-ref', '-d', `refs/heads/${old.agent.branch}`]);
      for (const path of [
        old.agent.worktree,
        old.agent.steps,
        old.agent.inbox,
        dirname(old.log.path),
      ])
        rmSync(path, { recursive: true });
      server.projects.get('shop')!.delete(old.path);
    }
    if (turn % 20 === 0) answered(Workspace.create(join(folder, 'passing')), 'visitor');
    if (turn % 20 === 10) rmSync(join(folder, 'passing'), { recursive: true });
    if (turn % 45 === 44) server.dropConnections();
    if (turn % 100 === 99) ws.repository.git(['gc', '--quiet']);
  }
}

process.stdin.on('end', () => process.exit(0)).resume();
void churn(process.argv[2]);
