/** Codex edits through `apply_patch`: a tool of its own, a shell command, or a call in a script. */

import { isAbsolute, join } from 'node:path';
import { asObject, asString, type JsonObject } from '../../system/json';
import type { Edits } from '../kit/edits';
import { ThreadFold } from './fold';
import { inputOf, roleOf, rowOf, textOf } from './rows';

/** The line of a patch that names a file. In a script or in JSON, its line breaks are escaped. */
const FILE_LINE = /(?:\n|(?<![+ -])\\n)\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\\]+)/g;
const APPLIED = 'Success. Updated the following files';
const EARLIER_ROLLOUT = 'It goes on from an earlier rollout, whose edits are not listed.';

/** Returns a reader of one rollout's rows. */
export function createEditReader(): (row: JsonObject, edits: Edits) => void {
  const fold = new ThreadFold();
  return (json, edits) => {
    const row = rowOf(json);
    const { kind, payload } = row;
    if (kind === 'session_meta' && !fold.header) {
      fold.take(json);
      if (payload.history_base) edits.notes.push(EARLIER_ROLLOUT);
    }
    if (fold.isInherited(row)) return;
    const id = asString(payload.call_id) ?? '';
    const item = asObject(payload.item);
    const role = kind === 'item' ? roleOf(payload) : null;
    if (kind === 'turn_context') edits.folder = asString(payload.cwd) ?? edits.folder;
    if (role === 'call') edits.called(id, pathsIn(payload));
    if (role === 'result') edits.answered(id, !textOf(payload.output).includes(APPLIED));
    if (kind === 'item_completed' && item.type === 'FileChange') takeFileChange(item, edits);
  };
}

function pathsIn(call: JsonObject): string[] {
  const text = asString(call.arguments ?? call.input) ?? '';
  if (call.name !== 'apply_patch' && !text.includes('apply_patch')) return [];
  const workdir = asString(asObject(inputOf(call)).workdir) ?? '';
  return Array.from(text.matchAll(FILE_LINE), ([, path = '']) => path.trim())
    .filter((path) => !path.includes('${'))
    .map((path) => (isAbsolute(path) ? path : join(workdir, path)));
}

/** Codex's own record of a patch has exact paths, so it replaces what was read from the call. */
function takeFileChange({ id: itemId, changes, status }: JsonObject, edits: Edits): void {
  const id = asString(itemId) ?? '';
  // A patch that a script applied has an id of its own.
  if (!edits.open.has(id)) edits.open.clear();
  const paths = Object.entries(asObject(changes)).flatMap(([path, change]) => [
    path,
    asObject(change).move_path,
  ]);
  edits.called(id, paths);
  edits.answered(id, status !== 'completed');
}
