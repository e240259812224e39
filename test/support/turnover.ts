/** Agents of all five harnesses that come and go, at a constant number. */

import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { rawFrame } from './frames';
import { answered, inToolCall } from './litany';
import { lockHolder } from './lock-holder';
import { SESSION_LOGS } from './session-logs';
import { SessionWriter } from './stand-ins/dsh/writer';
import type { SimulatedDeployment } from './stand-ins/iterate/server';
import { Workspace } from './stand-ins/litany/workspace';

export class Turnover {
  private readonly ws: Workspace;
  /** For each turn whose agents are still there, what deletes them. */
  private readonly deletions: (() => void)[] = [];
  private turns = 0;

  /** An agent is deleted `lifetime` turns after its birth. */
  constructor(
    private readonly folder: string,
    private readonly server: SimulatedDeployment,
    private readonly lifetime: number,
  ) {
    this.ws = Workspace.create(join(folder, 'orchard'));
  }

  /**
   * Starts an agent of each harness, awaits `whileDriven`, kills their drivers, and returns their
   * ids. One turn in three leaves orphans.
   */
  async turn(whileDriven: () => Promise<unknown>) {
    const { folder, server, ws } = this;
    const turn = this.turns++;
    const cwd = `/code/p${turn % 7}`;
    const agent = inToolCall(ws, `agent-${turn}`);
    const dsh = SessionWriter.create(join(folder, 'dsh'), { cwd, version: 3, frame: rawFrame });
    dsh.prompt('Go.');
    const claude = SESSION_LOGS.claude(join(folder, 'claude'), cwd, 0);
    const codex = SESSION_LOGS.codex(join(folder, 'codex'), cwd, 0);
    for (const log of [claude, codex]) {
      log.prompt();
      log.call('c1');
    }
    const remote = server.spawn('shop', `agent-${turn}-remote`, { modelMs: 100 });
    remote.message('Go.');
    const drivers = await Promise.all([
      claude.hold(),
      codex.hold(),
      ...[agent.inbox, dsh.lockPath].map(lockHolder),
    ]);

    await whileDriven();
    server.tick();
    if (turn % 3 > 0) {
      agent.toolResult('t1', 'ok').reply();
      dsh.reply({ text: 'Done.', tokens: 5000 }).end();
      for (const log of [claude, codex]) {
        log.result('c1');
        log.answer();
      }
    }
    await Promise.all(drivers.map((driver) => (driver.kill('SIGKILL'), once(driver, 'exit'))));

    const paths = [
      ...[agent.worktree, agent.steps, agent.inbox, dirname(dsh.path)],
      ...[claude.path, join(folder, `claude/sessions/${drivers[0].pid}.json`)],
      ...[codex.path, join(folder, `codex/thread-writer-locks/${codex.id}.lock`)],
    ];
    this.deletions.push(() => {
      ws.repository.git(['update-ref', '-d', `refs/heads/${agent.branch}`]);
      for (const path of paths) rmSync(path, { recursive: true });
      server.projects.get('shop')!.delete(remote.path);
    });
    if (this.deletions.length > this.lifetime) this.deletions.shift()!();
    this.disturb(turn);
    return [agent.id, dsh.id, claude.id, codex.id, remote.path];
  }

  /** Now and then a workspace comes or goes, the server drops its connections, or git packs its refs. */
  private disturb(turn: number) {
    const passing = join(this.folder, 'passing');
    if (turn % 20 === 0) answered(Workspace.create(passing), 'visitor');
    if (turn % 20 === 10) rmSync(passing, { recursive: true });
    if (turn % 45 === 44) this.server.dropConnections();
    if (turn % 100 === 99) this.ws.repository.git(['gc', '--quiet']);
  }
}
