import { setTimeout as sleep } from 'node:timers/promises';
import { Driver } from './driver';
import { buildFleet } from './fleet/build';
import { driveInForeground } from './launch';
import { requireLocks } from './lock';
import { findAgent, message, stop } from './verbs';
import { Workspace } from './workspace';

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
  requireLocks();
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
  const sender = process.env[`${ENGINE.toUpperCase()}_CONV_BRANCH`] || undefined;
  await (verb === 'stop' ? stop(agent, ENGINE === 'litany') : message(agent, text, sender));
  return 0;
}

async function runJob(job: string, [workspace = '', operand = '', mode]: string[]): Promise<void> {
  if (job === 'tool') await sleep(Number(operand));
  else if (job === 'demo') await buildFleet(workspace);
  else await new Driver(Workspace.open(workspace).agent(operand), mode === 'detached').run();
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
