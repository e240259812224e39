import { join } from 'node:path';
import { Refusal } from '../../core/model/harness';
import { GONE } from '../../core/wording/sentences';
import { Git } from '../../system/git';
import { FREE, type LockStates } from '../../system/locks/probe';
import { eachLineOnce, logTo, type Log } from '../../system/log';
import type { Machine } from '../../system/machine';
import { AgentPaths, resumeLogsOf } from './agent-paths';
import type { AgentRecord } from './record';
import { Refs } from './refs';
import { Reports } from './reports';
import { Roles } from './roles';

/** What is known of one workspace. The poller updates it; the history, sender and actions read it. */
export class Workspace {
  /** Names the workspace in each line, and writes each distinct line once. */
  readonly log: Log;
  readonly git: Git;
  readonly refs: Refs;
  readonly roles: Roles;
  readonly reports: Reports;
  /** Each agent's record, as of the last poll. */
  readonly records = new Map<string, AgentRecord>();
  /** The drivers' locks, as of the last poll. */
  locks: LockStates = { known: new Map(), otherwise: FREE };
  readonly nameOf = (id: string): string | undefined => this.records.get(id)?.name;
  private readonly resumeLogs: string;

  constructor(
    readonly location: string,
    machine: Machine,
    wake: (() => void) | null,
  ) {
    const gitDir = join(location, 'repo.git');
    this.log = eachLineOnce(logTo((level, line) => machine.log[level](`${location}: ${line}`)));
    this.git = new Git(gitDir, machine.env);
    this.refs = new Refs(this.git, gitDir, machine.clock, machine.log, wake);
    this.roles = new Roles(this.git, this.log);
    this.reports = new Reports(this.refs, this.roles, (id) => this.records.get(id));
    this.resumeLogs = resumeLogsOf(location, machine.env);
  }

  pathsOf(id: string): AgentPaths {
    return new AgentPaths(this.location, id, this.resumeLogs);
  }

  /** Throws a `Refusal` if the agent is gone. */
  recordOf(id: string): AgentRecord {
    const record = this.records.get(id);
    if (!record) throw new Refusal(GONE);
    return record;
  }
}
