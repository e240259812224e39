/** Stands in for the litany engine. Its model follows a script, and its tools only sleep. */

import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '../../system/errors';
import type { Agent } from './agent';
import { Driver } from './driver';
import { buildFleet } from './fleet/build';
import { driveInForeground } from './launch';
import { familyOf, message, stop } from './verbs';
import { Workspace } from './workspace';

const USAGE = 'Usage: litany message|advance|stop -- <workspace> <id> [<text>]';
/** The agent in whose name a message is sent, if not the user's. */
const SENDER = process.env.LITANY_CONV_BRANCH || undefined;

/** Runs one of the engine's verbs, or one of the jobs for which the stand-in starts itself. */
async function main(verb: string, [path = '', operand = '', text = '']: string[]): Promise<void> {
  if (verb === '--version') console.log('litany 0.0.15');
  else if (verb === 'demo') await buildFleet(path);
  else if (verb === 'tool') await sleep(Number(operand));
  else if (verb === 'drive') await new Driver(findAgent(path, operand), text === 'detached').run();
  else if (verb === 'advance') process.exitCode = driveInForeground(findAgent(path, operand));
  else if (verb === 'stop') await stop(familyOf(findAgent(path, operand)));
  else if (verb === 'message') await message(findAgent(path, operand), text, SENDER);
  else throw new Error(USAGE);
}

function findAgent(path: string, id: string): Agent {
  const workspace = new Workspace(path);
  if (!workspace.agentIds().includes(id)) throw new Error(`no agent "${id}" in this workspace`);
  return workspace.agent(id);
}

const [verb = '', ...args] = process.argv.slice(2);
main(verb, args[0] === '--' ? args.slice(1) : args).catch((error: unknown) => {
  console.error(`litany ${verb === 'drive' ? 'advance' : verb}: ${errorMessage(error)}`);
  process.exitCode = 1;
});
