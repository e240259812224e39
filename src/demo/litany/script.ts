import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Disk } from './disk';
import type { Agent, ProviderError, Usage } from './workspace';

interface ModelCall {
  /** How long the model takes. */
  ms?: number;
  text?: string;
  thinking?: string;
  /** Left out, the prompt grows a little beyond the last one. */
  usage?: Usage;
  model?: string;
}

export interface ToolStep extends ModelCall {
  kind: 'tool';
  name?: string;
  /** Recorded and never run: every tool is a sleep of `runMs`. */
  input?: unknown;
  runMs?: number;
  output?: string;
  exitCode?: number;
  /** Files that it leaves in the worktree, by path. */
  writes?: Record<string, string>;
  /** The driver is SIGKILLed this long into the tool, which carries on. */
  dieAfterMs?: number;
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
export function setScript(agent: Agent, steps: readonly ScriptStep[]): void {
  new Disk(agent.workspace.path, 0).write(scriptPath(agent), JSON.stringify(steps));
}

/** Removes the next step before it is acted on, so a revived agent does not repeat a death. */
export function takeStep(agent: Agent): ScriptStep {
  const path = scriptPath(agent);
  const [next, ...rest] = existsSync(path)
    ? (JSON.parse(readFileSync(path, 'utf8')) as ScriptStep[])
    : [];
  if (!next) return { kind: 'answer', ms: 400, text: 'Noted. Nothing else is left to do.' };
  setScript(agent, rest);
  return next;
}

/** Makes the tool control pass the agent's held call when a driver next asks about it. */
export function passHeldCall(agent: Agent): void {
  new Disk(agent.workspace.path, 0).write(rulingPath(agent), '');
}

/** Whether the tool control passes the held call. A ruling is used once. */
export function takeRuling(agent: Agent): boolean {
  const passes = existsSync(rulingPath(agent));
  rmSync(rulingPath(agent), { force: true });
  return passes;
}

function rulingPath({ workspace, id }: Agent): string {
  return join(workspace.standInFolder, `${id}.pass`);
}

function scriptPath({ workspace, id }: Agent): string {
  return join(workspace.standInFolder, `${id}.json`);
}
