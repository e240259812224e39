/** Turns a thread's settings into options. Without them, a resume takes today's config, which may allow more. */

import { isAbsolute } from 'node:path';
import type { Consent } from '../../core/model/actions';
import { Refusal } from '../../core/model/harness';
import { escapeCharacter } from '../../core/wording/text';
import { asObject, type JsonObject } from '../../system/json';
import { changedSince, deniedPaths, isUnchecked, type RecordedSettings } from './settings';

const PERMISSION_FIELDS = [
  'approval_policy',
  'approvals_reviewer',
  'permission_profile',
  'active_permission_profile',
  'cwd',
];
/** Older threads and an editor's may have another, but Codex no longer takes `untrusted` as an option. */
const APPROVAL_POLICIES: readonly unknown[] = ['on-request', 'never'];
const SANDBOX_SWITCHES = ['network_access', 'exclude_tmpdir_env_var', 'exclude_slash_tmp'];
const SANDBOX_FIELDS = new Set(['type', 'writable_roots', ...SANDBOX_SWITCHES]);
/** A model's name is an argument of its own, so it must not look like an option. */
const MODEL_NAME = /^[\w@~][^\s\p{Cc}]*$/u;

const UNCHECKED: Consent = {
  question: 'Let it go on with no sandbox?',
  detail:
    'This thread last ran with full access to your files and the network, and without asking for approval. It would do so again.',
  verb: 'Run With Full Access',
};

export interface Pins {
  options: string[];
  cwd: string;
  /** The `turn_context` that they repeat. */
  turn: JsonObject;
}

/** Throws a `Refusal` that offers the terminal if the settings cannot be expressed. */
export function pinsOf(settings: RecordedSettings, provider: string | null): Pins {
  const { turn, later } = settings;
  if (!turn) throw cannotPin('its rollout records none');
  requireUnchanged(settings, [...PERMISSION_FIELDS, 'model', 'effort']);
  if ((later?.model_provider_id ?? provider) !== provider)
    throw cannotPin('its provider is no longer the one that it began with');
  const { model, cwd, effort, approvals_reviewer: reviewer } = turn;
  if (typeof model !== 'string' || !MODEL_NAME.test(model)) throw unknownShape('model');
  if (typeof cwd !== 'string' || !isAbsolute(cwd)) throw unknownShape('folder');
  if (!APPROVAL_POLICIES.includes(turn.approval_policy)) throw unknownShape('approval policy');
  const options = [
    ...['-m', model],
    ...override('model_provider', provider),
    ...(effort ? override('model_reasoning_effort', effort) : []),
    ...override('approval_policy', turn.approval_policy),
    // Releases that record no reviewer had only the person.
    ...override('approvals_reviewer', reviewer ?? 'user'),
    ...sandboxOptions(turn),
  ];
  return { options, cwd, turn };
}

/** Throws if a host would run the thread with other permissions than its newest turn had. */
export function requireUnchanged(settings: RecordedSettings, fields = PERMISSION_FIELDS): void {
  const field = changedSince(settings, fields);
  if (field) throw cannotPin(`its ${field.replaceAll('_', ' ')} was changed after its newest turn`);
}

export function consentFor(turn: JsonObject | null): Consent | undefined {
  return turn && isUnchecked(turn) ? UNCHECKED : undefined;
}

/** `-s` would drop a profile's deny rules, so it is only for a thread that had no profile. */
function sandboxOptions(turn: JsonObject): string[] {
  if (turn.active_permission_profile)
    return override('default_permissions', asObject(turn.active_permission_profile).id);
  const sandbox = asObject(turn.sandbox_policy);
  const { type, writable_roots: roots = [] } = sandbox;
  if (deniedPaths(turn).length > 0 || Object.keys(sandbox).some((key) => !SANDBOX_FIELDS.has(key)))
    throw unknownShape('sandbox');
  if (type === 'read-only' || type === 'danger-full-access') return ['-s', type];
  if (type !== 'workspace-write' || !Array.isArray(roots)) throw unknownShape('sandbox');
  const table = [
    ...SANDBOX_SWITCHES.map((key) => `${key}=${String(sandbox[key] === true)}`),
    `writable_roots=[${roots.map((root) => quoted('sandbox', root)).join()}]`,
  ];
  return ['-s', type, '-c', `sandbox_workspace_write={${table.join()}}`];
}

function override(key: string, value: unknown): string[] {
  return ['-c', `${key}=${quoted(key.replaceAll('_', ' '), value)}`];
}

/** A TOML string is a JSON string, except that it may not hold a raw DEL. */
function quoted(subject: string, value: unknown): string {
  if (typeof value !== 'string') throw unknownShape(subject);
  return JSON.stringify(value).replaceAll('\x7f', escapeCharacter);
}

function unknownShape(subject: string): Refusal {
  return cannotPin(`no option expresses its ${subject}`);
}

function cannotPin(why: string): Refusal {
  return new Refusal(`The settings that it ran with cannot be repeated: ${why}.`, {
    terminal: true,
  });
}
