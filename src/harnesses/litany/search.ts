/** Searches a workspace's transcripts without polling it. */

import { join } from 'node:path';
import type { Entry } from '../../core/model/inspection';
import type { Findings, Query, Searchable, Searchables } from '../../core/model/search';
import { errorMessage } from '../../system/errors';
import { statOf } from '../../system/files';
import { commitTime, type GitObjects } from '../../system/git-objects';
import type { FileText } from '../../system/read';
import { gapEntry } from '../kit/entries';
import { Needle } from '../kit/needle';
import { openBranch, type BranchFiles } from './branch-files';
import { entryNames } from './entries';
import { readName } from './record';
import { AGENT_REFS } from './ref-listing';
import { entryOf, newestGapOf, readEntryTimes, summaryPaths } from './transcript';
import type { Workspace } from './workspace';

export async function searchable(workspace: Workspace, query: Query): Promise<Searchables> {
  const { refs, git } = workspace;
  await refs.refresh();
  const needle = new Needle(query.text);
  const ids = [...refs.branches.keys()].filter((id) => id === (query.id ?? id));
  const transcripts: Searchable[] = [];
  await git.withObjects(async (objects) => {
    for (const id of ids) {
      const changedAt = await changedAtOf(workspace, id, objects);
      if (changedAt < query.since) continue;
      const find = (since: number): Promise<Findings> =>
        findIn(workspace, id, needle, { ...query, since });
      transcripts.push({ changedAt, find });
    }
  });
  return { transcripts, gap: null };
}

/** A branch that cannot be examined counts as new, so that reading it will say what is wrong. */
async function changedAtOf(workspace: Workspace, id: string, objects: GitObjects): Promise<number> {
  const folder = statOf(join(workspace.pathsOf(id).worktree, 'messages'));
  if (folder) return folder.mtimeMs;
  const tip = await objects.read(AGENT_REFS + id);
  return tip ? commitTime(tip) : Date.now();
}

async function findIn(
  workspace: Workspace,
  id: string,
  needle: Needle,
  { since, limit }: Query,
): Promise<Findings> {
  const { git, log } = workspace;
  const findings: Findings = { id, name: id, hits: [], problem: null };
  const blame = (what: string, error: unknown): void => {
    findings.problem ??= `${what} cannot be read: ${errorMessage(error)}.`;
  };

  const search = async (files: BranchFiles): Promise<void> => {
    const names = entryNames(files.names);
    const gap = newestGapOf(names);
    let times: Map<number, number> | undefined;
    /** `build` is given the file, if that is new enough and may hold the text. */
    const searchFile = async (path: string, build: Build): Promise<void> => {
      if (files.worktree !== null && (statOf(files.locate(path))?.mtimeMs ?? since) < since) return;
      try {
        const file = await files.read(path);
        if (!file || needle.sieve.firstIn(file.text) === -1) return;
        if (gap) times ??= await readEntryTimes({ id, git, log }, names.length);
        const hits = needle.hitsIn(() => [build(file)]);
        findings.hits.push(...hits.filter(({ time }) => (time ?? since) >= since));
      } catch (error) {
        blame(files.locate(path), error);
      }
    };
    for (const name of names.toReversed()) {
      if (findings.hits.length >= limit) break;
      await searchFile(`messages/${name.file}`, (file) =>
        entryOf({ files, nameOf: () => undefined }, name, file, times ?? null),
      );
      if (name !== gap) continue;
      for (const path of (await summaryPaths(files)).reverse())
        await searchFile(path, ({ text }) => gapEntry(name.counter - 0.5, 'summary', text));
    }
    if (findings.hits.length > 0) findings.name = (await readName(files, id)).name;
  };

  const paths = workspace.pathsOf(id);
  await git
    .withObjects(async (objects) => search(await openBranch(paths, objects)))
    .catch((error: unknown) => blame(paths.worktree, error));
  return findings;
}

type Build = (file: FileText) => Entry;
