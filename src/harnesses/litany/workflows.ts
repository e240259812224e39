import { parse } from 'yaml';
import { oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { Git } from '../../system/git';
import type { GitObjects } from '../../system/git-objects';
import { asCount, isObject, type JsonObject } from '../../system/json';
import type { Log } from '../../system/log';
import { decode } from '../../system/read';
import { parentIdOf } from './agent-paths';
import type { Refs } from './refs';

export interface Threshold {
  compactAt: number | null;
  /** A sentence on why it is not known. */
  problem: string | null;
  /** git failed, so another try may succeed. */
  temporary?: true;
}

export const NO_THRESHOLD: Threshold = { compactAt: null, problem: null };

export function parseThreshold(yaml: string): Threshold {
  try {
    const { compaction } = mapping(
      parse(yaml.replace(/\r\n?/g, '\n'), { logLevel: 'error' }),
      'it',
    );
    const { intermediate } = mapping(compaction, 'compaction');
    const { trigger, n } = mapping(intermediate, 'intermediate');
    if (trigger !== 'window_percent' || n === undefined || n === null) return NO_THRESHOLD;
    const percent = asCount(n);
    if (percent === null) throw new Error(`n must be a whole number, and is ${JSON.stringify(n)}`);
    return { compactAt: percent === 0 ? null : percent, problem: null };
  } catch (error) {
    return {
      compactAt: null,
      problem: `Its workflow.yaml cannot be read: ${oneLine(errorMessage(error).split(/:?\n/)[0] ?? '')}`,
    };
  }
}

function lookupFailed(error: unknown): Threshold {
  return {
    compactAt: null,
    problem: `Its workflow cannot be looked up: ${errorMessage(error)}`,
    temporary: true,
  };
}

function mapping(value: unknown, name: string): JsonObject {
  if (value === undefined || value === null || isObject(value)) return value ?? {};
  throw new Error(`${name} is not a mapping`);
}

/**
 * For each commit on the config branches: its depth, and the commit whose workflow applies from
 * there.
 */
type ConfigGraph = Map<string, { depth: number; config: string }>;

/** Finds the `workflow.yaml` that governs each agent, in a fixed number of git calls. */
export class Workflows {
  private readonly thresholds = new Map<string, Promise<Threshold>>();
  private configs: { tips: string; graph: ConfigGraph } | null = null;
  /** The config commit that each agent forked from, as of a tip of its branch. */
  private readonly bases = new Map<string, { tip: string; base: string | undefined }>();

  constructor(
    private readonly git: Git,
    private readonly refs: Refs,
    private readonly log: Log,
  ) {}

  forget(id: string): void {
    this.bases.delete(id);
  }

  async resolve(ids: readonly string[], objects: GitObjects): Promise<Map<string, Threshold>> {
    let configOf;
    try {
      configOf = await this.configLookup(ids, objects);
    } catch (error) {
      // One corrupt commit fails the whole walk. No verdict depends on a threshold, so the poll
      // goes on.
      this.log.warn(`workflows cannot be looked up: ${errorMessage(error)}`);
      return new Map(ids.map((id) => [id, lookupFailed(error)]));
    }
    const resolved = new Map<string, Threshold>();
    for (const id of ids) {
      const commit = this.markedCommit(id) ?? configOf(id);
      const threshold = commit ? await this.thresholdAt(commit, objects) : NO_THRESHOLD;
      // The problem may quote the file, so it is not logged.
      if (threshold.problem !== null)
        this.log.warn(`the workflow.yaml of commit ${commit ?? ''} cannot be read`);
      resolved.set(id, threshold);
    }
    return resolved;
  }

  /** The config commit whose `workflow.yaml` governs an agent. */
  async commitOf(id: string): Promise<string | undefined> {
    const tips = this.refs.configTips;
    const marked = this.markedCommit(id);
    if (marked !== undefined || tips.length <= 1) return marked ?? tips[0];
    return (await this.lookupByFork([id], await this.configGraph()))(id);
  }

  private markedCommit(id: string | null): string | undefined {
    if (id === null) return undefined;
    return this.refs.branches.get(id)?.marks.workflow?.target ?? this.markedCommit(parentIdOf(id));
  }

  /**
   * Returns a lookup of each agent's config commit. It walks histories only if the configs'
   * thresholds differ.
   */
  private async configLookup(
    ids: readonly string[],
    objects: GitObjects,
  ): Promise<(id: string) => string | undefined> {
    const tips = this.refs.configTips;
    if (tips.length <= 1) return () => tips[0];
    const graph = await this.configGraph();
    const candidates = new Set([...graph.values()].map(({ config }) => config));
    const outcomes = await Promise.all(
      [...candidates].map((commit) => this.thresholdAt(commit, objects)),
    );
    if (new Set(outcomes.map((outcome) => JSON.stringify(outcome))).size === 1)
      return () => tips[0];
    return this.lookupByFork(ids, graph);
  }

  private async configGraph(): Promise<ConfigGraph> {
    const tips = this.refs.configTips;
    if (this.configs?.tips !== tips.join()) {
      this.configs = {
        tips: tips.join(),
        graph: buildConfigGraph(await this.parentsFirst(tips), tips),
      };
      this.bases.clear();
    }
    return this.configs.graph;
  }

  private async lookupByFork(
    ids: readonly string[],
    graph: ConfigGraph,
  ): Promise<(id: string) => string | undefined> {
    await this.findBases(ids, graph);
    return (id) => graph.get(this.bases.get(id)?.base ?? '')?.config;
  }

  private async findBases(ids: readonly string[], graph: ConfigGraph): Promise<void> {
    const moved = ids.flatMap((id) => {
      const tip = this.refs.branches.get(id)?.tip;
      return !tip || tip === this.bases.get(id)?.tip ? [] : [{ id, tip }];
    });
    if (moved.length === 0) return;
    const nearest = new Map<string, string | undefined>();
    const baseOf = (commit: string): string | undefined =>
      graph.has(commit) ? commit : nearest.get(commit);
    const depthOf = (commit: string): number => graph.get(commit)?.depth ?? 0;
    const range = [...moved.map(({ tip }) => tip), ...this.refs.configTips.map((tip) => `^${tip}`)];
    for (const [commit = '', ...parents] of await this.parentsFirst(range)) {
      const bases = parents.flatMap((parent) => baseOf(parent) ?? []);
      nearest.set(commit, bases.sort((a, b) => depthOf(b) - depthOf(a))[0]);
    }
    for (const { id, tip } of moved) this.bases.set(id, { tip, base: baseOf(tip) });
  }

  /** Lists the commits in a range, oldest first. Each row is a commit followed by its parents. */
  private async parentsFirst(range: readonly string[]): Promise<string[][]> {
    const args = [
      'rev-list',
      '--parents',
      '--topo-order',
      '--reverse',
      '--ignore-missing',
      '--stdin',
    ];
    return (await this.git.lines(args, range)).map((line) => line.split(' '));
  }

  private thresholdAt(commit: string, objects: GitObjects): Promise<Threshold> {
    let threshold = this.thresholds.get(commit);
    if (!threshold) {
      threshold = objects.read(`${commit}:workflow.yaml`).then(
        (blob) => (blob ? parseThreshold(decode(blob.bytes)) : NO_THRESHOLD),
        (error: unknown) => {
          this.thresholds.delete(commit);
          return lookupFailed(error);
        },
      );
      this.thresholds.set(commit, threshold);
    }
    return threshold;
  }
}

/**
 * Builds the graph. An agent follows the one config tip that contains its fork point, or the fork
 * point itself if several do.
 */
function buildConfigGraph(rows: readonly string[][], tips: readonly string[]): ConfigGraph {
  const containing = new Map(tips.map((tip) => [tip, new Set([tip])]));
  for (const [commit = '', ...parents] of rows.toReversed()) {
    for (const parent of parents) {
      containing.set(
        parent,
        new Set([...(containing.get(parent) ?? []), ...(containing.get(commit) ?? [])]),
      );
    }
  }
  const graph: ConfigGraph = new Map();
  for (const [commit = '', ...parents] of rows) {
    const [only = commit, ...others] = containing.get(commit) ?? [];
    const depth = 1 + Math.max(0, ...parents.map((parent) => graph.get(parent)?.depth ?? 0));
    graph.set(commit, { depth, config: others.length === 0 ? only : commit });
  }
  return graph;
}
