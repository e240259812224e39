/** Reads the history that a fork or a reverted thread has by reference, from another rollout. */

import { ifReadable } from '../../system/files';
import type { Catalogue } from '../kit/catalogue';
import { endsOf, foldEnds, type LogEnds } from '../kit/ends';
import { ThreadFold } from './fold';
import { FORMAT } from './format';
import { rolloutIdOf } from './layout';

/** Ends a chain of bases that loops. */
const LONGEST_CHAIN = 20;

export interface Base {
  fold: ThreadFold;
  ends(): LogEnds;
}

export class Bases {
  /** A base never changes, since a rollout is only added to. */
  private readonly known = new WeakMap<ThreadFold, Base | null>();

  constructor(private readonly catalogue: Catalogue<ThreadFold>) {}

  /** Returns the first result of `pick` among a fold's bases, the nearest first. */
  find<T>(fold: ThreadFold, pick: (base: Base) => T | null): T | null {
    let base = this.baseOf(fold);
    for (let depth = 0; base && depth < LONGEST_CHAIN; depth++) {
      const found = pick(base);
      if (found !== null) return found;
      base = this.baseOf(base.fold);
    }
    return null;
  }

  private baseOf(fold: ThreadFold): Base | null {
    const reference = fold.header?.base;
    if (!reference) return null;
    if (!this.known.has(fold))
      this.known.set(
        fold,
        ifReadable(() => this.read(reference.rolloutId, reference.bytes)),
      );
    return this.known.get(fold) ?? null;
  }

  private read(rolloutId: string, bytes: number): Base {
    // The rollout is found anew each time, since archiving and compressing move it.
    const ends = (): LogEnds => {
      const path = [...this.catalogue.paths()].find(
        (one) => one.includes(rolloutId) && rolloutIdOf(one) === rolloutId,
      );
      if (path === undefined) throw new Error('the rollout that it goes on from is gone');
      return endsOf({ path, compressed: path.endsWith('.zst') }, bytes);
    };
    const fold = new ThreadFold();
    foldEnds(ends(), FORMAT, fold);
    return { fold, ends };
  }
}
