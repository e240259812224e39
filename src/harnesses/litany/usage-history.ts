import { join } from 'node:path';
import type { UsagePoint } from '../../core/model/inspection';
import { ifReadable, listNames, pathsIn, statOf } from '../../system/files';
import { pacer } from '../../system/pace';
import type { AgentPaths } from './agent-paths';
import { attemptsOf } from './attempts';
import { stepNames } from './step';
import { promptTokens, windowOf } from './usage';

const AGENTS_REMEMBERED = 1000;
/**
 * A prompt that shrinks below this share of the last one counts as compacted, since no file records
 * that.
 */
const COMPACTED_SHARE = 0.9;

interface StepUsage extends Omit<UsagePoint, 'marks'> {
  /** Its driver ended during this step, so the next step is a restart. */
  cutOff: boolean;
}

/** Every model call of an agent, from `steps/`, which outlasts compaction. A finished step is read once. */
export class UsageHistories {
  private readonly finished = new Map<string, StepUsage[]>();

  async of(paths: AgentPaths): Promise<UsagePoint[]> {
    const names = stepNames(listNames(paths.steps) ?? []);
    const steps = (this.finished.get(paths.id) ?? []).slice(0, names.length - 1);
    const pace = pacer();
    for (const name of names.slice(steps.length)) {
      steps.push(readStepUsage(paths.step(name)));
      await pace();
    }
    this.finished.delete(paths.id);
    const [oldest = ''] = this.finished.keys();
    if (this.finished.size >= AGENTS_REMEMBERED) this.finished.delete(oldest);
    this.finished.set(paths.id, steps.slice(0, -1));
    let counted: StepUsage | undefined;
    return steps.map((step, index) => {
      const { tokens, window, model } = step;
      const shrank =
        tokens !== null &&
        model === counted?.model &&
        tokens < (counted.tokens ?? 0) * COMPACTED_SHARE;
      if (tokens !== null) counted = step;
      const marks = [
        shrank && ('compaction' as const),
        steps[index - 1]?.cutOff && ('restart' as const),
      ];
      return {
        tokens,
        window,
        model,
        marks: marks.filter((mark) => typeof mark === 'string'),
      };
    });
  }
}

function readStepUsage(folder: string): StepUsage {
  const step: StepUsage = { tokens: null, window: null, model: null, cutOff: true };
  for (const { model, usage, isFinished } of ifReadable(() => attemptsOf(folder)) ?? []) {
    const { tokens } = promptTokens(usage);
    step.model = model;
    step.cutOff &&= !isFinished;
    if (tokens !== null) Object.assign(step, { tokens, window: windowOf(usage) });
  }
  step.cutOff ||= pathsIn(join(folder, 'tools')).some((call) => !statOf(join(call, 'output.json')));
  return step;
}
