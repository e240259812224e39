import * as vscode from 'vscode';
import type { Changes, DiffedFile, EditedFile } from '../../core/model/changes';
import type { Agent } from '../../core/model/vocabulary';
import {
  ONLY_EDIT_CALLS,
  changesTitle,
  describeEdits,
  noChanges,
  visiblePath,
  whyUnopenable,
} from '../../core/wording/changes';
import { nameOf } from '../../core/wording/sentences';
import { oneLine } from '../../core/wording/text';
import { relativeWithin } from '../../system/paths';
import type { HistoryClient } from '../../worker/history/client';
import type { Documents } from '../documents';
import { withoutIcons, withoutLinks } from '../escape';

const ICONS = { here: 'file', gone: 'circle-slash', server: 'cloud' };

/** Show What It Changed: a diff where the harness keeps one, and otherwise a list of files. */
export async function showChanges(
  history: HistoryClient,
  documents: Documents,
  agent: Agent,
): Promise<void> {
  const changes = await read(history, agent);
  if (!changes) return;
  const isEmpty = changes.files.length === 0;
  const title = changesTitle(nameOf(agent));
  if (!isEmpty && changes.kind === 'edits') return pickFile(agent, title, changes);
  const sentences = [...(isEmpty ? [noChanges(nameOf(agent), changes)] : []), ...changes.notes];
  if (sentences.length > 0)
    void vscode.window.showInformationMessage(withoutLinks(sentences.join(' ')));
  if (!isEmpty && changes.kind === 'diff') await openDiff(documents, title, changes.files);
}

/** Undefined if the person cancels. */
function read(history: HistoryClient, agent: Agent): Thenable<Changes | undefined> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: withoutLinks(`Reading what ${nameOf(agent)} changed…`),
    cancellable: true,
  };
  return vscode.window.withProgress(options, async (_, cancellation) => {
    const cancelling = new AbortController();
    cancellation.onCancellationRequested(() => cancelling.abort());
    for await (const changes of history.run('changes', agent, cancelling.signal)) return changes;
    return undefined;
  });
}

async function openDiff(
  documents: Documents,
  title: string,
  files: readonly DiffedFile[],
): Promise<void> {
  const sideOf = (path: string, text: string | null): vscode.Uri | undefined =>
    text === null ? undefined : documents.publishFile(visiblePath(path), text);
  const resources = files.flatMap(({ path, from, texts }) => {
    if (!texts) return [];
    const [before, after] = [sideOf(from ?? path, texts.before), sideOf(path, texts.after)];
    return [[after ?? before, before, after]];
  });
  await vscode.commands.executeCommand('vscode.changes', oneLine(title), resources);
}

async function pickFile(
  { worktree }: Agent,
  title: string,
  { files, notes }: { files: readonly EditedFile[]; notes: readonly string[] },
): Promise<void> {
  const items = files.map((file) => ({
    file,
    label: withoutIcons(
      visiblePath(worktree ? relativeWithin(worktree, file.path) : file.path),
      1000,
    ),
    description: describeEdits(file),
    iconPath: new vscode.ThemeIcon(file.status === 'failed' ? 'error' : ICONS[file.place]),
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: withoutLinks(title),
    placeHolder: oneLine(notes.join(' '), 400) || ONLY_EDIT_CALLS,
  });
  if (!picked) return;
  const problem = whyUnopenable(picked.file);
  if (problem) void vscode.window.showInformationMessage(withoutLinks(problem));
  else await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(picked.file.path));
}
