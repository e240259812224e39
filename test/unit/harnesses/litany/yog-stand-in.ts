/**
 * A stand-in for yog's `exec` and `gesture`, over the stand-in engine.
 * In place of a sandbox it sets YOG_SANDBOX, and it notes each engine command in `$HOME/yog-ran`.
 */

import { spawn, spawnSync } from 'node:child_process';
import { appendFileSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { ruleOnHeldCall } from '../../../support/stand-ins/litany/script';
import { Workspace, type Agent } from '../../../support/stand-ins/litany/workspace';

const HOME = process.env.HOME!;
const DATA = join(HOME, '.local/share/yog');
const ENGINE = join(DATA, 'world/tools/litany');

function note(verb: string, env: NodeJS.ProcessEnv) {
  appendFileSync(join(HOME, 'yog-ran'), `${verb} ${env.YOG_SANDBOX ? 'confined' : 'unconfined'}\n`);
}

/** The caller's environment passes through, and nothing wraps the command. */
function exec([, workspace, , ...args]: string[]) {
  const env = { ...process.env, YOG_WALL: join(DATA, 'world/walls', basename(workspace)) };
  note(args[0], env);
  return spawnSync(ENGINE, args, { env, stdio: 'inherit' }).status ?? 1;
}

/** A typed line takes its target from the flags and loses the white space at its ends. */
function readGesture(args: string[]) {
  const options = { ws: { type: 'string' }, agent: { type: 'string' } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const line = /^\/(\w+)(.*)$/s.exec(positionals[0]);
  if (!line) return JSON.parse(positionals[0]);
  return { op: line[1], workspace: values.ws, agent: values.agent, content: line[2].trim() };
}

/** The running yog carries it out, in its own environment and not the caller's. */
function gesture(args: string[]) {
  const { op, workspace: name, agent, content } = readGesture(args);
  if (!existsSync(join(DATA, 'running'))) {
    console.error('yog gesture: no consumer answered; the deposit remains');
    return 124;
  }
  const workspace = join(DATA, 'workspaces', name);
  const policy = spawnSync('git', [
    '--git-dir',
    join(workspace, 'repo.git'),
    'show',
    'config/default:capability.yaml',
  ]);
  const confined = /^confinement: *required *(#|$)/m.test(String(policy.stdout));
  const env = { HOME, PATH: process.env.PATH, YOG_SANDBOX: confined ? 'bwrap' : '' };
  note(op === 'nudge' ? 'advance' : op, env);
  const advance = () =>
    spawn(ENGINE, ['advance', workspace, agent], { env, detached: true, stdio: 'ignore' }).unref();
  if (op === 'answer') return answer(Workspace.open(workspace).agent(agent), content, advance);
  if (op === 'nudge') {
    advance();
    return reply({ ok: true, kind: 'nudged' });
  }
  const { status, stdout, stderr } = spawnSync(ENGINE, [op, workspace, agent, content], {
    env,
    encoding: 'utf8',
  });
  return reply({ ok: status === 0, kind: 'outcome', exit: status, stdout, stderr });
}

/** The ruling goes to whatever is held now, and the reply names that call. */
function answer(agent: Agent, verdict: string, advance: () => void) {
  const held = agent.workspace.repository.read(agent.markRef('held'));
  if (!held) return reply({ ok: false, error: `nothing is held on "${agent.id}"` });
  const { tool_use_id: tool_use, tool } = JSON.parse(held);
  ruleOnHeldCall(agent, verdict);
  advance();
  return reply({ ok: true, kind: 'answered', tool_use, tool, verdict, advanced: true });
}

function reply(answer: { ok: boolean; [field: string]: unknown }) {
  console.log(JSON.stringify(answer));
  return answer.ok ? 0 : 1;
}

const [verb, ...rest] = process.argv.slice(2);
process.exitCode = verb === 'exec' ? exec(rest) : gesture(rest);
