import fc from 'fast-check';
import { judge } from '../../src/core/model/verdict';
import type { Observation } from '../../src/core/model/vocabulary';

fc.configureGlobal({ seed: 20_261_001, numRuns: 150 });

export const STATES = ['streaming', 'working', 'waiting', 'resting', 'stopped'];
export const words = fc.string({ unit: 'binary', maxLength: 30 });
export const fractions = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), {
  minLength: 1,
  maxLength: 6,
});
export const cutsOf = (bytes: Buffer, at: number[]) =>
  at.map((share) => Math.floor(share * bytes.length)).sort((a, b) => a - b);
export const verdictOf = (observation: Observation) => judge(observation, { words: null }, {});

/** A run of things that can happen to an agent, each with some text. */
export function history<Subject>(
  acts: ((subject: Subject, text: string) => unknown)[],
  maxLength = 25,
) {
  return fc
    .array(fc.tuple(fc.nat(acts.length - 1), words), { maxLength })
    .map((steps) => (subject: Subject) => {
      for (const [act, text] of steps) acts[act](subject, text);
      return subject;
    });
}
