/** yog's sandbox, and the gestures that are the only way to start a driver inside it. */

import { basename } from 'node:path';
import { Refusal } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import type { Git } from '../../system/git';
import { asString, parseObject } from '../../system/json';
import { InterruptedError, run } from '../../system/programs';
import { lastWords } from '../kit/quote';
import type { Engine } from './engine';

const POLICY_REF = 'refs/heads/config/default';
const POLICY_FILE = 'capability.yaml';
/** yog itself gives up after 60 s. */
const GESTURE_TIMEOUT_MS = 75_000;
const UNANSWERED = 124;

/** Why a driver may start only through yog's gesture, or null if it may start any way. */
export async function readConfinement(git: Git): Promise<string | null> {
  try {
    const { lines, warnings } = await git.output([
      'for-each-ref',
      '--format=%(refname)',
      POLICY_REF,
    ]);
    if (lines.length === 0 && !warnings.includes(POLICY_REF)) return null;
    if ((await git.lines(['ls-tree', POLICY_REF, '--', POLICY_FILE])).length === 0) return null;
    const policy = await git.lines(['cat-file', 'blob', `${POLICY_REF}:${POLICY_FILE}`]);
    const required = policy.some((line) => /^confinement\s*:\s*["']?required\b/.test(line));
    return required ? 'This workspace requires confinement' : null;
  } catch (error) {
    return `This workspace may require confinement, since its ${POLICY_FILE} cannot be read (${errorMessage(error)})`;
  }
}

export function sendThroughYog(yog: Engine, id: string, text: string): Promise<void> {
  // `/message` trims white space from the text's ends, and the same gesture in JSON does not.
  if (!/^\p{White_Space}|\p{White_Space}$/u.test(text)) return gesture(yog, id, `/message ${text}`);
  const workspace = basename(yog.workspace);
  return gesture(yog, id, JSON.stringify({ op: 'message', workspace, agent: id, content: text }));
}

export function resumeThroughYog(yog: Engine, id: string): Promise<void> {
  return gesture(yog, id, '/nudge');
}

/** Throws if yog's gesture could not deliver this message as it should arrive. */
export function requireDeliverable(text: string, sender: string | null, confinement: string): void {
  if (sender !== null) {
    throw new Refusal(
      `${confinement}, and yog can write there only under your name, which would take this agent's reply from the agent that waits for it. Use Resume Without a Message, or write to that agent.`,
      { parent: sender },
    );
  }
  // yog puts no -- before the text, so the engine would take it for a flag.
  if (text.startsWith('-')) {
    throw new Refusal(
      `${confinement}, and yog cannot send a message that starts with a dash. Start it another way.`,
    );
  }
}

async function gesture(
  { program, workspace, env }: Engine,
  id: string,
  payload: string,
): Promise<void> {
  const args = ['gesture', '--ws', basename(workspace), '--agent', id, payload];
  const { code, stdout, stderr } = await run(program, args, {
    env,
    cwd: workspace,
    timeoutMs: GESTURE_TIMEOUT_MS,
  });
  if (code === 0) return;
  if (code === null) throw new InterruptedError('it was killed');
  if (code === UNANSWERED)
    throw new InterruptedError(
      'no running yog answered, and the next one to start will still carry it out',
    );
  const reply = parseObject(stdout);
  const words = lastWords(asString(reply.error) ?? asString(reply.stderr) ?? stderr);
  throw new Error(`it exited with ${code}: ${words || 'it printed nothing'}`);
}
