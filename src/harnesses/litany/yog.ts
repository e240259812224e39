/** yog's sandbox, and the gestures that are the only way to start a driver inside it. */

import { basename } from 'node:path';
import { Refusal } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import type { Git } from '../../system/git';
import { asString, parseObject, type JsonObject } from '../../system/json';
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

export function sendThroughYog(yog: Engine, id: string, text: string): Promise<unknown> {
  // `/message` trims white space from the text's ends, and the same gesture in JSON does not.
  if (!/^\p{White_Space}|\p{White_Space}$/u.test(text)) return gesture(yog, id, `/message ${text}`);
  const workspace = basename(yog.workspace);
  return gesture(yog, id, JSON.stringify({ op: 'message', workspace, agent: id, content: text }));
}

export function resumeThroughYog(yog: Engine, id: string): Promise<unknown> {
  return gesture(yog, id, '/nudge');
}

/** Rules on a held call. The gesture cannot name the call, so yog's reply is checked for the one it took. */
export async function answerThroughYog(
  yog: Engine,
  id: string,
  callId: string,
  ruling: 'pass' | 'refuse',
): Promise<void> {
  const reply = await gesture(yog, id, `/answer ${ruling}`).catch((error: unknown) => {
    const queued = error instanceof InterruptedError && 'unknown';
    const lead = queued ? 'yog has not confirmed' : 'yog did not take';
    throw new Refusal(`${lead} the answer: ${errorMessage(error)}.`, { queued });
  });
  const answered = asString(reply.tool_use) ?? callId;
  if (answered !== callId) {
    throw new Refusal(
      `Another call was held by then, and yog gave your ruling (${ruling}) to that one: ${asString(reply.tool) ?? 'a tool'}, ${answered}. Look at its transcript.`,
      { queued: true },
    );
  }
  if (reply.advanced === false) {
    throw new Refusal(
      'yog has recorded your ruling, but could not start a driver. Use Resume Without a Message.',
      { queued: true },
    );
  }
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
): Promise<JsonObject> {
  const args = ['gesture', '--ws', basename(workspace), '--agent', id, payload];
  const { code, stdout, stderr } = await run(program, args, {
    env,
    cwd: workspace,
    timeoutMs: GESTURE_TIMEOUT_MS,
  });
  const reply = parseObject(stdout);
  if (code === 0) return reply;
  if (code === null) throw new InterruptedError('it was killed');
  if (code === UNANSWERED)
    throw new InterruptedError(
      'no running yog answered, and the next one to start will still carry it out',
    );
  const words = lastWords(asString(reply.error) ?? asString(reply.stderr) ?? stderr);
  throw new Error(`it exited with ${code}: ${words || 'it printed nothing'}`);
}
