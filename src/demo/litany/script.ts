import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from './agent';
import { Disk } from './disk';
import type { Usage } from './response';

export interface ModelCall {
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
  /** The driver is SIGKILLed this long into the tool, which carries on. */
  dieAfterMs?: number;
}

export type CallStep = ToolStep | (ModelCall & { kind: 'answer' });

export type ScriptStep = CallStep | { kind: 'compact'; summary: string };

/** Decides what the stand-in does for an agent from now on. Each step is used once. */
export function setScript(agent: Agent, steps: readonly ScriptStep[]): void {
  new Disk(agent.workspace.path, 0).write(scriptPath(agent), JSON.stringify(steps));
}

/** Removes and returns the next step. It goes before it is acted on, so no death is repeated. */
export function takeStep(agent: Agent): ScriptStep {
  const path = scriptPath(agent);
  const [next, ...rest] = existsSync(path)
    ? (JSON.parse(readFileSync(path, 'utf8')) as ScriptStep[])
    : [];
  if (!next) return { kind: 'answer', ms: 400, text: 'Noted. Nothing else is left to do.' };
  setScript(agent, rest);
  return next;
}

function scriptPath({ workspace, id }: Agent): string {
  return join(workspace.standInFolder, `${id}.json`);
}
