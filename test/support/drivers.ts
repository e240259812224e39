import { execFile } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { standInProcesses } from '../../src/demo/litany/processes';
import { setScript, type ScriptStep } from './stand-ins/litany/script';
import { usageOf, type Agent, type Workspace } from './stand-ins/litany/workspace';

/** A tool call that outlasts any test. */
export function longTool(tokens = 84_000): ScriptStep {
  return { kind: 'tool', input: { command: 'make test' }, runMs: 600_000, usage: usageOf(tokens) };
}

/** Messages an agent through the stand-in, as a person would from a terminal. */
export async function message(engine: string, agent: Agent, script?: ScriptStep[]) {
  if (script) setScript(agent, script);
  await promisify(execFile)(engine, ['message', '--', agent.workspace.path, agent.id, 'Go on.']);
}

/** The process that holds the agent's lock, found without the code under test. */
export function driverOf(agent: Agent) {
  const row = new RegExp(
    `^\\d+: FLOCK +\\w+ +WRITE (\\d+) \\w+:\\w+:${statSync(agent.inbox).ino} `,
    'm',
  );
  const pid = Number(row.exec(readFileSync('/proc/locks', 'utf8'))?.[1]);
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(agent.id) ? pid : undefined;
  } catch {
    return undefined;
  }
}

/** How many tools run in a workspace. A call is on disk a moment before its process starts. */
export async function toolsIn({ path }: Workspace) {
  return (await standInProcesses(path)).filter(({ job }) => job === 'tool').length;
}

export function killDriver(agent: Agent) {
  const pid = driverOf(agent);
  if (!pid) throw new Error(`${agent.id} has no driver to kill.`);
  process.kill(pid, 'SIGKILL');
}

/** The bodies of the delivered messages, oldest first. */
export function mailOf(agent: Agent) {
  return agent.transcript
    .entries()
    .filter(({ file }) => file.endsWith('.md'))
    .map(
      ({ file }) => readFileSync(`${agent.transcript.path}/${file}`, 'utf8').split('\n---\n')[1],
    );
}

/** The senders of the delivered messages, oldest first. */
export function sendersOf(agent: Agent) {
  return agent.transcript.entries().flatMap(({ file }) => /^\d+-(.+)\.md$/.exec(file)?.[1] ?? []);
}
