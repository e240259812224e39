import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Disk } from '../../../../src/demo/litany/disk';
import type { ProviderError } from '../../../../src/demo/litany/response';
import * as demo from '../../../../src/demo/litany/script';
import type { ModelCall } from '../../../../src/demo/litany/script';
import type { Agent } from './workspace';

export interface ToolStep extends demo.ToolStep {
  /** Files that it leaves in the worktree, by path. */
  writes?: Record<string, string>;
  /** The reason for which the call is held and not run. */
  hold?: string;
}

export interface FailStep extends ModelCall {
  kind: 'fail';
  error: ProviderError;
  /** Left out, three for an error that the engine retries, such as a 429, and else one. */
  attempts?: number;
  /** The wait between attempts, through which the driver lives. A longer Retry-After wins. */
  retryMs?: number;
}

export type CallStep =
  | ToolStep
  | (ModelCall & { kind: 'answer' })
  /** The provider ends the reply as a refusal. It is committed like an answer, even with no text. */
  | (ModelCall & { kind: 'refuse' })
  /** The reply hits the output limit. */
  | (ModelCall & { kind: 'truncate' })
  /** The driver is SIGKILLed mid-stream. */
  | (ModelCall & { kind: 'die' })
  | FailStep;

export type ScriptStep =
  | CallStep
  | { kind: 'compact'; summary: string }
  | { kind: 'spend-budget' }
  /** The driver exits before any model call, with these words in its log. */
  | { kind: 'crash'; words: string };

/** Decides what the stand-in does for an agent from now on. Each step is used once. */
export function setScript(agent: Agent, steps: readonly ScriptStep[]) {
  demo.setScript(agent, steps as demo.ScriptStep[]);
}

/** Makes the tool control pass the agent's held call when a driver next asks about it. */
export function passHeldCall(agent: Agent) {
  ruleOnHeldCall(agent, 'pass');
}

export function ruleOnHeldCall(agent: Agent, ruling: string) {
  new Disk(agent.workspace.path, 0).write(rulingPath(agent), ruling);
}

/** Returns the tool control's verdict on the held call: pass, refuse or hold. A ruling is used once. */
export function takeRuling(agent: Agent) {
  const ruling = existsSync(rulingPath(agent)) ? readFileSync(rulingPath(agent), 'utf8') : 'hold';
  rmSync(rulingPath(agent), { force: true });
  return ruling;
}

function rulingPath({ workspace, id }: Agent) {
  return join(workspace.standInFolder, `${id}.ruling`);
}
