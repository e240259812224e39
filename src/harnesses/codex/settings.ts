/** Finds the settings that a thread last ran with, and tells when other settings allow more. */

import { isDeepStrictEqual } from 'node:util';
import { asArray, asObject, parseObject, type JsonObject } from '../../system/json';
import { endsOf, type LogEnds } from '../kit/ends';
import type { Bases } from './bases';
import type { Thread } from './format';
import { kindOf } from './rows';

export interface RecordedSettings {
  /** The newest `turn_context`. */
  turn: JsonObject | null;
  /** The newest `thread_settings_applied`, if that came later. */
  later: JsonObject | null;
}

/** Reads back as far as it takes, since a long turn's settings lie beyond what its verdict needs. */
export function settingsOf({ file, fold }: Thread, bases: Bases): RecordedSettings {
  const own = file ? settingsIn(endsOf(file)) : { turn: null, later: null };
  const turn = own.turn ?? bases.find(fold, (base) => settingsIn(base.ends()).turn);
  return { turn, later: own.later };
}

/** Looks only at the lines from `floor` on. */
export function settingsIn(ends: LogEnds, floor = 0): RecordedSettings {
  let later: JsonObject | null = null;
  for (const { text } of ends.newestFirst(floor)) {
    if (!/"(turn_context|thread_settings_applied)"/.test(text)) continue;
    const row = parseObject(text);
    const payload = asObject(row.payload);
    if (kindOf(row) === 'turn_context') return { turn: payload, later };
    if (kindOf(row) === 'thread_settings_applied') later ??= asObject(payload.thread_settings);
  }
  return { turn: null, later };
}

/** Returns the first of `fields` that was changed after the newest turn began. */
export function changedSince(
  { turn, later }: RecordedSettings,
  fields: readonly string[],
): string | undefined {
  if (!turn || !later) return undefined;
  const after: JsonObject = { ...later, effort: later.reasoning_effort };
  // Early releases record no profile, so a later one cannot be shown to allow the same.
  const before: JsonObject = { permission_profile: 'unrecorded', ...turn };
  return fields.find(
    (field) => before[field] && after[field] && !isDeepStrictEqual(before[field], after[field]),
  );
}

/** Whether commands ran with no sandbox, in which case Codex asks about them only if told to distrust them. */
export function isUnchecked(turn: JsonObject): boolean {
  return isUnsandboxed(turn) && turn.approval_policy !== 'untrusted';
}

/** Returns the paths that a turn could not even read, and `elsewhere` if it could read only listed ones. */
export function deniedPaths(turn: JsonObject): unknown[] {
  const { type, entries } = asObject(asObject(turn.permission_profile).file_system);
  const rules = asArray(entries).map(asObject);
  const denied = rules.filter(({ access }) => access !== 'read' && access !== 'write');
  const coversAll = rules.some(({ path }) => asObject(asObject(path).value).kind === 'root');
  return [
    ...denied.map(({ path }) => path),
    ...(type === 'restricted' && !coversAll ? ['elsewhere'] : []),
  ];
}

/** Says what one turn is allowed that an earlier one was not, if anything. */
export function widening(before: JsonObject, after: JsonObject): string | null {
  const policies = `${String(before.approval_policy)} ${String(after.approval_policy)}`;
  // Within a sandbox, `never` refuses what `on-request` would ask about.
  const asksAsMuch =
    before.approval_policy === after.approval_policy || policies === 'on-request never';
  if (!asksAsMuch) return 'another approval policy';
  if ((before.approvals_reviewer ?? 'user') !== (after.approvals_reviewer ?? 'user'))
    return 'another reviewer of approvals';
  if (isUnsandboxed(before)) return null;
  if (isUnsandboxed(after)) return 'no sandbox';
  const [old, now] = [asObject(before.sandbox_policy), asObject(after.sandbox_policy)];
  if (now.network_access && !old.network_access) return 'network access';
  if (!includesAll(writablePlaces(old), writablePlaces(now))) return 'more writable folders';
  return includesAll(deniedPaths(after), deniedPaths(before)) ? null : 'fewer denied paths';
}

function isUnsandboxed(turn: JsonObject): boolean {
  const [sandbox, profile] = [asObject(turn.sandbox_policy), asObject(turn.permission_profile)];
  return sandbox.type === 'danger-full-access' || profile.type === 'disabled';
}

function writablePlaces(sandbox: JsonObject): unknown[] {
  if (sandbox.type === 'read-only') return [];
  const temporary = ['exclude_tmpdir_env_var', 'exclude_slash_tmp'].filter((key) => !sandbox[key]);
  return [sandbox.type, ...temporary, ...asArray(sandbox.writable_roots)];
}

function includesAll(list: readonly unknown[], wanted: readonly unknown[]): boolean {
  return wanted.every((one) => list.some((other) => isDeepStrictEqual(one, other)));
}
