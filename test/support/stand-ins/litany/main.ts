/** The tests' litany engine. Unlike the demo's, it parses its arguments as the real one does. */

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { driveInForeground } from '../../../../src/demo/litany/launch';
import { familyOf, message, stop } from '../../../../src/demo/litany/verbs';
import { Driver } from './driver';
import { Workspace, type Agent } from './workspace';

const ENGINE = process.env.STAND_IN_NAME === 'lernie' ? 'lernie' : 'litany';
const VERSION = ENGINE === 'lernie' ? '0.0.11' : '0.0.15';

const USAGE = `Usage: ${ENGINE} message [--] <workspace> <id or name> <text>
       ${ENGINE} advance [--] <workspace> <id>
       ${ENGINE} stop [--] <workspace> <id>
       ${ENGINE} --version

A stand-in for the engine. Its model follows a script and its tools only sleep.`;

const OPERAND_COUNTS = new Map([
  ['message', 3],
  ['advance', 2],
  ['stop', 2],
]);

async function main([verb = '', ...args]: string[]): Promise<number> {
  if (verb === '--version' || verb === '-V') return print(`${ENGINE} ${VERSION}`);
  if (args.at(-1)?.startsWith(`stand-in:${verb}:`) && !OPERAND_COUNTS.has(verb)) {
    await runJob(verb, args);
    return 0;
  }

  const separator = args.includes('--') ? args.indexOf('--') : args.length;
  const flag = [verb, ...args.slice(0, separator)].find((word) => /^-./s.test(word));
  // Short flags cluster, so a text such as "-hello" asks for help and nothing is sent.
  if (flag === '--help' || flag?.startsWith('-h')) return print(USAGE);
  if (flag !== undefined) return misused(`unexpected argument '${flag}'`);
  const count = OPERAND_COUNTS.get(verb);
  if (count === undefined) return misused(`unknown command '${verb}'`);
  const operands = args.toSpliced(separator, 1);
  if (operands.length !== count) return misused(`${verb} takes ${count} arguments`);

  const [workspace = '', wanted = '', text = ''] = operands;
  const agent = findAgent(workspace, wanted, verb === 'message' ? 'id or name' : 'id');
  if (verb === 'advance') return driveInForeground(agent);
  // lernie's stop leaves descendants running.
  if (verb === 'stop') await stop(ENGINE === 'litany' ? familyOf(agent) : [agent]);
  else await messageAndWarn(agent, text);
  return 0;
}

async function runJob(job: string, [workspace = '', operand = '', mode]: string[]): Promise<void> {
  if (job === 'tool') await sleep(Number(operand));
  else await new Driver(Workspace.open(workspace).agent(operand), mode === 'detached').run();
}

function findAgent(path: string, wanted: string, by: 'id' | 'id or name'): Agent {
  const workspace = Workspace.open(path);
  if (wanted.includes('/') || /^\.{0,2}$/.test(wanted)) {
    throw new Error(`agent id "${wanted}" is not a single path component`);
  }
  const ids = workspace.agentIds();
  if (ids.includes(wanted)) return workspace.agent(wanted);
  const candidates = by === 'id' ? [] : ids.map((id) => workspace.agent(id));
  const [match, ...others] = candidates.filter((agent) => agent.name() === wanted);
  if (!match) throw new Error(`no agent "${wanted}" in this workspace`);
  if (others.length > 0) throw new Error(`the name "${wanted}" is ambiguous; give an id`);
  return match;
}

async function messageAndWarn(agent: Agent, text: string) {
  const hadFailed = lastCallFailed(agent);
  await message(agent, text, process.env[`${ENGINE.toUpperCase()}_CONV_BRANCH`] || undefined);
  const warning = 'latest model call failed; the message is queued all the same';
  if (hadFailed) console.error(`${agent.workspace.namespace}: ${agent.id}: ${warning}`);
}

function lastCallFailed(agent: Agent): boolean {
  const response = join(agent.newestStepPath(), 'response.json');
  if (!existsSync(response)) return false;
  return /"type":"error".*\n{"type":"end"}\n$/.test(readFileSync(response, 'utf8'));
}

function print(text: string): number {
  console.log(text);
  return 0;
}

function misused(problem: string): number {
  console.error(`error: ${problem}\n\n${USAGE}`);
  return 2;
}

main(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    const verb = process.argv[2] === 'drive' ? 'advance' : String(process.argv[2]);
    console.error(`${ENGINE} ${verb}: ${error instanceof Error ? error.message : String(error)}`);
    process.exitCode = 1;
  },
);
