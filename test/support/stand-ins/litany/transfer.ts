import { existsSync } from 'node:fs';
import type { Agent } from './agent';

/** What belongs to an agent's own conversation, and is no part of its work. */
const CONTEXT = ['goal.md', 'soul.md', 'name', 'messages', 'summary', 'skills', 'descriptions'];

/**
 * Commits a returning child's files on its parent's branch. If the parent has changed one of them
 * too, as by taking an earlier result, or its index is locked, all are dropped and the child is
 * marked. The engine compares lines, whereas this compares whole files.
 */
export function transferWork(child: Agent, terminalRef: string, parent: Agent): void {
  const { repository } = parent.workspace;
  const base = repository.git(['merge-base', parent.tip(), terminalRef]).trim();
  const changedBy = (commit: string): string[] =>
    repository
      .git(['diff-tree', '-r', '-z', '--name-only', base, commit])
      .split('\0')
      .filter((path) => path !== '' && !CONTEXT.includes(path.split('/')[0] ?? ''));
  const work = changedBy(terminalRef);
  if (work.length === 0) return;
  if (existsSync(parent.indexLock) || changedBy(parent.tip()).some((path) => work.includes(path))) {
    child.mark('conflicted', terminalRef);
    return;
  }
  const files: Record<string, string> = {};
  for (const path of work) {
    const content = repository.read(`${terminalRef}:${path}`);
    if (content !== null) files[path] = content;
  }
  const removed = work.filter((path) => !(path in files));
  parent.commit(`work-product transfer [${child.id}]`, files, removed);
}
