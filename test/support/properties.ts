/** Generators for property tests. Importing this fixes the seed, so that every run is the same. */

import fc from 'fast-check';

fc.configureGlobal({ seed: 20_261_001, numRuns: 150, defaultSizeToMaxWhenMaxSpecified: true });

export const words = fc.string({ unit: 'binary', maxLength: 30 });

/** Spread evenly from 0 to 1. Those of `fc.double` are nearly all too small to tell from 0. */
export const fraction = fc.noBias(fc.nat(1000)).map((thousandths) => thousandths / 1000);

/** A function that plays a series of things that can happen to an agent, each with some text. */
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
