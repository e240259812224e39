/** Every attempt at a model call, from `steps/`, which outlasts compaction and which a fork does not copy. */

import { join } from 'node:path';
import { tokensIn, type AgentCalls, type CallQuery, type ModelCall } from '../../core/model/spend';
import { cannotCount } from '../../core/wording/spend';
import { errorMessage } from '../../system/errors';
import { ifReadable, listNames, statOf } from '../../system/files';
import { asCount, asPositive, asString, parseObject } from '../../system/json';
import { pacer } from '../../system/pace';
import { readText } from '../../system/read';
import type { AgentPaths } from './agent-paths';
import { attemptsOf } from './attempts';
import { stepNames } from './step';

export class StepCalls {
  /** The finished steps that the last query read, by folder, so that following an agent reads each once. */
  private finished = new Map<string, ModelCall[]>();
  private readonly pace = pacer();

  constructor(private readonly pathsOf: (id: string) => AgentPaths) {}

  async *of({ ids, since }: CallQuery): AsyncGenerator<AgentCalls> {
    const known = this.finished;
    this.finished = new Map();
    for (const id of ids) {
      const paths = this.pathsOf(id);
      const found: AgentCalls = { id, calls: [], problems: [] };
      const names = noting(found, paths.steps, () => stepNames(listNames(paths.steps) ?? [])) ?? [];
      for (const name of names) {
        const folder = paths.step(name);
        const calls =
          known.get(folder) ?? noting(found, folder, () => callsOf(folder, `${id}/${name}`, since));
        if (calls && name !== names.at(-1)) this.finished.set(folder, calls);
        found.calls.push(...(calls ?? []));
        await this.pace();
      }
      yield found;
    }
  }
}

/** Returns null, and notes why, if `path` cannot be read. */
function noting<T>({ problems }: AgentCalls, path: string, read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    problems.push(cannotCount(path, errorMessage(error)));
    return null;
  }
}

/** Null for a step that is older than `since`, which is not read. */
function callsOf(folder: string, step: string, since: number): ModelCall[] | null {
  const writtenAt = statOf(join(folder, 'response.json'))?.mtimeMs;
  if ((writtenAt ?? Infinity) < since) return null;
  // A copy gives the file a new date. The recorded one is missing only if the driver was killed.
  const meta = parseObject(ifReadable(() => readText(join(folder, 'meta.json')))?.text ?? '{}');
  const time = Date.parse(asString(meta.ended_at) ?? '') || (writtenAt ?? 0);
  const calls = attemptsOf(folder).map(({ model, usage }, index) => {
    const cacheRead = asCount(usage.cache_read_tokens) ?? 0;
    const cacheWrite = asCount(usage.cache_write_tokens) ?? 0;
    // Providers differ on whether `input_tokens` takes in the cache, but the total always does.
    const total = asPositive(usage.input_total_tokens);
    const input = total === null ? asCount(usage.input_tokens) : total - cacheRead - cacheWrite;
    return {
      id: `${step}/${index}@${time}`,
      time,
      model,
      input: Math.max(0, input ?? 0),
      output: asCount(usage.output_tokens) ?? 0,
      cacheRead,
      cacheWrite,
      cost: null,
    };
  });
  return calls.filter((call) => tokensIn(call) > 0);
}
