/** The names of a workspace's refs, and one listing of them by git. */

import type { Git } from '../../system/git';
import { ENGINE_NAMES, type EngineName } from './discovery';

export const MARK_KINDS = [
  'held',
  'abandoned',
  'budget-exhausted',
  'returned',
  'conflicted',
  'retarget',
  'workflow',
] as const;
export type MarkKind = (typeof MARK_KINDS)[number];

export interface Mark {
  engine: EngineName;
  ref: string;
  target: string;
}

export type Marks = Partial<Record<MarkKind, Mark>>;

export interface Listing {
  /** The commit of each agent's branch, by id. */
  tips: Map<string, string>;
  marks: Map<string, Marks>;
  configTips: string[];
  /** The agents whose ref git reported as broken. */
  emptied: string[];
}

export const AGENT_REFS = 'refs/heads/agents/';
export const CONFIG_REFS = 'refs/heads/config/';
export const ENGINE_REFS = ENGINE_NAMES.map((engine) => `refs/${engine}/`);
export const MARK_REFS = ENGINE_NAMES.flatMap((engine) =>
  MARK_KINDS.map((kind) => `refs/${engine}/${kind}/`),
);

export async function listRefs(git: Git, prefixes: readonly string[]): Promise<Listing> {
  const format = '--format=%(objectname) %(refname)';
  const { lines, warnings } = await git.output(['for-each-ref', format, ...prefixes]);
  return parseListing(lines, warnings);
}

/** Sorts the lines of `for-each-ref` by kind of ref. */
function parseListing(lines: readonly string[], warnings: string): Listing {
  const tips: Listing['tips'] = new Map();
  const marks: Listing['marks'] = new Map();
  const configTips = new Set<string>();
  for (const line of lines) {
    const space = line.indexOf(' ');
    const target = line.slice(0, space);
    const ref = line.slice(space + 1);
    if (ref.startsWith(AGENT_REFS)) {
      tips.set(ref.slice(AGENT_REFS.length), target);
    } else if (ref.startsWith(CONFIG_REFS)) {
      configTips.add(target);
    } else {
      const [, namespace, name, id = ''] = ref.split('/');
      const engine = ENGINE_NAMES.find((known) => known === namespace);
      const kind = MARK_KINDS.find((known) => known === name);
      // git sorts lernie's marks first, so litany's replace them.
      if (engine && kind) marks.set(id, { ...marks.get(id), [kind]: { engine, ref, target } });
    }
  }
  const broken = warnings.matchAll(/ignoring broken ref refs\/heads\/agents\/(\S+)/g);
  return {
    tips,
    marks,
    configTips: [...configTips],
    emptied: [...broken].map(([, id = '']) => id),
  };
}
